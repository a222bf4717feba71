import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { recordsOf } from '../../../src/codecs/record-batch.ts';
import { at, NOW, readTopic, write } from './ledger.ts';
import { bytesIn, MB, newFolder, open, skipAhead } from './support.ts';

const HOUR_MS = 3_600_000;
const STATE = [{ name: 'state', compact: true }];
const rangeOf = async (log, topic) => (await log.describe([topic]))[0].partitions[0];

async function appendMegabytes(log, topic, count, timestampMs = Date.now()) {
  for (let n = 0; n < count; n++) await log.append([write(topic, 'filler', Buffer.alloc(MB), timestampMs)]);
}

describe('compaction', () => {
  test('keeps checkpoints and tombstoned key blocks within a bound', async () => {
    const folder = newFolder();
    const log = await open(folder, STATE);
    let mostBytes = 0;
    for (let n = 0; n < 500; n++) {
      const writes = [write('state', 'checkpoint', Buffer.alloc(100_000, n))];
      writes.push(write('state', `block ${n}`, Buffer.alloc(300_000, n)));
      if (n >= 20) writes.push(write('state', `block ${n - 20}`, null));
      await log.append(writes);
      mostBytes = Math.max(mostBytes, bytesIn(folder, 'segments'));
    }
    expect(mostBytes).toBeLessThan(14 * MB);
    const latest = new Map((await readTopic(log, 'state')).map(({ key, value }) => [String(key), value]));
    expect([...latest.values()].filter(Boolean)).toHaveLength(21);
    for (let n = 480; n < 500; n++)
      expect(latest.get(`block ${n}`)?.equals(Buffer.alloc(300_000, n))).toBe(true);
  });

  test('leaves exactly the last record of each key, unchanged, from any offset', async () => {
    const keyed = fc.record({
      key: fc.integer({ min: 120, max: 140 }),
      value: fc.option(fc.string()),
      time: fc.nat(),
    });
    const property = fc.asyncProperty(fc.array(fc.array(keyed), { minLength: 1 }), async (appends) => {
      const log = await open(newFolder(), STATE);
      for (const records of appends) {
        const builder = new BatchBuilder();
        for (const { key, value, time } of records) {
          builder.add(Buffer.of(key), value === null ? null : Buffer.from(value), time, [
            ['h', Buffer.of(key)],
          ]);
        }
        await log.append([{ topic: 'state', partition: 0, batches: builder.finish() }]);
      }
      const before = await readTopic(log, 'state');
      const expected = before.filter(
        (record) => record === before.findLast(({ key }) => key.equals(record.key)),
      );
      await appendMegabytes(log, 'state', 5);
      for (let offset = 0; offset <= before.length; offset += 3) {
        const [{ batches }] = await log.fetch([at('state', offset)], NOW);
        expect([...recordsOf(batches, offset)].filter((record) => record.offset < before.length)).toEqual(
          expected.filter((record) => record.offset >= offset),
        );
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
  });

  test('keeps a tombstone for an hour, and then drops it', async () => {
    const log = await open(newFolder(), STATE);
    const valuesOfKey = async () =>
      (await readTopic(log, 'state')).filter(({ key }) => String(key) === 'k').map(({ value }) => value);
    await log.append([write('state', 'k', 'v'), write('state', 'k', null)]);
    await appendMegabytes(log, 'state', 12);
    expect(await valuesOfKey()).toEqual([null]);
    skipAhead(HOUR_MS);
    await log.append([write('state', 'other', 'v')]);
    expect(await valuesOfKey()).toEqual([]);
  });
});

describe('retention', () => {
  test('frees expired segments, stops at one that is not, and leaves other topics', async () => {
    const folder = newFolder();
    const log = await open(folder, [{ name: 'short', retentionMs: HOUR_MS }, { name: 'long' }]);
    const reader = await open(folder);
    await appendMegabytes(log, 'long', 10, 0);
    await appendMegabytes(log, 'short', 1, 0);
    expect(await readTopic(reader, 'short')).toHaveLength(1);
    await appendMegabytes(log, 'short', 23, 0);
    await appendMegabytes(log, 'short', 1);
    await appendMegabytes(log, 'short', 10, 0);
    expect([await rangeOf(reader, 'short'), await rangeOf(reader, 'long')]).toMatchObject([
      { start: 24, end: 35 },
      { start: 0, end: 10 },
    ]);
    expect(Math.floor(bytesIn(folder, 'segments') / MB)).toBe(21);
    expect(await reader.fetch([at('short')], NOW)).toMatchObject([{ outOfRange: true, start: 24 }]);
  });

  test('empties a quiet topic, whose offsets then carry on', async () => {
    const log = await open(newFolder(), [{ name: 'quiet', retentionMs: HOUR_MS }, { name: 'busy' }]);
    await log.append([write('quiet', null, 'old')]);
    skipAhead(2 * HOUR_MS);
    await log.append([write('busy', null, 'v')]);
    expect(await rangeOf(log, 'quiet')).toMatchObject({ start: 1, end: 1 });
    await log.append([write('quiet', null, 'new')]);
    expect(await readTopic(log, 'quiet')).toMatchObject([{ offset: 1 }]);
  });
});

test('deleteBefore moves the start exactly, and frees whole segments', async () => {
  const folder = newFolder();
  const log = await open(folder, [{ name: 'rows' }]);
  await appendMegabytes(log, 'rows', 20);
  await log.deleteBefore(at('rows', 17));
  await log.deleteBefore(at('rows', 3));
  expect((await readTopic(log, 'rows')).map(({ offset }) => offset)).toEqual([17, 18, 19]);
  expect(await log.fetch([at('rows', 16)], NOW)).toMatchObject([{ outOfRange: true }]);
  expect(Math.floor(bytesIn(folder, 'segments') / MB)).toBe(4);
  await expect(log.deleteBefore(at('rows', 21))).rejects.toThrow('Use 0 to 20');
  await log.deleteBefore(at('rows', 20));
  expect(bytesIn(folder, 'segments')).toBe(0);
});

test('the journal stays small, and a connection that slept through its changes catches up', async () => {
  const folder = newFolder();
  const [log, sleeper] = [await open(folder, [{ name: 'rows', retentionMs: HOUR_MS }]), await open(folder)];
  const member = await log.join({
    group: 'g',
    units: [{ id: 'u', topic: 'rows' }],
    sessionTimeoutMs: 600_000,
  });
  const [stale, writer] = [await sleeper.openWriter('w'), await log.openWriter('w')];
  await writer.commit([], { group: 'g', positions: [at('rows')] });
  for (let n = 0; n < 10_000; n++) await writer.commit([write('rows', null, String(n))]);
  expect(bytesIn(folder, 'journal')).toBeLessThan(0.6 * MB);
  expect([await sleeper.committed('g'), await sleeper.retentionMs('rows')]).toEqual([[at('rows')], HOUR_MS]);
  expect([...member.assigned()]).toEqual(['u']);
  await expect(stale.commit([])).rejects.toMatchObject({ code: 'fenced' });
  for (const offset of fc.sample(fc.nat(9999), { seed: 1, numRuns: 300 })) {
    const [{ batches }] = await sleeper.fetch([at('rows', offset)], { ...NOW, maxBytes: 1 });
    expect([...recordsOf(batches)].map(({ value }) => Number(String(value)))).toEqual([offset]);
  }
});
