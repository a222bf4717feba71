/** Bounds on one figure for a window. Nulls, and text that is no number, are left out. */
import { type Finding, partlySeen } from '../../checks/check.ts';
import { amount, counted } from '../../checks/wording.ts';
import { isNumber } from '../../expression/cells.ts';
import type { KeyList } from '../../keys/key-list.ts';
import { KeyTable } from '../../keys/key-table.ts';
import { exactSum, totalOf } from '../../summaries/exact-sum.ts';
import { keyList } from '../../summaries/keys.ts';
import { NO_SUMMARY, type SummaryKind } from '../../summaries/summary.ts';
import { columnValues } from '../../summaries/values.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { type Bound, holds, judgeValue, NO_VALUES, precise, unjudged } from '../limits.ts';
import { EXACT_VALUES, QuantileSketch } from '../statistics/quantile-sketch.ts';
import { deviationOf, meanOf } from '../statistics/sample.ts';

const count: AssertionKind = {
  name: 'aggregate.count',
  written: 'COUNT(>=2)',
  severity: 'S1',
  holds: 'The number of rows, as `volume` counts them, is within the bounds.',
  example: { passing: rowsOf({ x: [1, 2] }), failing: rowsOf({ x: [1] }), empty: 'fails' },
  create(args) {
    const bounds = args.requiredBounds();
    return {
      summary: NO_SUMMARY,
      judge: (_state, _summary, { counts, partial }) =>
        partial
          ? partlySeen(counts)
          : judgeValue(bounds, counts.rows, counts.rows, counted(counts.rows, 'row')),
    };
  },
};

interface Figure<Summary> {
  readonly noun: string;
  /** Whether the figure is one row's value, which a reason may quote only if the table allows it. */
  readonly isRowValue?: boolean;
  summary(column: string, site: Site): SummaryKind<Summary>;
  /** No value where there are too few. */
  measure(summary: Summary): { count: number; value?: number };
}

/** Says how the figure stands to its bounds, and gives it too unless it is a row's value that may not be shown. */
function judgeFigure(
  bounds: readonly Bound[],
  { noun, value, count, isShown }: { noun: string; value: number; count: number; isShown: boolean },
): Finding {
  const stands = isShown ? precise(value) : holds(bounds, value) ? 'within bounds' : 'out of bounds';
  return judgeValue(bounds, value, count, `${noun} of ${counted(count, 'value')} is ${stands}`);
}

const mayShow = ({ table }: Site, column: string): boolean => !!table.declared.showValues?.includes(column);

function aggregate<Summary>(call: string, limit: string, figure: Figure<Summary>): AssertionKind {
  return {
    name: `aggregate.${call.toLowerCase()}`,
    written: `${call}("x", ${limit})`,
    severity: 'S1',
    holds: `The window's ${figure.noun} is within the bounds.`,
    example: { passing: rowsOf({ x: [1, 2, 3, null] }), failing: rowsOf({ x: [-5, 2, 3, 40] }) },
    create(args, site): Test<Summary> {
      const column = args.column();
      const bounds = args.requiredBounds(column);
      return {
        column,
        summary: figure.summary(column, site),
        judge(_, summary) {
          const { count, value } = figure.measure(summary);
          if (count === 0 || value === undefined)
            return unjudged(count > 0 ? 'too few values' : NO_VALUES, count);
          const isShown = !figure.isRowValue || mayShow(site, column);
          return judgeFigure(bounds, { noun: figure.noun, value, count, isShown });
        },
      };
    },
  };
}

const sums = (column: string, site: Site) => exactSum(site.read(column, 'value'));

