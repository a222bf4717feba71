/** JSON objects as rows: the lines of JSON Lines, or the items of an array. */
import { JSONParse } from 'json-with-bigint';
import { SentinelError } from '../../core/errors.ts';
import type { RowShape } from '../../core/rows.ts';
import { JsonShapes } from './json-shapes.ts';
import {
  type Cell,
  type CellRecord,
  DEEPEST_NESTING,
  foldName,
  isRecord,
  type RowCursor,
  type RowSource,
} from './source.ts';
import { Lines, type readLines, type TextFile } from './text-file.ts';

/** Columns are listed from this many rows, and from more while a wanted one is missing. */
const SAMPLE_ROWS = 1000;
const LISTED_COLUMNS = 10_000;

const LONG_INTEGERS = /-?\d{16,}/g;
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|Infinity/g;
const AS_JSON: Record<string, string | undefined> = { NaN: 'null', Infinity: '1e999' };

export async function openJson(
  file: TextFile,
  read: typeof readLines,
  wanted: readonly string[],
): Promise<RowSource> {
  const fields: (readonly string[])[] = [[]];
  async function* chunks(onBytes?: (done: number) => void): AsyncGenerator<JsonCursor> {
    const cursor = new JsonCursor(fields, file.unit ?? 'line');
    for await (const lines of read(file, onBytes)) yield cursor.load(lines);
  }
  const columns = await findColumns(file, chunks(), wanted);
  const keysOf = (column: string) => columns.get(column) ?? column.split('.');
  return {
    path: file.path,
    unit: file.unit,
    bytes: file.bytes,
    columns: [...columns.keys()],
    nesting: { root: 0, keysOf },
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
      visit(row.record, [], '');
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

function parseLine(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch {
    // Python writes NaN and Infinity, which JSON lacks.
    const strict = text.replace(STRING_OR_NON_FINITE, (token) => AS_JSON[token] ?? token);
    return strict === text ? undefined : parseLine(strict, parse);
  }
}

class JsonCursor implements RowCursor {
  line = 0;
  fault: string | undefined;
  record: CellRecord = {};
  private lines = new Lines();
  /** Whether `record` is known to hold no rounded integer. */
  private isExact = false;
  private shapes: JsonShapes | undefined;

  constructor(
    private readonly fields: readonly (readonly string[])[],
    private readonly unit: string,
  ) {}

  load(lines: Lines): this {
    this.lines = lines;
    return this;
  }

  next(): boolean {
    while (this.lines.next()) {
      const text = this.lines.current().trim();
      if (text === '') continue;
      const parsed = parseLine(text, JSON.parse);
      this.isExact = false;
      this.line = this.lines.number;
      this.fault = undefined;
      if (isRecord(parsed)) this.record = parsed;
      else this.fault = `The ${this.unit} is not ${parsed === undefined ? 'valid JSON' : 'a JSON object'}.`;
      return true;
    }
    return false;
  }

  /** The parser that keeps long integers is four times slower, so it runs only when it has to. */
  cell(field: number): Cell {
    const cell = this.lookUp(field);
    const isLarge = typeof cell === 'number' && Math.abs(cell) > Number.MAX_SAFE_INTEGER;
    if (this.isExact || !(isLarge || (typeof cell === 'object' && cell !== null))) return cell;
    const text = this.raw().trim();
    const longs = text.match(LONG_INTEGERS);
    const sources = longs?.filter((digits) => Number(digits) === cell);
    if (sources?.length === 1) return BigInt(sources[0]);
    if (longs) this.record = parseLine(text, JSONParse) as CellRecord;
    this.isExact = true;
    return this.lookUp(field);
  }

  private lookUp(field: number): Cell {
    let cell: Cell = this.record;
    for (const key of this.fields[field]) {
      if (!isRecord(cell) || !Object.hasOwn(cell, key)) return null;
      cell = cell[key];
    }
    return cell;
  }

  shape(): RowShape | undefined {
    this.shapes ??= new JsonShapes();
    return this.shapes.of(this.record);
  }

  raw(): string {
    return this.lines.current();
  }
}
