/** JSON objects as rows: the lines of JSON Lines, or the items of an array. */
import { SentinelError } from '../../core/errors.ts';
import { JsonCursor } from './json-cursor.ts';
import {
  type CellRecord,
  DEEPEST_NESTING,
  type FileOptions,
  foldName,
  isRecord,
  type Member,
  type RowSource,
} from './source.ts';
import type { readLines, TextFile } from './text-file.ts';

/** Columns are listed from this many rows, and from more while a wanted one is missing. */
const SAMPLE_ROWS = 1000;
const LISTED_COLUMNS = 10_000;

export async function openJson(
  file: TextFile,
  read: typeof readLines,
  { wanted, nullValues }: FileOptions,
): Promise<RowSource> {
  const fields: (readonly string[])[] = [[]];
  const members = new Map<string, Member>();
  function member(key: string): Member {
    const known = members.get(key) ?? { key, field: fields.push([key]) - 1 };
    members.set(key, known);
    return known;
  }
  async function* chunks(onBytes?: (done: number) => void): AsyncGenerator<JsonCursor> {
    const cursor = new JsonCursor(fields, member, file.unit ?? 'line', nullValues);
    for await (const lines of read(file, onBytes)) yield cursor.load(lines);
  }
  const columns = await findColumns(file, chunks(), wanted);
  const keysOf = (column: string) => columns.get(column) ?? column.split('.');
  return {
    path: file.path,
    unit: file.unit,
    bytes: file.bytes,
    columns: [...columns.keys()],
    nesting: { root: 0, keysOf, member },
    locate: (column) => fields.push(keysOf(column)) - 1,
    chunks,
  };
}

/** The keys that lead to each column, by its dotted name. */
async function findColumns(
  { path, unit = 'line' }: TextFile,
  chunks: AsyncIterable<JsonCursor>,
  wanted: readonly string[],
): Promise<Map<string, readonly string[]>> {
  const columns = new Map<string, readonly string[]>();
  const sought = new Set(wanted.map(foldName));
  const missing = new Set(sought);
  function visit(record: CellRecord, parents: readonly string[], prefix: string): void {
    for (const [key, cell] of Object.entries(record)) {
      const name = prefix + key.trim();
      if (!columns.has(name) && (columns.size < LISTED_COLUMNS || sought.has(foldName(name)))) {
        columns.set(name, [...parents, key]);
        missing.delete(foldName(name));
      }
      if (isRecord(cell) && parents.length < DEEPEST_NESTING) visit(cell, [...parents, key], `${name}.`);
    }
  }

  let rows = 0;
  reading: for await (const row of chunks) {
    while (row.next()) {
      if (row.fault) continue;
      if (!row.isLikeEarlier()) visit(row.record(), [], '');
      if (++rows >= SAMPLE_ROWS && missing.size === 0) break reading;
    }
  }
  if (rows === 0) {
    const advice = 'Write one whole object on each line, or an array of objects.';
    throw new SentinelError('file', `${path} has no ${unit} that is a JSON object. ${advice}`);
  }
  for (const column of wanted.filter((name) => !columns.has(name))) {
    const match = [...columns].find(([name]) => foldName(name) === foldName(column));
    if (!match) continue;
    columns.set(column, match[1]);
    if (!wanted.includes(match[0])) columns.delete(match[0]);
  }
  return columns;
}
