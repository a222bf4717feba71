import type { Bus, Position } from '../bus/port.ts';
import { type LogRecord, type RecordBatch, recordsOf } from '../codecs/record-batch.ts';

export const FETCH_BYTES = 1024 * 1024;
/** How long to wait at a time for an open transaction to end. */
const SETTLE_WAIT_MS = 100;

/**
 * A partition's batches from a position, or from its start if that is later, until the reader has met
 * the end. Chasing the end matters on a compacted topic, where an earlier end may have lost its last values.
 * With `settled`, it also waits for the transactions that were open when it began.
 */
export async function* batchesToEnd(
  bus: Bus,
  position: Position,
  settled = false,
): AsyncGenerator<{ batches: readonly RecordBatch[]; from: number }> {
  let { offset } = position;
  let mustReach: number | undefined;
  for (let waitMs = 0; ; ) {
    const [fetched] = await bus.fetch([{ ...position, offset }], { maxBytes: 4 * FETCH_BYTES, waitMs });
    if (fetched.outOfRange) {
      const [info] = await bus.describe([position.topic]);
      const start = info?.partitions[position.partition]?.start ?? 0;
      if (start <= offset) return;
      offset = start;
      continue;
    }
    yield { batches: fetched.batches, from: offset };
    mustReach ??= settled ? fetched.highWatermark : 0;
    waitMs = fetched.next > offset ? 0 : SETTLE_WAIT_MS;
    offset = fetched.next;
    if (offset >= Math.max(fetched.end, mustReach)) return;
  }
}

export async function* recordsToEnd(
  bus: Bus,
  position: Position,
  settled = false,
): AsyncGenerator<LogRecord> {
  for await (const { batches, from } of batchesToEnd(bus, position, settled)) yield* recordsOf(batches, from);
}

/** Offsets cannot tell this: markers, aborted records and compaction leave gaps. */
export async function countRecords(bus: Bus, position: Position): Promise<number> {
  let count = 0;
  for await (const { batches, from } of batchesToEnd(bus, position)) {
    for (const batch of batches)
      count += batch.baseOffset >= from ? batch.count : [...recordsOf([batch], from)].length;
  }
  return count;
}
