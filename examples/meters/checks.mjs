// The seven usual checks as a contract, and a way to run a contract over rows.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { check } from 'stream-sentinel';
import { REQUIRED } from './pipeline.mjs';
import { REGIONS } from './readings.mjs';

/** @typedef {import('./readings.mjs').Row} Row */
/** @typedef {import('stream-sentinel').ContractInput} Contract */

/** In the order that they run. `lag` is how many stages a bad row has passed by then. */
export const SEVEN_CHECKS = [
  { name: 'schema', table: 'delivery', check: 'nulls', lag: 0 },
  { name: 'type', table: 'delivery', check: 'schema.type', lag: 0 },
  { name: 'uniqueness', table: 'delivery', check: 'duplicates', lag: 0 },
  { name: 'row_count', table: 'delivery', check: 'completeness', lag: 0 },
  { name: 'partition', table: 'delivery', check: 'segments', lag: 0 },
  { name: 'partition_period', table: 'periods', check: 'segments', lag: 0 },
  { name: 'distribution', table: 'summary', check: 'sum', lag: 4 },
];

/**
 * @param {number | undefined} rows How many the delivery should have. A log has no such number.
 * @param {Row[]} intactSummary
 * @returns {Contract}
 */
export function sevenChecks(rows, intactSummary) {
  const regions = { by: ['region'], segments: { expect: REGIONS }, schemaChanges: false };
  const sums = Object.fromEntries(intactSummary.map(({ region, period, m3 }) => [`${region},${period}`, m3]));
  return {
    tables: {
      delivery: {
        static: true,
        nulls: Object.fromEntries(REQUIRED.map((field) => [field, { baseline: 0, critical: 0 }])),
        assert: ['TYPE("index", integer, required=true)'],
        key: ['subscriber', 'period'],
        duplicates: { critical: 0 },
        completeness: rows === undefined ? [] : { rows, tolerance: '5%' },
        ...regions,
      },
      periods: { time: 'period', window: '1mo', volume: false, freshness: false, ...regions },
      summary: {
        static: true,
        aggregates: [{ sum: 'm3', by: ['region', 'period'], expected: sums, warn: '25%', critical: '25%' }],
      },
    },
  };
}

/**
 * Writes each table's rows to a file and checks them. Returns the events.
 * @param {Contract | string} contract
 * @param {Record<string, Row[]>} tables
 */
export async function judge(contract, tables) {
  const folder = await mkdtemp(join(tmpdir(), 'meters-'));
  try {
    const files = Object.fromEntries(
      Object.keys(tables).map((name) => [name, join(folder, `${name}.jsonl`)]),
    );
    for (const [name, rows] of Object.entries(tables)) await writeFile(files[name], jsonLines(rows));
    /** @type {import('stream-sentinel').SentinelEvent[]} */
    const events = [];
    await check({ contract, files, onEvent: (event) => events.push(event) });
    return events;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** @param {Row[]} rows */
export function jsonLines(rows) {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}
