/** The population stability index of a column against a printed, frozen or rolling reference. */
import { z } from 'zod';
import { type Buckets, byShare, compare } from '../baselines/buckets.ts';
import {
  acceptValues,
  bucketsFor,
  createDistribution,
  type Distribution,
} from '../baselines/distribution.ts';
import { columnName, inOrder, OUT_OF_ORDER, settings, share, thresholdsOf } from '../contract/values.ts';
import { createEvidence, type Evidence, fires, type Question, weigh } from '../evidence/evidence.ts';
import { bucketScale } from '../evidence/scales.ts';
import { scopeKeys } from '../segments/scope.ts';
import { columnValues, MAX_CATEGORIES, type WindowValues } from '../summaries/values.ts';
import { localTime } from '../time/grid.ts';
import { bandsAbove } from './bands.ts';
import { type Check, checkKind, type Finding, type Path, type TableSetup } from './check.ts';
import { chartOf } from './drift-chart.ts';
import { amount, counted, figure, onEvidence } from './wording.ts';

const DEFAULTS = { warn: 0.1, critical: 0.25 };
/** Printed shares are rounded, so they need not add up exactly. */
const SHARE_SLACK = 0.02;

interface State {
  distribution: Distribution;
  evidence: Evidence;
}

const perColumn = settings({
  edges: z
    .array(z.number())
    .min(1)
    .optional()
    .describe('Ascending. Buckets are (low, high]. Default: learned.'),
  shares: z
    .array(share)
    .optional()
    .describe('One per bucket: one more than there are edges. Default: learned.'),
  categories: z
    .record(z.string(), share)
    .optional()
    .describe('The share of each category. Default: learned.'),
  reference: z
    .enum(['rolling', 'frozen'])
    .optional()
    .describe('A frozen reference stops learning after `days`. Default rolling.'),
  days: z.int().min(1).max(90).optional().describe('How many days a learned reference spans. Default 7.'),
  showCategories: z
    .boolean()
    .optional()
    .describe(
      'Name learned categories in verdicts. They are row values. Default false: only their ranks show.',
    ),
  warn: z
    .number()
    .nonnegative()
    .optional()
    .describe(`WARN when the PSI exceeds this. Default ${DEFAULTS.warn}.`),
  critical: z
    .number()
    .nonnegative()
    .optional()
    .describe(`CRITICAL when the PSI exceeds this. Default ${DEFAULTS.critical}.`),
  ...scopeKeys,
}).refine(inOrder, OUT_OF_ORDER);

type Options = z.output<typeof perColumn>;

export const drift = checkKind({
  options: z
    .union([z.array(columnName), z.record(z.string(), perColumn.nullable())], {
      error: 'expected a list of columns, or a mapping of columns to references.',
    })
    .default([])
    .describe('Columns whose distribution is watched: a list (references are learned) or a mapping.'),
  create: (options, table) =>
    Array.isArray(options)
      ? options.map((column, at) => create(table, column, {}, ['drift', at]))
      : Object.entries(options).map(([column, given]) =>
          create(table, column, given ?? {}, ['drift', column]),
        ),
});

function create(table: TableSetup, column: string, given: Options, at: Path): Check<WindowValues, State> {
  const printed = printedBuckets(given, (message) => table.refuse(at, message));
  const span = { days: given.days ?? 7, freeze: given.reference === 'frozen' };
  const thresholds = thresholdsOf(given, DEFAULTS);
  return {
    name: 'drift',
    column,
    identity: JSON.stringify([table.timing, printed ?? span]),
    referenceDays: printed ? undefined : span.days,
    scope: given,
    limits: { ...thresholds, at, of: 'psi' },
    summary: columnValues(table.read(column, 'value', at)),
    createState: () => ({ distribution: createDistribution(), evidence: createEvidence() }),
    judge(state, values, window) {
      const count = values.numbers.length + values.labelled;
      if (count === 0) return unjudged(count, 'no values in this window');
      if (values.labels.size > MAX_CATEGORIES) {
        return unjudged(count, `over ${amount(MAX_CATEGORIES)} categories; watch a column with fewer`);
      }
      const { day } = localTime(table.zone, window.startMs);
      const buckets = printed ?? bucketsFor(state.distribution, span, day);
      const finding = buckets
        ? judgeValues(
            state.evidence,
            buckets,
            values,
            count,
            { thresholds, startMs: window.startMs },
            given.showCategories ?? false,
          )
        : unjudged(
            count,
            table.static ? 'a static table has no history, so print its reference' : 'no reference yet',
          );
      if (!printed && !fires(finding.outcome))
        acceptValues(state.distribution, span, day, window.index, values);
      return finding;
    },
  };
}

function judgeValues(
  evidence: Evidence,
  buckets: Buckets,
  values: WindowValues,
  count: number,
  terms: Pick<Question, 'thresholds' | 'startMs'>,
  showCategories: boolean,
): Finding {
  const { psi, sample, current } = compare(buckets, values);
  if (evidence.pool[0]?.sample.length !== sample.length) evidence.pool = [];
  const weighed = weigh(evidence, {
    sample,
    size: count,
    excess: psi,
    scale: bucketScale(buckets.rows ?? Infinity),
    ...terms,
    reference: buckets.rows === null ? 'printed' : 'learned',
  });
  const show = (value: number): string => `PSI ${figure(value)}`;
  return {
    count,
    value: psi,
    reference: 0,
    outcome: weighed.outcome,
    reason: `${show(psi)} on ${counted(count, 'value')}, limit ${terms.thresholds.warn}${onEvidence(weighed, show)}`,
    escalates: weighed.independent,
    bands: bandsAbove(0, terms.thresholds, weighed.range),
    buckets: chartOf(buckets, current, showCategories),
  };
}

function unjudged(count: number, reason: string): Finding {
  return { count, value: null, reference: null, outcome: 'unknown', reason };
}

function printedBuckets(given: Options, refuse: (message: string) => void): Buckets | undefined {
  if (!given.edges && !given.shares && !given.categories) return undefined;
  const { edges = [], shares = [] } = given;
  const categories = byShare(
    Object.entries(given.categories ?? {}).map(([label, each]) => [asRead(label), each]),
  );
  const total = [...shares, ...categories.map(([, each]) => each)].reduce((sum, each) => sum + each, 0);
  if (given.reference || given.days) {
    refuse('has both a printed reference and settings for a learned one. Remove one of the two.');
  } else if ((given.edges || given.shares) && (edges.length === 0 || shares.length !== edges.length + 1)) {
    refuse(
      `has ${counted(edges.length, 'edge')} and ${counted(shares.length, 'share')}. Give one more share than edges.`,
    );
  } else if (edges.some((edge, at) => at > 0 && edge <= edges[at - 1])) {
    refuse('has edges that do not ascend. Sort them and drop repeats.');
  } else if (Math.abs(total - 1) > SHARE_SLACK) {
    refuse(`has shares that add up to ${figure(total)}. They should add up to 1.`);
  }
  return { edges, shares, categories, rows: null };
}

/** Rows give "1.50" as the number 1.5, so that is the category that it stands for. */
function asRead(label: string): string {
  return /^-?(0|[1-9]\d*)\.\d+$/.test(label) ? String(Number(label)) : label;
}
