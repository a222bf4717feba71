/** Writes a test's rows to a table's topic, in the order given. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { JSONStringify } from 'json-with-bigint';
import { produceFiles } from '../../producers/files/index.ts';
import { partitionOfKey } from '../../producers/files/partitioner.ts';
import { BatchBuilder } from '../codecs/batch-builder.ts';
import { parseTime } from '../codecs/time-text.ts';
import { planOf, type Table } from '../core/contract/table.ts';
import type { Context } from '../runtime/task.ts';

/** An object is encoded. Bytes are sent as they are, and null is a tombstone. */
export type Row = object | Uint8Array | null;

export interface Feeding {
  readonly context: Context;
  readonly partitions: number;
  /** For scratch files. */
  readonly folder: string;
}

/** Objects go as Avro if the table has a `schema`, and otherwise as JSON. */
export async function feedRows(feeding: Feeding, table: Table, rows: readonly Row[]): Promise<void> {
  const isAvro = (row: Row): boolean =>
    table.schemaFile !== undefined && table.format !== 'json' && isObject(row);
  for (let from = 0, to = 0; from < rows.length; from = to) {
    while (to < rows.length && isAvro(rows[to]) === isAvro(rows[from])) to++;
    await (isAvro(rows[from]) ? writeAvro : writeAsGiven)(feeding, table, rows.slice(from, to));
  }
}

/** NaN for a row without a readable time. */
export function eventTimeOf({ rules, zone }: Table, row: Row): number {
  const value = rules.time === null ? undefined : valueAt(row, rules.time);
  if (value instanceof Date) return value.getTime();
  return value === undefined || value === null ? Number.NaN : parseTime(String(value), zone);
}

/** Through `produce`, so that times, decimals and unions may be written as they are in a file. */
async function writeAvro({ context, folder }: Feeding, table: Table, rows: readonly Row[]): Promise<void> {
  const path = join(folder, `rows-for-${table.name}.jsonl`);
  await writeFile(path, rows.map((row) => `${JSONStringify(row)}\n`).join(''));
  const plan = planOf(table.reads, table.rules);
  // With no time column to sort by, the rows keep their order.
  const untimed = {
    ...table,
    paths: [path],
    plan,
    file: { wanted: table.mentions.map(({ column }) => column) },
    key: table.key && [...table.key],
    stampWithEventTime: false,
  };
  await produceFiles({ ...context, tables: [untimed] });
}

async function writeAsGiven(
  { context, partitions }: Feeding,
  table: Table,
  rows: readonly Row[],
): Promise<void> {
  const builders = Array.from({ length: partitions }, () => new BatchBuilder());
  for (const [at, row] of rows.entries()) {
    const key = keyOf(table, row);
    const value = isObject(row) ? Buffer.from(JSONStringify(row)) : row && Buffer.from(row as Uint8Array);
    builders[key ? partitionOfKey(key, partitions) : at % partitions].add(key, value, context.now());
  }
  const writes = builders.map((builder, partition) => ({
    topic: table.topic,
    partition,
    batches: builder.finish(),
  }));
  await context.bus.append(writes.filter(({ batches }) => batches.length > 0));
}

/** As `produce` writes it. */
function keyOf({ key = [] }: Table, row: Row): Buffer | null {
  const parts = key.map((column) => valueAt(row, column));
  if (parts.length === 0 || parts.some((part) => part === undefined || part === null)) return null;
  return Buffer.from(parts.length === 1 ? String(parts[0]) : JSON.stringify(parts.map(String)));
}

function valueAt(row: Row, column: string): unknown {
  return Object(row)[column] ?? column.split('.').reduce<unknown>((value, name) => Object(value)[name], row);
}

function isObject(row: Row): boolean {
  return row !== null && !(row instanceof Uint8Array);
}
