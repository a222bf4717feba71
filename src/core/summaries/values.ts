import { regrow } from '../regrow.ts';
import { BLOCK_ROWS, LABEL, NUMERIC_TEXT, PRESENT } from '../rows.ts';
import type { SummaryKind } from './summary.ts';

export const MAX_CATEGORIES = 1000;
/** Categories are stored with the baselines, so free text is cut. */
const MAX_LABEL_LENGTH = 100;
const FEW_NUMBERS = 8;
const NO_NUMBERS = new Float64Array(0);
const gathered = new Float64Array(BLOCK_ROWS);

/**
 * A column's values in one window. Numbers are kept whole, because a window's bucket edges are known
 * only once the windows before it have been judged.
 */
export class WindowValues {
  /** Complete while it has at most MAX_CATEGORIES entries. */
  readonly labels = new Map<string, number>();
  labelled = 0;
  private store = NO_NUMBERS;
  private used = 0;

  get numbers(): Float64Array {
    return this.store.subarray(0, this.used);
  }

  addNumber(value: number): void {
    this.reserve(1);
    this.store[this.used++] = value;
  }

  addNumbers(values: Float64Array): void {
    this.reserve(values.length);
    this.store.set(values, this.used);
    this.used += values.length;
  }

  addLabel(label: string, count: number): void {
    this.labelled += count;
    if (this.labels.size > MAX_CATEGORIES) return;
    const short = label.slice(0, MAX_LABEL_LENGTH);
    this.labels.set(short, (this.labels.get(short) ?? 0) + count);
  }

  private reserve(extra: number): void {
    if (this.used + extra <= this.store.length) return;
    const wanted = this.used + extra;
    if (wanted <= FEW_NUMBERS) this.store = new Float64Array(FEW_NUMBERS);
    else this.store = new Float64Array(regrow(this.store.buffer, this.used * 8, wanted * 8));
  }
}

export function columnValues(vector: number): SummaryKind<WindowValues> {
  let labelCounts = new Int32Array(0);
  return {
    create: () => new WindowValues(),
    add(values, { block, rows, from, to }) {
      const { kinds, numbers, labels } = block.vectors[vector];
      if (labelCounts.length < labels.length) labelCounts = new Int32Array(labels.length * 2);
      const met: number[] = [];
      let found = 0;
      for (let at = from; at < to; at++) {
        const row = rows[at];
        if (kinds[row] === PRESENT || kinds[row] === NUMERIC_TEXT) gathered[found++] = numbers[row];
        else if (kinds[row] === LABEL && labelCounts[numbers[row]]++ === 0) met.push(numbers[row]);
      }
      values.addNumbers(gathered.subarray(0, found));
      for (const label of met) {
        values.addLabel(labels[label], labelCounts[label]);
        labelCounts[label] = 0;
      }
    },
    merge(into, other) {
      const labelled = into.labelled + other.labelled;
      into.addNumbers(other.numbers);
      for (const [label, count] of other.labels) into.addLabel(label, count);
      into.labelled = labelled;
    },
  };
}
