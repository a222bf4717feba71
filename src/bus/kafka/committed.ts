import {
  ATTRIBUTE,
  parseBatch,
  type RecordBatch,
  RecordCursor,
  splitBatches,
} from '../../codecs/record-batch.ts';
import type { Fetched } from '../port.ts';
import { decompressBatch, MAX_DECOMPRESSED_BYTES } from './decompress.ts';
import type { PartitionData } from './requests/fetch.ts';

const ABORT_MARKER = 0;

/**
 * A broker sends aborted records too, with a list of where each aborted transaction begins. From there a
 * producer's batches are dropped, up to its abort marker.
 */
export async function readCommitted(data: PartitionData, offset: number): Promise<Fetched> {
  // The broker lists them in the order they ended.
  const upcoming = data.aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<number>();
  const batches: RecordBatch[] = [];
  let next = offset;
  let expandedBytes = 0;
  for (const bytes of splitBatches(data.records)) {
    let batch = parseBatch(bytes);
    for (
      let first = upcoming.at(-1);
      first && first.firstOffset <= batch.lastOffset;
      first = upcoming.at(-1)
    ) {
      aborting.add(first.producerId);
      upcoming.pop();
    }
    next = Math.max(next, batch.lastOffset + 1);
    if (batch.attributes & ATTRIBUTE.control) {
      if (isAbortMarker(batch)) aborting.delete(batch.producerId);
      continue;
    }
    const aborted = batch.attributes & ATTRIBUTE.transactional && aborting.has(batch.producerId);
    // Compaction keeps a batch's header after its last record has gone.
    if (aborted || batch.count === 0 || batch.lastOffset < offset) continue;
    if (batch.attributes & ATTRIBUTE.compression) {
      batch = await decompressBatch(batch);
      expandedBytes += batch.records.length;
    }
    batches.push(batch);
    if (expandedBytes >= MAX_DECOMPRESSED_BYTES) break;
  }
  const { start, end, highWatermark } = data;
  return { start, end, highWatermark, batches, next, outOfRange: false };
}

/** A marker's key is a version and a type, of two bytes each. */
function isAbortMarker(batch: RecordBatch): boolean {
  const cursor = new RecordCursor(batch);
  return (
    cursor.next() && cursor.keyLength >= 4 && cursor.bytes.readInt16BE(cursor.keyStart + 2) === ABORT_MARKER
  );
}
