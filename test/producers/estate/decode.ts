import { readFileSync } from 'node:fs';
import avro from 'avsc';
import { createEstate, type EstateOptions, INCIDENT_KINDS } from '../../../producers/estate/index.ts';
import { parseBatch, recordsOf } from '../../../src/codecs/record-batch.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const CALM = Object.fromEntries(INCIDENT_KINDS.map((kind) => [kind, 0]));

/** A small estate in which only the given kinds strike, every day. */
export function estateWith(kinds: string[], options: Partial<EstateOptions> = {}) {
  const probabilities = { ...CALM, ...Object.fromEntries(kinds.map((kind) => [kind, 1])) };
  const base = { seed: 42, days: 1, cadence: 'stream', storm: false, arrearsScale: 0.01 } as const;
  return createEstate({ ...base, probabilities, ...options });
}

/** Runs the estate and reads it back with avsc, which checks every row against its schema file. */
export function decode(estate: ReturnType<typeof createEstate>) {
  const specs = Object.entries(estate.contract.tables);
  const types = Object.fromEntries(
    specs.map(([table, { schema }]) => [
      table,
      avro.Type.forSchema(JSON.parse(readFileSync(schema, 'utf8'))),
    ]),
  );
  const tables = Object.fromEntries(specs.map(([table]) => [table, []]));
  const ticks = [];
  for (const { nowMs, writes, rows, clears } of estate.ticks()) {
    const tick = { nowMs, rows, clears, arrivals: [] };
    ticks.push(tick);
    for (const { topic, partition, batches } of writes) {
      const { time, key } = estate.contract.tables[topic];
      for (const record of recordsOf(batches.map(parseBatch))) {
        const row = types[topic].fromBuffer(record.value);
        const id = key.map((column) => row[column]).join();
        tables[topic].push({ row, id, partition, eventMs: row[time], arrivalMs: record.timestamp });
        tick.arrivals.push(record.timestamp);
      }
    }
  }
  return { tables, ticks };
}

export function during(rows, { startMs, endMs }) {
  return rows.filter(({ eventMs }) => eventMs >= startMs && eventMs < endMs);
}

export function share(items, test) {
  return items.filter(test).length / items.length;
}

export function psi(values, { edges, shares }) {
  const bounds = [-Infinity, ...edges, Infinity];
  return shares.reduce((sum, expected, at) => {
    const seen = Math.max(
      share(values, (value) => value > bounds[at] && value <= bounds[at + 1]),
      1e-4,
    );
    return sum + (seen - expected) * Math.log(seen / expected);
  }, 0);
}
