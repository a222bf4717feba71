/** Two ways to work out an arrival time, which must agree. */

import type { Finding } from '../../checks/check.ts';
import { counted } from '../../checks/wording.ts';
import { addTerm, createSum, type ExactSum, mergeSums, totalOf } from '../../summaries/exact-sum.ts';
import type { SummaryKind } from '../../summaries/summary.ts';
import type { Arguments } from '../arguments.ts';
import { own } from '../declarations.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { type Bound, boundsText, finiteOrNull, holds, outcomeIf, precise, unjudged } from '../limits.ts';
import { groupsBy, measured } from '../readings.ts';
import { type Series, series, seriesOf } from '../series.ts';
import { QuantileSketch } from '../statistics/quantile-sketch.ts';
import { PATH_OPTION, pathColumns } from './monotone.ts';

const LIGHT_SPEED = 299_792_458;

/** The sums of the first form, the second and the size of their difference, all in seconds. */
interface Forms {
  readonly sums: readonly ExactSum[];
  readonly differences: QuantileSketch;
}

function createForms(): Forms {
  return { sums: [createSum(), createSum(), createSum()], differences: new QuantileSketch() };
}

function addForms({ sums, differences }: Forms, first: number, second: number): void {
  if (Number.isNaN(first) || Number.isNaN(second)) return;
  const difference = Number.isFinite(first - second) ? Math.abs(first - second) : Infinity;
  addTerm(sums[0], first);
  addTerm(sums[1], second);
  addTerm(sums[2], difference);
  differences.add(difference);
}

export const arrivalForms: AssertionKind = {
  name: 'path.arrival_forms',
  written: 'ARRIVAL_FORMS(c_ref=const, tol=5e-6 s, tolP99=1e-5 s)',
  severity: 'S2',
  holds:
    "(1/c_ref)·∫n_eff dℓ and ∫(n_eff/c_ref) dℓ agree: the mean size of their difference is within `tol`, and its P99 within `tolP99`. The integrals are trapezoid sums over each path's rows in the window. With one constant they differ only by rounding, so the test that tells is that of the `forms` a producer worked out. `detail` has `form1`, `form2` and `difference` (means), `p50`, `p99` and its `errorBound`, in seconds.",
  options: {
    forms:
      'Two columns that hold the forms, in their unit or else in seconds. Default: `bind.forms`, or else they are integrated',
    c_ref:
      'A speed in m/s: a number, a constant, or a column in quotes, of which the first form takes the value at the start of the path. `const` is the constant `c_ref` if there is one, and else the speed of light, as `c` is',
    'ell, n_eff':
      'The columns of position (in its unit, or else metres) and index. Default: `bind`, or else these names',
    ...PATH_OPTION,
  },
  example: {
    table: { bind: { forms: ['t1', 't2'] } },
    passing: rowsOf({ t1: [0.005, 0.007], t2: [0.005001, 0.007] }),
    failing: rowsOf({ t1: [0.005, 0.007], t2: [0.00502, 0.007] }),
  },
  create(args, site) {
    const [mean, tail] = ['tol', 'tolP99'].map((name) =>
      args.bounds([name], (value) => args.number(value, 's')),
    );
    if (mean.length + tail.length === 0) args.missing('tol or tolP99');
    const columns = args.bound('forms');
    if (!columns) return integrated(args, site, (forms) => judgeForms(forms, mean, tail, 'path'));
    if (columns.length !== 2) args.fail('name two columns, as in forms=["t_form1", "t_form2"].');
    args.named('c_ref');
    const test: Test<Forms> = {
      column: columns.join(','),
      summary: givenForms(site, columns),
      judge: (_, forms) => judgeForms(forms, mean, tail, 'row'),
    };
    return test;
  },
};

function givenForms(site: Site, columns: readonly string[]): SummaryKind<Forms> {
  const [first, second] = columns.map((column) => measured(site, column, 's'));
  return {
    create: createForms,
    add(forms, { block, rows, from, to }) {
      for (let at = from; at < to; at++) addForms(forms, first(block, rows[at]), second(block, rows[at]));
    },
    merge(into, other) {
      for (const [at, sum] of other.sums.entries()) mergeSums(into.sums[at], sum);
      into.differences.merge(other.differences);
    },
  };
}

