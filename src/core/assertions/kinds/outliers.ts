import { columnValues, type WindowValues } from '../../summaries/values.ts';
import { type AssertionKind, rowsOf, type Test } from '../kind.ts';
import { judgeShare } from '../limits.ts';
import { deviationOf, meanOf, quantilesOf } from '../statistics/sample.ts';

/** What a median and a mean absolute deviation come to, for a normal distribution with a deviation of 1. */
const NORMAL_MAD = 0.6744897501960817;
const NORMAL_MEAN_DEVIATION = Math.sqrt(2 / Math.PI);

interface Method {
  readonly reach: number;
  readonly unit: string;
  /** The ends of what is ordinary. It may reorder the values. */
  fences(values: Float64Array, reach: number): [low: number, high: number];
}

let distances = new Float64Array(0);

const METHODS = {
  MAD: {
    reach: 3.5,
    unit: 'robust deviations',
    fences(values, reach) {
      const [median] = quantilesOf(values, [0.5]);
      if (distances.length < values.length) distances = new Float64Array(values.length);
      const own = distances.subarray(0, values.length);
      for (let at = 0; at < values.length; at++) own[at] = Math.abs(values[at] - median);
      // When over half the values are equal the MAD is 0, which would make outliers of all the others.
      const deviation = quantilesOf(own, [0.5])[0] / NORMAL_MAD || meanOf(own) / NORMAL_MEAN_DEVIATION;
      return [median - reach * deviation, median + reach * deviation];
    },
  },
  IQR: {
    reach: 1.5,
    unit: 'interquartile ranges',
    fences(values, reach) {
      const [low, high] = quantilesOf(values, [0.25, 0.75]);
      return [low - reach * (high - low), high + reach * (high - low)];
    },
  },
  'z-score': {
    reach: 3,
    unit: 'standard deviations',
    fences(values, reach) {
      const mean = meanOf(values);
      const deviation = deviationOf(values, mean, 0);
      return [mean - reach * deviation, mean + reach * deviation];
    },
  },
} satisfies Record<string, Method>;

export const outlierRate: AssertionKind = {
  name: 'outlier.rate',
  written: 'OUTLIER_RATE(method="MAD", fields=["x"], <=0.01)',
  severity: 'S1',
  holds:
    'Few values lie far from the others of their own window. An infinite value always does. Each field gets a result.',
  options: {
    method:
      '`MAD` (the default): over 3.5 deviations from the median, where a deviation is 1.4826 × MAD, or 1.2533 × the mean absolute deviation if the MAD is 0. `IQR`: over 1.5 interquartile ranges outside the quartiles. `z-score`: over 3 standard deviations from the mean',
    k: 'Replaces the 3.5, 1.5 or 3',
  },
  example: { passing: rowsOf({ x: [9, 10, 10, 11, 12] }), failing: rowsOf({ x: [9, 10, 10, 11, 40] }) },
  create(args, site) {
    const name = args.choice(args.named('method'), ['MAD', 'IQR', 'z-score', 'zscore', 'z']) ?? 'MAD';
    const method: Method = METHODS[name === 'MAD' || name === 'IQR' ? name : 'z-score'];
    const reach = args.positive('k') ?? method.reach;
    const allowance = args.allowance();
    return (args.columns('fields') ?? args.missing('fields')).map(
      (column): Test<WindowValues> => ({
        column,
        summary: columnValues(site.read(column, 'value')),
        judge(_, { numbers }) {
          const finite = countInside(numbers, -Number.MAX_VALUE, Number.MAX_VALUE);
          const values = finite === numbers.length ? numbers : numbers.filter(Number.isFinite);
          const inside = finite > 0 ? countInside(values, ...method.fences(values, reach)) : 0;
          return judgeShare(
            allowance,
            numbers.length - inside,
            numbers.length,
            `values lie beyond ${reach} ${method.unit}`,
          );
        },
      }),
    );
  },
};

function countInside(values: Float64Array, low: number, high: number): number {
  let inside = 0;
  for (let at = 0; at < values.length; at++) inside += +(values[at] >= low) & +(values[at] <= high);
  return inside;
}
