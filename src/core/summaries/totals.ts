import { EXAMPLES } from '../blame/faults.ts';
import { NULL, NUMERIC_TEXT, PRESENT } from '../rows.ts';
import type { SummaryKind } from './summary.ts';

export interface Total {
  total: number;
}

function totalOf(add: SummaryKind<Total>['add']): SummaryKind<Total> {
  return {
    create: () => ({ total: 0 }),
    add,
    merge(into, other) {
      into.total += other.total;
    },
  };
}

export function nullCount(vector: number): SummaryKind<Total> {
  let found = 0;
  return {
    ...totalOf((summary, { block, rows, from, to }) => {
      const { kinds } = block.vectors[vector];
      let nulls = 0;
      for (let at = from; at < to; at++) nulls += +(kinds[rows[at]] === NULL);
      summary.total += nulls;
      found = nulls;
    }),
    suspects({ block, rows, from }, into) {
      const { kinds } = block.vectors[vector];
      for (let at = from, count = 0; count < Math.min(found, EXAMPLES); at++)
        if (kinds[rows[at]] === NULL) into[count++] = rows[at];
      return found;
    },
  };
}

/** Sums of multiples of this are exact in any order, which sums of arbitrary fractions are not. */
const COUNT_STEP = 1 / 1024;

/** The sum of a column of counts, over the rows that are on time. */
export function countSum(vector: number): SummaryKind<Total> {
  return totalOf((summary, { block, rows, from, to, times, startMs }) => {
    const { kinds, numbers } = block.vectors[vector];
    for (let at = from; at < to; at++) {
      const row = rows[at];
      if (
        (kinds[row] === PRESENT || kinds[row] === NUMERIC_TEXT) &&
        times[row] >= startMs &&
        numbers[row] > 0 &&
        numbers[row] < Infinity
      ) {
        summary.total += Math.round(numbers[row] / COUNT_STEP) * COUNT_STEP;
      }
    }
  });
}
