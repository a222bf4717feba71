/** Takes a bounded sample of a table, whatever holds its rows. */
import { parseTime } from '../codecs/time-text.ts';
import { amount, counted } from '../core/checks/wording.ts';
import { readingsFor, valuesOf } from '../core/profile/columns.ts';
import type { Seen } from '../core/profile/draft.ts';
import { canBeNamed } from '../core/profile/names.ts';
import type { Sample } from '../core/profile/sample.ts';
import { BLOCK_ROWS, type ColumnRequest } from '../core/rows.ts';
import { Zone } from '../core/time/zone.ts';

export const MOST_COLUMNS = 500;
const MOST_ROWS = 400_000;
const MOST_CELLS = 8_000_000;
const MOST_CELLS_IN_ALL = 40_000_000;

/** How many values one of so many tables may hold in memory. */
export const cellsFor = (tables: number): number => Math.min(MOST_CELLS, MOST_CELLS_IN_ALL / tables);

export interface Source extends Pick<Seen, 'name' | 'topic' | 'reading' | 'envelope' | 'recordKey'> {
  /** Where the rows are, as a person would say it. */
  readonly origin: string;
  readonly columns: readonly string[];
  /** It may grow while the source is read. */
  readonly notes: string[];
  /** About `records` of them. The sample's plan may lack readings that proved impossible. */
  read(columns: readonly ColumnRequest[], records: number): Promise<Sample>;
}

/** The columns that hold values, not other columns. */
export function leavesOf(paths: readonly string[]): string[] {
  const parents = new Set(
    paths.flatMap((path) => (path.includes('.') ? path.slice(0, path.lastIndexOf('.')) : [])),
  );
  return paths.filter((path) => !parents.has(path) && !path.endsWith('*') && canBeNamed(path));
}

export function readPilot(source: Source): Promise<Sample> {
  const columns = source.columns.slice(0, MOST_COLUMNS);
  return source.read(
    columns.map((column) => ({ column, as: 'value' })),
    BLOCK_ROWS,
  );
}

export async function observe(source: Source, tables: number): Promise<Seen> {
  const columns = source.columns.slice(0, MOST_COLUMNS);
  const utc = Zone.named('UTC');
  const isTime = (text: string): boolean =>
    !Number.isNaN(parseTime(text, utc, 'dmy')) || !Number.isNaN(parseTime(text, utc, 'mdy'));
  const pilot = await readPilot(source);
  const readings = columns.flatMap((column) => readingsFor(pilot, column, isTime));
  const sample = await source.read(
    readings,
    Math.min(MOST_ROWS, Math.floor(cellsFor(tables) / columns.length)),
  );
  const part = sample.complete ? '' : source.topic === undefined ? 'the first ' : 'the latest ';
  const extent =
    sample.records === 0
      ? 'no rows to go by'
      : part + counted(sample.records, source.topic ? 'record' : 'row');
  const notes = [`From ${source.origin}: ${extent}.`];
  if (source.columns.length > columns.length)
    notes.push(`Only the first ${MOST_COLUMNS} of ${amount(source.columns.length)} columns were looked at.`);
  if (sample.undecodable > 0)
    notes.push(
      `${amount(sample.undecodable)} could not be decoded, the first because: ${sample.firstFault}.`,
    );
  notes.push(...source.notes);
  const values = columns.map((column) => [column, valuesOf(sample, column)] as const);
  return { ...source, sample, columns: new Map(values), notes };
}
