import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Random } from '../../producers/estate/random.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';

export const START_MS = Date.UTC(2024, 2, 4);
export const MINUTE_MS = 60_000;
export const iso = (ms) => new Date(ms).toISOString();

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-init-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const jsonl = (name, rows) => write(`${name}.jsonl`, rows.map((row) => JSON.stringify(row)).join('\n'));
  return { folder, write, jsonl };
}

export function rowsOf(count, make) {
  const random = new Random(7);
  return Array.from({ length: count }, (_, at) => make(at, random));
}

export const customers = () => rowsOf(300, (at) => ({ id: at + 1, name: `Customer ${at}` }));

/** Ten a minute. */
export function orders(count = 6000, more = (_at, _random) => ({})) {
  return rowsOf(count, (at, random) => ({
    order_id: `o-${at}`,
    placed_at: iso(START_MS + at * 6000),
    customer_id: 1 + random.below(300),
    quantity: 1 + random.below(9),
    amount: Math.round(random.exponential() * 1e4) / 100,
    ...more(at, random),
  }));
}

/** Records are [key, value, timestamp], and go to the partitions in turn. Objects are written as JSON. */
export async function fill(bus, topic, records) {
  const { name, partitions = 1 } = topic;
  await bus.ensureTopics([{ retentionMs: Infinity, partitions, ...topic }]);
  const bytes = (value) =>
    value === null ? null : Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
  const builders = Array.from({ length: partitions }, () => new BatchBuilder());
  for (const [at, [key, value, timeMs]] of records.entries())
    builders[at % partitions].add(bytes(key), bytes(value), timeMs);
  const writes = builders.map((builder, partition) => ({
    topic: name,
    partition,
    batches: builder.finish(),
  }));
  await bus.append(writes.filter(({ batches }) => batches.length > 0));
}

export const asRecords = (rows) => rows.map((row, at) => [row.order_id, row, START_MS + at * 6000]);

/** Each account is created, every third later updated, and every fiftieth deleted. */
export function accountChanges(count = 3000) {
  const records = [];
  const emit = (id, op, before, after) => {
    const timeMs = START_MS + records.length * 5000;
    records.push([{ id }, op && { before, after, source: { table: 'accounts' }, op, ts_ms: timeMs }, timeMs]);
  };
  const rows = rowsOf(count, (id, random) => ({
    id,
    plan: ['free', 'paid'][random.below(2)],
    email: `${id}@example.com`,
  }));
  for (const row of rows) {
    emit(row.id, 'c', null, row);
    const older = rows[row.id >> 1];
    if (row.id % 3 === 0) emit(older.id, 'u', older, older);
    if (row.id % 50 !== 49) continue;
    emit(row.id, 'd', row, null);
    emit(row.id, null, null, null);
  }
  return records;
}

/** Each of 300 customers three times, and then a tombstone. */
export function customerUpserts() {
  const rows = [...customers(), ...customers(), ...customers()];
  return [...rows.map((row, at) => [String(row.id), row, START_MS + at]), ['9999', null, START_MS + 1000]];
}
