/** What kind of values each column holds, and so how it is worth reading. */
import { type ColumnRequest, DECODED, LABEL, NULL } from '../rows.ts';
import { soundsLikeTime } from './names.ts';
import type { Sample } from './sample.ts';

/** Text with more values than this is a name or an id, not a category. */
export const MOST_CATEGORIES = 50;
const NULL_WORDS = new Set(['NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'None', '\\N']);
const LABELS_TRIED_AS_TIMES = 20;

export interface Values {
  readonly kind: 'empty' | 'text' | 'integer' | 'decimal';
  readonly numbers: number;
  readonly varies: boolean;
  /** It stops growing once there are too many for categories. */
  readonly labels: ReadonlySet<string>;
}

/** A column that was not read as values has too many to list. */
export function valuesOf(sample: Sample, column: string): Values {
  const labels = new Set<string>();
  if (!sample.has(column, 'value')) return { kind: 'text', numbers: 0, varies: true, labels };
  let [numbers, texts, fractions, least, most] = [0, 0, 0, Infinity, -Infinity];
  for (const { block } of sample.parts) {
    const vector = sample.vector(block, column, 'value');
    for (let row = 0; row < block.count; row++) {
      if (block.states[row] !== DECODED || vector.kinds[row] === NULL) continue;
      const value = vector.numbers[row];
      if (vector.kinds[row] === LABEL) {
        texts++;
        if (labels.size <= MOST_CATEGORIES) labels.add(vector.labels[value]);
        continue;
      }
      numbers++;
      if (!Number.isInteger(value)) fractions++;
      if (value < least) least = value;
      if (value > most) most = value;
    }
  }
  const isText = texts > 0 && (texts > numbers || labels.size > MOST_CATEGORIES);
  const kind = isText ? 'text' : numbers === 0 ? 'empty' : fractions > 0 ? 'decimal' : 'integer';
  return { kind, numbers, varies: most > least || labels.size + +(numbers > 0) > 1, labels };
}

/** Words such as NA, where they are the only text among a column's numbers. */
export function nullWordsIn(pilot: Sample, columns: readonly string[]): string[] {
  const found = columns.flatMap((column) => {
    const { numbers, labels } = valuesOf(pilot, column);
    return numbers > 0 && [...labels].every((label) => NULL_WORDS.has(label)) ? [...labels] : [];
  });
  return [...new Set(found)];
}

/** The readings that the full sample needs of a column, going by a few rows that were read as values. */
export function readingsFor(
  pilot: Sample,
  column: string,
  isTime: (text: string) => boolean,
): ColumnRequest[] {
  const { kind, labels } = valuesOf(pilot, column);
  const tried = [...labels].slice(0, LABELS_TRIED_AS_TIMES);
  const type = pilot.parts.at(-1)?.block.shapes.at(-1)?.fields.get(column) ?? '';
  const mayBeTime =
    kind === 'text'
      ? tried.filter(isTime).length * 2 > tried.length
      : soundsLikeTime(column) || /timestamp|date/.test(type);
  const readings: ColumnRequest[] = [{ column, as: kind === 'decimal' ? 'presence' : 'key' }];
  if (kind !== 'text' || (labels.size <= MOST_CATEGORIES && !mayBeTime && pilot.has(column, 'value')))
    readings.push({ column, as: 'value' });
  if (mayBeTime) readings.push({ column, as: 'time' });
  return readings;
}