/** The greatest value or, with a `sign` of -1, the least. */
function extreme(noun: string, sign: number): Figure<{ count: number; most: number }> {
  return {
    noun,
    isRowValue: true,
    summary(column, site) {
      const vector = site.read(column, 'value');
      return {
        create: () => ({ count: 0, most: -Number.MAX_VALUE }),
        add(summary, { block, rows, from, to }) {
          const { kinds, numbers } = block.vectors[vector];
          for (let at = from; at < to; at++) {
            if (!isNumber(kinds[rows[at]])) continue;
            if (sign * numbers[rows[at]] > summary.most) summary.most = sign * numbers[rows[at]];
            summary.count++;
          }
        },
        merge(into, other) {
          into.count += other.count;
          into.most = Math.max(into.most, other.most);
        },
      };
    },
    measure: ({ count, most }) => ({ count, value: sign * most + 0 }),
  };
}

function distinctIn(keys: KeyList): number {
  const table = new KeyTable();
  const words = keys.view();
  let distinct = 0;
  for (let at = 0; at < words.length; at += 2) {
    table.reserve(1);
    distinct += +(table.mark(words[at], words[at + 1], 1) === 0);
  }
  return distinct;
}

const quantile: AssertionKind = {
  name: 'aggregate.quantile',
  written: 'QUANTILE("ms", 0.5, <=250)',
  severity: 'S1',
  holds: `The quantile, interpolated as numpy's is, is within the bounds. It is exact up to ${amount(EXACT_VALUES)} values a window. Beyond that it takes 128 KB, and \`detail.errorBound\` is the most that it can be off by.`,
  example: { passing: rowsOf({ ms: [100, 200, 900] }), failing: rowsOf({ ms: [100, 300, 900] }) },
  create(args, site): Test<QuantileSketch> {
    const column = args.column();
    const given = args.next('q') ?? args.missing('a quantile');
    const share = args.number(given);
    if (!(share >= 0 && share <= 1))
      args.fail('expected a quantile from 0 to 1, such as 0.99 or 99%.', given);
    const bounds = args.requiredBounds(column);
    const vector = site.read(column, 'value');
    return {
      column,
      summary: {
        create: () => new QuantileSketch(),
        add(sketch, { block, rows, from, to }) {
          const { kinds, numbers } = block.vectors[vector];
          for (let at = from; at < to; at++) if (isNumber(kinds[rows[at]])) sketch.add(numbers[rows[at]]);
        },
        merge: (into, other) => into.merge(other),
      },
      judge(_, sketch) {
        if (sketch.count === 0) return unjudged(NO_VALUES);
        const { value, errorBound } = sketch.quantile(share);
        const noun = `P${precise(share * 100)}`;
        const finding = judgeFigure(bounds, {
          noun,
          value,
          count: sketch.count,
          isShown: mayShow(site, column),
        });
        const isClose = holds(bounds, value - errorBound) !== holds(bounds, value + errorBound);
        const error = `; it may be off by ${precise(errorBound)}${isClose ? ', which reaches the limit' : ''}`;
        return { ...finding, reason: finding.reason + (errorBound > 0 ? error : ''), detail: { errorBound } };
      },
    };
  },
};

export const aggregates = [
  count,
  aggregate('SUM', '<=10', {
    noun: 'sum',
    summary: sums,
    measure: (sum) => ({ count: sum.count, value: totalOf(sum) }),
  }),
  aggregate('MEAN', '>=1, <=3', {
    noun: 'mean',
    summary: sums,
    measure: (sum) => ({ count: sum.count, value: totalOf(sum) / sum.count }),
  }),
  aggregate('MIN', '>=0', extreme('minimum', -1)),
  aggregate('MAX', '<10', extreme('maximum', 1)),
  aggregate('STDDEV', '<=1', {
    noun: 'sample standard deviation',
    summary: (column, site) => columnValues(site.read(column, 'value')),
    measure: ({ numbers }) => ({
      count: numbers.length,
      value: numbers.length > 1 ? deviationOf(numbers, meanOf(numbers), 1) : undefined,
    }),
  }),
  aggregate('DISTINCT', '<=3', {
    noun: 'distinct count',
    summary: (column, site) => keyList([site.read(column, 'key')]),
    measure: (keys) => ({ count: keys.length, value: distinctIn(keys) }),
  }),
  quantile,
];
