/** A workload whose every commit can be checked for being whole, once and in order. */
import { deepStrictEqual } from 'node:assert';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { recordsOf } from '../../../src/codecs/record-batch.ts';

export const LEDGER_TOPICS = [{ name: 'left' }, { name: 'right' }, { name: 'state', compact: true }];
export const NOW = { maxBytes: 1 << 20, waitMs: 0 };

export const at = (topic, offset = 0) => ({ topic, partition: 0, offset });

export function write(topic, key, value, timestampMs = Date.now()) {
  const builder = new BatchBuilder();
  builder.add(
    key === null ? null : Buffer.from(key),
    value === null ? null : Buffer.from(value),
    timestampMs,
  );
  return { topic, partition: 0, batches: builder.finish() };
}

export async function readTopic(log, topic) {
  const [{ start, end }] = (await log.describe([topic]))[0].partitions;
  const records = [];
  for (let offset = start; offset < end; ) {
    const [{ batches, next, outOfRange }] = await log.fetch([at(topic, offset)], NOW);
    deepStrictEqual(outOfRange, false);
    for (const record of recordsOf(batches, offset)) records.push(record);
    offset = next;
  }
  return records;
}

/** Takes up `who`'s count where the log has it. Each call of the result commits the next number. */
export async function openLedger(log, who, checkpointBytes = 100_000) {
  const writer = await log.openWriter(who);
  let count = (await log.committed(who))[0]?.offset ?? 0;
  return async () => {
    const value = String(count + 1);
    const checkpoint = Buffer.alloc(checkpointBytes, ' ');
    checkpoint.write(value);
    const writes = [write('left', who, value), write('state', who, checkpoint), write('right', who, value)];
    await writer.commit(writes, { group: who, positions: [at('left', count + 1)] });
    return ++count;
  };
}

/** Checks a log that nobody is writing to, and returns how many commits each writer has in it. */
export async function audit(log) {
  const entries = async (topic) =>
    (await readTopic(log, topic)).map(({ key, value }) => [String(key), Number(String(value))]);
  const left = await entries('left');
  deepStrictEqual(await entries('right'), left);
  const counts = {};
  for (const [who, number] of left) {
    deepStrictEqual(number, (counts[who] ?? 0) + 1);
    counts[who] = number;
  }
  deepStrictEqual(Object.fromEntries((await entries('state')).filter(([key]) => key !== 'filler')), counts);
  for (const [who, count] of Object.entries(counts))
    deepStrictEqual(await log.committed(who), [at('left', count)]);
  return counts;
}
