/** The `drift` check's reference and PSI, with a fixed limit in place of its evidence. */
import { compare } from '../../baselines/buckets.ts';
import { compress, type Digest, digestOf, weightOf } from '../../baselines/digest.ts';
import {
  acceptValues,
  createDistribution,
  type Distribution,
  redraw,
  type Span,
} from '../../baselines/distribution.ts';
import { amount, counted } from '../../checks/wording.ts';
import { columnValues, MAX_CATEGORIES, type WindowValues } from '../../summaries/values.ts';
import { localTime } from '../../time/grid.ts';
import type { Arguments } from '../arguments.ts';
import { type AssertionKind, rowsOf, type Test } from '../kind.ts';
import { judgeValue, NO_VALUES, precise, unjudged } from '../limits.ts';

const MOST_DAYS = 90;
const steps = (from: number) => rowsOf({ x: Array.from({ length: 50 }, (_, step) => from + step) });

export const drift: AssertionKind = {
  name: 'outlier.drift',
  written: 'DRIFT(method="PSI", ref="last_7d", <=0.1)',
  severity: 'S1',
  holds:
    "A window's distribution is near that of the earlier windows that passed. It is `unknown` until they hold 50 values. No allowance is made for noise, so small windows need a higher limit, or the `drift` check.",
  options: {
    method:
      '`PSI` (the default), as `drift` measures it. `KS`: the largest gap between the two cumulative distributions, for numbers. The reference keeps 50 points of each window, so KS may be off by about 0.02',
    ref: '`last_7d` (the default), or another number of days up to 90',
    fields:
      "The columns, each of which gets a result. Default: `bind.fields`, or else the table's `drift` columns",
  },
  example: { table: { bind: { fields: ['x'] } }, earlier: steps(1), passing: steps(1), failing: steps(21) },
  create(args, site) {
    const { table } = site;
    const method = args.choice(args.named('method'), ['PSI', 'KS']) ?? 'PSI';
    const span = spanOf(args);
    const bounds = args.requiredBounds();
    const { drift: watched } = table.declared;
    const columns = args.columns('fields') ?? (Array.isArray(watched) ? watched : Object.keys(watched));
    if (columns.length === 0)
      args.fail('DRIFT has no column. Add fields=["x"], or list columns under "drift".');
    return columns.map(
      (column): Test<WindowValues, Distribution> => ({
        column,
        identity: JSON.stringify([table.timing, span]),
        referenceDays: span.days,
        summary: columnValues(site.read(column, 'value')),
        createState: createDistribution,
        accept(state) {
          Object.assign(state, createDistribution());
          return true;
        },
        judge(state, values, window) {
          const count = values.numbers.length + (method === 'PSI' ? values.labelled : 0);
          if (count === 0) return unjudged(NO_VALUES);
          if (values.labels.size > MAX_CATEGORIES)
            return unjudged(`over ${amount(MAX_CATEGORIES)} categories`, count);
          const { day } = localTime(table.zone, window.startMs);
          redraw(state, span, day);
          const { buckets } = state;
          let finding = unjudged('no reference yet', count);
          if (buckets && (method === 'PSI' || buckets.shares.length > 0)) {
            const value =
              method === 'PSI'
                ? compare(buckets, values).psi
                : largestGap(referenceOf(state, span, day), values.numbers);
            finding = judgeValue(
              bounds,
              value,
              count,
              `${method} ${precise(value)} on ${counted(count, 'value')}`,
            );
          }
          if (finding.outcome !== 'warn')
            acceptValues(state, span, day, {
              digest: digestOf(values.numbers, window.index),
              labels: [...values.labels],
            });
          return finding;
        },
      }),
    );
  },
};

function spanOf(args: Arguments): Span {
  const given = args.named('ref');
  const days = given ? Number(/^last_(\d+)d$/.exec(args.text(given))?.[1]) : 7;
  if (!(days >= 1 && days <= MOST_DAYS)) args.fail(`expected "last_7d", with 1 to ${MOST_DAYS} days.`, given);
  return { days, freeze: false };
}

function referenceOf({ days }: Distribution, span: Span, today: number): Digest {
  const kept = days.at(-1)?.day === today ? days : days.slice(-span.days);
  return compress(
    kept.flatMap(({ digest }) => digest),
    Infinity,
  );
}

/** The Kolmogorov-Smirnov statistic. The gap is largest at, or just below, one of the reference's points. */
function largestGap(reference: Digest, values: Float64Array): number {
  values.sort();
  const total = weightOf(reference);
  let gap = 0;
  let below = 0;
  let at = 0;
  for (const [point, weight] of reference) {
    while (values[at] < point) at++;
    gap = Math.max(gap, Math.abs(at / values.length - below / total));
    while (values[at] === point) at++;
    below += weight;
    gap = Math.max(gap, Math.abs(at / values.length - below / total));
  }
  return gap;
}
