import { fdatasyncSync, statSync, truncateSync } from 'node:fs';
import { AT, readInt64 } from '../../codecs/record-batch.ts';
import { batchEnd, stampHeader } from './batch-header.ts';
import { discard, syncFolder, writeAll } from './disk.ts';
import type { Segment, Topic } from './state.ts';
import type { Store } from './store.ts';

/** Bounds the cost of a first seek, and is the unit in which disk space is given back. */
const SEGMENT_BYTES = 8 * 1024 * 1024;
const NAME_CHARACTERS = 48;

/** The ticket under which a segment file was created; NaN for a file that is not a segment. */
export function ticketOf(file: string): number {
  return Number(/^[0-9a-f]{16}-.+-(\d+)\.log$/.exec(file)?.[1]);
}

/** Cuts off what follows the committed bytes. It only saves space, so a failure is of no account. */
export function cutTail(store: Store, segment: Segment): void {
  const path = store.files.path(segment.file);
  try {
    if (statSync(path).size > segment.bytes) truncateSync(path, segment.bytes);
  } catch {}
}

/** Writes batches of one partition where no reader looks yet. */
export class SegmentWriter {
  /** As they will be once committed. */
  readonly segments: Segment[] = [];
  private readonly created: string[] = [];

  constructor(
    private readonly store: Store,
    private readonly topic: Topic,
    private readonly partition: number,
    /** No two writers have the same, so no two create the same file. */
    private readonly ticket: number,
    /** A committed segment to go on with. */
    private readonly tail?: Segment,
  ) {}

  /** Gives the batches consecutive offsets from `offset` on. */
  write(batches: readonly Buffer[], offset: number): void {
    for (let from = 0; from < batches.length; ) {
      const last = this.segments.at(-1) ?? this.tail;
      const before = last && last.bytes < SEGMENT_BYTES ? last : this.create(offset);
      let { bytes, maxTimestamp } = before;
      let to = from;
      for (; to < batches.length && bytes < SEGMENT_BYTES; to++) {
        stampHeader(batches[to], offset);
        offset = batchEnd(batches[to], 0);
        bytes += batches[to].length;
        maxTimestamp = Math.max(maxTimestamp, readInt64(batches[to], AT.maxTimestamp));
      }
      writeAll(this.store.files.descriptor(before.file), batches.slice(from, to), before.bytes);
      if (before === this.segments.at(-1)) this.segments.pop();
      this.segments.push({ file: before.file, end: offset, bytes, maxTimestamp, writtenAtMs: Date.now() });
      from = to;
    }
  }

  flush(): void {
    const { folder, files } = this.store;
    if (!folder.sync) return;
    for (const { file } of this.segments) fdatasyncSync(files.descriptor(file));
    if (this.created.length > 0) syncFolder(folder.segments);
  }

  /** Gives the space back. Only for what is certain never to be committed. */
  abandon(): void {
    if (this.tail) cutTail(this.store, this.tail);
    for (const file of this.created) {
      this.store.files.forget(file);
      discard(this.store.files.path(file));
    }
  }

  private create(offset: number): Segment {
    // The id tells apart names that differ only in case, and keeps clear of names that Windows reserves.
    const { id, name } = this.topic;
    const file = `${id}-${name.slice(0, NAME_CHARACTERS)}-${this.partition}-${offset}-${this.ticket}.log`;
    this.created.push(file);
    this.store.files.descriptor(file, true);
    return { file, end: offset, bytes: 0, maxTimestamp: -Infinity, writtenAtMs: 0 };
  }
}