function integrated(args: Arguments, site: Site, judge: (forms: Forms) => Finding): Test<Series> {
  const [ell, index] = ['ell', 'n_eff'].map((name) => args.bound(name)?.[0] ?? name);
  const path = pathColumns(args);
  const groupOf = groupsBy(site, path);
  const [placeOf, indexOf, speedOf] = [
    measured(site, ell, 'm'),
    measured(site, index, '1'),
    speeds(args, site),
  ];
  return {
    column: `${ell},${index}`,
    summary: series((paths, { block, partition, rows, from, to }) => {
      for (let at = from; at < to; at++) {
        const row = rows[at];
        const group = groupOf(block, row, path.length > 0 ? 0 : partition);
        const place = placeOf(block, row);
        const slowness = indexOf(block, row);
        const speed = speedOf(block, row);
        if (!Number.isNaN(group + place + slowness + speed))
          seriesOf(paths, group).push(place, slowness, speed);
      }
    }),
    judge(_, paths) {
      const forms = createForms();
      for (const samples of paths.values()) if (samples.length > 3) addForms(forms, ...integrate(samples));
      return judge(forms);
    },
  };
}

/** Each sample is a position, an index and a speed. */
function integrate(samples: readonly number[]): [first: number, second: number] {
  const order = Array.from({ length: samples.length / 3 }, (_, sample) => sample * 3).sort(
    (a, b) => samples[a] - samples[b] || samples[a + 1] - samples[b + 1] || samples[a + 2] - samples[b + 2],
  );
  let optical = 0;
  let timed = 0;
  for (let step = 1; step < order.length; step++) {
    const [a, b] = [order[step - 1], order[step]];
    const half = (samples[b] - samples[a]) / 2;
    optical += half * (samples[a + 1] + samples[b + 1]);
    timed += half * (samples[a + 1] / samples[a + 2] + samples[b + 1] / samples[b + 2]);
  }
  return [optical / samples[order[0] + 2], timed];
}

function speeds(args: Arguments, site: Site): ReturnType<typeof measured> {
  const { constants } = site.table.declared;
  const given = args.named('c_ref');
  if (given?.kind === 'text' && own(constants, given.text) === undefined)
    return measured(site, given.text, 'm/s');
  const word = given ? ('text' in given ? given.text : '') : 'const';
  const usual =
    word === 'const' ? (own(constants, 'c_ref') ?? LIGHT_SPEED) : word === 'c' ? LIGHT_SPEED : undefined;
  const speed = own(constants, word) ?? usual ?? (given ? args.number(given, 'm/s') : LIGHT_SPEED);
  return speed > 0 ? () => speed : args.fail('expected a speed above 0.', given);
}

function judgeForms({ sums, differences }: Forms, mean: Bound[], tail: Bound[], noun: string): Finding {
  const { count } = differences;
  if (count === 0)
    return unjudged(noun === 'path' ? 'no path has two rows in this window' : 'no row has both forms');
  const [form1, form2, difference] = sums.map((sum) => totalOf(sum) / count);
  const { value: p99, errorBound } = differences.quantile(0.99);
  const part = (name: string, value: number, bounds: Bound[]): string =>
    `${name} ${precise(value)} s${bounds.length > 0 ? ` (required ${boundsText(bounds)})` : ''}`;
  const figures = { form1, form2, difference, p50: differences.quantile(0.5).value, p99, errorBound };
  return {
    count,
    value: finiteOrNull(difference),
    reference: mean[0]?.limit ?? null,
    outcome: outcomeIf(holds(mean, difference) && holds(tail, p99)),
    reason: `${part('the forms differ by', difference, mean)}, ${part('P99', p99, tail)} on ${counted(count, noun)}`,
    detail: Object.fromEntries(Object.entries(figures).filter(([, value]) => Number.isFinite(value))),
  };
}
