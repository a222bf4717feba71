/** Finds the columns that identify a row. */
import { counted, percent } from '../checks/wording.ts';
import { NULL } from '../rows.ts';
import type { Key, Seen } from './draft.ts';
import { KeyColumns } from './key-columns.ts';
import { isNamedAfter, soundsLikeId, wordsOf } from './names.ts';
import type { Sample } from './sample.ts';

/** A column with more repeats than this identifies something other than the row. */
const MOST_REPEATS = 0.2;
const MOST_NULLS = 0.01;
const MOST_PARTS = 4;
const COLUMNS_COMBINED = 12;
/** A combination counts as a key only if chance alone would have repeated it this often. */
const LEAST_EXPECTED_REPEATS = 3;
const ROWS_TO_TRUST_UNIQUE = 10;

export function chooseKey(seen: Seen, time: string | null): Key {
  const { sample, recordKey } = seen;
  if (recordKey) return { value: recordKey, why: "The record's key, by which rows are updated and deleted." };
  const keys = new KeyColumns(sample);
  const rows = newRows(seen, sample);
  const usable = [...seen.columns]
    .filter(([column, { kind }]) => kind !== 'decimal' && sample.has(column, 'key'))
    .map(([column]) => column)
    .filter((column) => sample.nulls(column) <= sample.rows * MOST_NULLS);
  if (rows.length === 0) return { value: undefined, why: '' };

  // A row that is sent again may differ elsewhere, so the table's own id is allowed its repeats.
  for (const column of usable.filter((each) => isOwnId(seen, each))) {
    const filled = withValues(sample, [column], rows);
    const firsts = keys.distinct([column], filled, filled.length * MOST_REPEATS);
    if (firsts) return found([column], filled, firsts);
  }
  const comparable = [...seen.columns.keys()].filter(
    (each) => sample.has(each, 'key') || sample.has(each, 'value'),
  );
  // Copies of whole rows say nothing against a key.
  const originals = keys.distinct(comparable, rows, rows.length * MOST_REPEATS);
  const full = usable.filter((column) => sample.nulls(column) === 0);
  const key = originals && search(seen, keys, originals, full, time);
  if (key) return found(key, rows, originals);
  return { value: undefined, why: 'No key was found, so duplicates are not counted.' };
}

function found(value: readonly string[], rows: Int32Array, firsts: Int32Array): Key {
  const repeats = rows.length - firsts.length;
  const except =
    repeats === 0 ? '' : `, but for ${counted(repeats, 'repeat')} (${percent(repeats / rows.length)})`;
  return { value, why: `Unique in ${counted(rows.length, 'row')}${except}.`, repeats: repeats / rows.length };
}

function newRows({ envelope }: Seen, sample: Sample): Int32Array {
  const updates = sample.flatten(Uint8Array, (block) => block.updates);
  return new Int32Array(sample.rows)
    .map((_, row) => row)
    .filter((row) => envelope === 'upsert' || !updates[row]);
}

function withValues(sample: Sample, columns: readonly string[], rows: Int32Array): Int32Array {
  const kinds = columns.map((column) => sample.kinds(column));
  return rows.filter((row) => kinds.every((each) => each[row] !== NULL));
}

/** The columns that may tell one snapshot of a table from the next. */
export function datingColumns({ columns, sample }: Seen): string[] {
  return [...columns.keys()].filter((column) => sample.has(column, 'time') && sample.has(column, 'key'));
}

/** Tests a key on more rows. A sample may lie within one snapshot, whose ids all come again in the next. */
export function confirmKey(seen: Seen, key: readonly string[], wider: Sample): Key {
  const keys = new KeyColumns(wider);
  const rows = withValues(wider, key, newRows(seen, wider));
  const holds = (parts: readonly string[]): Key | undefined => {
    const firsts = keys.distinct(parts, rows, rows.length * MOST_REPEATS);
    return firsts && found(parts, rows, firsts);
  };
  const plain = holds(key);
  if (plain) return plain;
  const coarsestFirst = datingColumns(seen)
    .map((column) => ({ column, agreement: keys.agreement(column, rows) }))
    .sort((a, b) => b.agreement - a.agreement);
  const dated = coarsestFirst.length > 0 ? holds([...key, coarsestFirst[0].column]) : undefined;
  return dated ?? { value: undefined, why: `No key: ${key.join(', ')} is unique only over a short stretch.` };
}

function isOwnId({ name }: Seen, column: string): boolean {
  if (!soundsLikeId(column)) return false;
  return (
    isNamedAfter(column, name) || /^((event|message|record|row) )?(id|uuid)$/.test(wordsOf(column).join(' '))
  );
}

function search(
  seen: Seen,
  keys: KeyColumns,
  rows: Int32Array,
  columns: readonly string[],
  time: string | null,
): readonly string[] | undefined {
  const [first] = seen.columns.keys();
  const isUnique = (parts: readonly string[]): boolean => keys.distinct(parts, rows, 0) !== undefined;
  const isText = (column: string): boolean => seen.columns.get(column)?.kind === 'text';
  const isTime = (column: string): boolean =>
    column === time || (isText(column) && seen.sample.has(column, 'time'));
  const others = columns.filter((column) => !isTime(column));
  const enough = rows.length >= ROWS_TO_TRUST_UNIQUE;
  // Amounts and free text can be unique by chance. Ids are named so, or come first.
  const leads = (column: string): boolean =>
    column === first && (enough || (isText(column) && time === null));
  const single = others
    .filter((column) => soundsLikeId(column) || leads(column))
    .find((each) => isUnique([each]));
  if (single) return [single];
  if (!enough) return undefined;

  // Names and codes make likelier parts than plain numbers, which may be measurements.
  const doubt = (column: string): number =>
    column === time ? -1 : isText(column) || soundsLikeId(column) ? 0 : 2;
  const agreements = new Map<string, number>();
  for (const column of columns.toSorted((a, b) => doubt(a) - doubt(b))) {
    if (agreements.size === COLUMNS_COMBINED) break;
    if (column !== time && isTime(column)) continue;
    const agreement = keys.agreement(column, rows);
    if (agreement < 1) agreements.set(column, agreement);
  }
  const pairs = (rows.length * (rows.length - 1)) / 2;
  const cost = (parts: readonly string[]): number => parts.reduce((sum, part) => sum + 2 + doubt(part), 0);
  const composite = combinations(columns.filter((column) => agreements.has(column)))
    .filter((parts) => parts.filter((part) => doubt(part) > 0).length <= 2)
    .filter(
      (parts) =>
        parts.reduce((odds, part) => odds * (agreements.get(part) ?? 0), pairs) >= LEAST_EXPECTED_REPEATS,
    )
    .sort((a, b) => cost(a) - cost(b))
    .find(isUnique);
  if (composite) return composite;
  return time !== null && columns.includes(time) && isSeries(seen, time) && isUnique([time])
    ? [time]
    : undefined;
}

/** Whether the rows are readings at a fixed interval, one for each time. */
function isSeries({ sample }: Seen, time: string): boolean {
  const times = sample.times(time).sort();
  const gaps = times.map((each, at) => each - times[at - 1]).sort();
  return gaps[gaps.length >> 2] >= 1000 && gaps[gaps.length >> 2] === gaps[(3 * gaps.length) >> 2];
}

function combinations(columns: readonly string[]): string[][] {
  const sets: string[][] = [[]];
  for (const column of columns)
    sets.push(...sets.filter((set) => set.length < MOST_PARTS).map((set) => [...set, column]));
  return sets.filter((set) => set.length > 1);
}
