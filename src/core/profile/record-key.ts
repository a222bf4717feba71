/** In a feed of changes, the record's key says which row is meant. This finds the columns that it repeats. */
import { type ColumnRequest, NULL } from '../rows.ts';
import type { Sample } from './sample.ts';

const WHOLE_KEY = '$key';
const fieldOfKey = (column: string): string => `${WHOLE_KEY}.${column}`;

export function recordKeyReadings(columns: readonly string[]): ColumnRequest[] {
  return [WHOLE_KEY, ...columns, ...columns.map(fieldOfKey)].map((column) => ({ column, as: 'key' }));
}

/** Undefined where records have no key. The key itself stands in where no column repeats it. */
export function recordKeyOf(sample: Sample, columns: readonly string[]): readonly string[] | undefined {
  const isUsual = (column: string): boolean => sample.nulls(column) * 2 < sample.rows;
  const fields = columns.filter((column) => isUsual(fieldOfKey(column)));
  if (fields.length > 0) return fields;
  if (!isUsual(WHOLE_KEY)) return undefined;
  const wordsOf = (column: string) =>
    sample.flatten(Int32Array, (block) => sample.vector(block, column, 'key').keys, 2);
  const [kinds, key] = [sample.kinds(WHOLE_KEY), wordsOf(WHOLE_KEY)];
  const twin = columns
    .filter(isUsual)
    .find((column) => wordsOf(column).every((word, at) => word === key[at] || kinds[at >> 1] === NULL));
  return [twin ?? WHOLE_KEY];
}
