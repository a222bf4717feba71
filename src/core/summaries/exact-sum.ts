import { NUMERIC_TEXT, PRESENT } from '../rows.ts';
import type { SummaryKind } from './summary.ts';

/** Larger values could overflow in one order of additions and not in another. */
const LARGEST = 1e290;

/** Shewchuk's exact sum: numbers whose bits do not overlap, smallest first. So the order of rows cannot matter. */
export interface ExactSum {
  readonly parts: number[];
  count: number;
}

/** A term beyond LARGEST counts as that, and NaN as the greatest. */
export function addTerm(sum: ExactSum, term: number): void {
  addExactly(sum.parts, term < LARGEST ? Math.max(term, -LARGEST) : LARGEST);
  sum.count++;
}

export function createSum(): ExactSum {
  return { parts: [], count: 0 };
}

export function mergeSums(into: ExactSum, other: ExactSum): void {
  into.count += other.count;
  for (const part of other.parts) addExactly(into.parts, part);
}

function addExactly(parts: number[], value: number): void {
  let carry = value;
  let kept = 0;
  for (let at = 0; at < parts.length; at++) {
    const part = parts[at];
    const sum = carry + part;
    const lost = errorOf(carry, part);
    if (lost !== 0) parts[kept++] = lost;
    carry = sum;
  }
  parts[kept++] = carry;
  if (kept < parts.length) parts.length = kept;
}

/** The nearest double. */
export function totalOf({ parts }: ExactSum): number {
  let at = parts.length - 1;
  let total = parts[at] ?? 0;
  let lost = 0;
  while (at > 0 && lost === 0) {
    const before = total;
    total += parts[--at];
    lost = parts[at] - (total - before);
  }
  // What looks like a tie is none if the rest leans the same way.
  const leans = at > 0 && Math.sign(lost) === Math.sign(parts[at - 1]);
  return leans && total + 2 * lost - total === 2 * lost ? total + 2 * lost : total;
}

/** The sum of a column's numbers. Nulls, text and infinities are left out. */
export function exactSum(vector: number): SummaryKind<ExactSum> {
  return {
    create: createSum,
    add(sum, { block, rows, from, to }) {
      const { kinds, numbers } = block.vectors[vector];
      // Two running terms hold most sums exactly, and only what they cannot goes the slow way.
      let high = 0;
      let low = 0;
      for (let at = from; at < to; at++) {
        const row = rows[at];
        const value = numbers[row];
        if ((kinds[row] !== PRESENT && kinds[row] !== NUMERIC_TEXT) || !(Math.abs(value) < LARGEST)) continue;
        sum.count++;
        const lost = errorOf(high, value);
        high += value;
        const lostAgain = errorOf(low, lost);
        low += lost;
        if (lostAgain !== 0) addExactly(sum.parts, lostAgain);
      }
      addExactly(sum.parts, low);
      addExactly(sum.parts, high);
    },
    merge: mergeSums,
  };
}

/** Knuth's two-sum: what rounding takes from a + b. */
function errorOf(a: number, b: number): number {
  const sum = a + b;
  const taken = sum - a;
  return a - (sum - taken) + (b - taken);
}
