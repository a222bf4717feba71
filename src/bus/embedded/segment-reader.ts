import { AT, parseBatch, type RecordBatch } from '../../codecs/record-batch.ts';
import { hasCode } from '../../core/errors.ts';
import type { Allocate, Fetched, FetchOptions } from '../port.ts';
import { batchBytes, batchEnd, headerIsIntact } from './batch-header.ts';
import { damaged, readAll } from './disk.ts';
import type { Mark, SegmentFiles } from './segment-files.ts';
import { firstEndingAfter, type Partition, type Segment } from './state.ts';

const MARK_EVERY_BYTES = 64 * 1024;
/** After a batch this small, more headers are likely near, and one read takes them all. */
const SMALL_BATCH_BYTES = 2048;
const headers = Buffer.allocUnsafeSlow(32 * 1024);

export function readPartition(
  files: SegmentFiles,
  partition: Partition | undefined,
  offset: number,
  { maxBytes, allocate }: FetchOptions,
): Fetched {
  const { start = 0, end = 0, segments = [] } = partition ?? {};
  const batches: RecordBatch[] = [];
  const outOfRange = !(partition && offset >= start && offset <= end);
  let next = offset;
  if (!outOfRange) {
    let at = firstEndingAfter(segments, offset);
    for (let room = maxBytes; at < segments.length && (room > 0 || batches.length === 0); at++) {
      room -= new SegmentReader(files, segments[at]).read(next, room, batches, allocate);
      next = batches[batches.length - 1].lastOffset + 1;
      if (next < segments[at].end) break;
    }
    if (at === segments.length) next = end;
  }
  return { start, end, highWatermark: end, batches, next, outOfRange };
}

export class SegmentReader {
  constructor(
    private readonly files: SegmentFiles,
    private readonly segment: Segment,
  ) {}

  /** Adds batches from the one that holds `offset` until `maxBytes` is reached, and returns their size. */
  read(
    offset: number,
    maxBytes: number,
    batches: RecordBatch[],
    allocate: Allocate = Buffer.allocUnsafe,
  ): number {
    const { file, end, bytes } = this.segment;
    const index = this.files.index(file);
    const from = index.resume.end === offset ? index.resume : this.seek(offset);
    const limit = from.position + Math.max(maxBytes, 1);
    const to = limit >= bytes ? { end, position: bytes } : this.walk(from, (_, at) => at >= limit);
    const data = allocate(to.position - from.position);
    this.fill(data, data.length, from.position);
    for (let at = 0; at < data.length; ) {
      const length = this.checkedLength(data, at, from.position + at);
      batches.push(this.parse(data.subarray(at, at + length), from.position + at));
      at += length;
    }
    index.resume = to;
    return data.length;
  }

  private seek(offset: number): Mark {
    const { marks, resume } = this.files.index(this.segment.file);
    const mark = marks[firstEndingAfter(marks, offset) - 1];
    return this.walk(resume.end <= offset && resume.end > mark.end ? resume : mark, (end) => end > offset);
  }

  /** Steps over batches by their headers, and stops in front of the first that `stops`. */
  private walk(from: Mark, stops: (end: number, position: number) => boolean): Mark {
    const { marks } = this.files.index(this.segment.file);
    const { bytes } = this.segment;
    let { end, position } = from;
    let [loadedFrom, loadedTo, length] = [0, 0, Infinity];
    while (position < bytes) {
      if (position + AT.records > loadedTo) {
        loadedFrom = position;
        loadedTo = Math.min(bytes, position + (length < SMALL_BATCH_BYTES ? headers.length : AT.records));
        this.fill(headers, loadedTo - loadedFrom, loadedFrom);
      }
      length = this.checkedLength(headers, position - loadedFrom, position);
      const nextEnd = batchEnd(headers, position - loadedFrom);
      if (stops(nextEnd, position)) break;
      end = nextEnd;
      position += length;
      if (position >= marks[marks.length - 1].position + MARK_EVERY_BYTES) marks.push({ end, position });
    }
    return { end, position };
  }

  private fill(target: Buffer, length: number, position: number): void {
    const { file, bytes } = this.segment;
    if (readAll(this.files.descriptor(file), target, length, position) < length) {
      throw this.damage(`it is shorter than the ${bytes} bytes that were committed`);
    }
  }

  private checkedLength(bytes: Buffer, at: number, position: number): number {
    if (at + AT.records <= bytes.length && headerIsIntact(bytes, at)) {
      const length = batchBytes(bytes, at);
      if (length >= AT.records) return length;
    }
    throw this.damage(`the batch header at byte ${position} fails its check`);
  }

  private parse(batch: Buffer, position: number): RecordBatch {
    try {
      return parseBatch(batch);
    } catch (error) {
      throw hasCode(error, 'corrupt')
        ? this.damage(`the batch at byte ${position} fails its checksum`)
        : error;
    }
  }

  private damage(problem: string): Error {
    return damaged(this.files.path(this.segment.file), problem);
  }
}
