/** The population stability index of a column against a printed, frozen or rolling reference. */
import { z } from 'zod';
import { type Buckets, byShare } from '../baselines/buckets.ts';
import { columnName, inOrder, OUT_OF_ORDER, settings, share, thresholdsOf } from '../contract/values.ts';
import { scopeKeys } from '../segments/scope.ts';
import { columnValues, type WindowValues } from '../summaries/values.ts';
import { type Check, checkKind, type Path, type TableSetup } from './check.ts';
import { acceptDrift, createDriftState, type DriftRule, type DriftState, judgeDrift } from './drift-judge.ts';
import { counted, figure } from './wording.ts';

const DEFAULTS = { warn: 0.1, critical: 0.25 };
/** Printed shares are rounded, so they need not add up exactly. */
const SHARE_SLACK = 0.02;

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

function create(
  table: TableSetup,
  column: string,
  given: Options,
  at: Path,
): Check<WindowValues, DriftState> {
  const printed = printedBuckets(given, (message) => table.refuse(at, message));
  const span = { days: given.days ?? 7, freeze: given.reference === 'frozen' };
  const thresholds = thresholdsOf(given, DEFAULTS);
  const rule: DriftRule = { table, printed, span, thresholds, showCategories: given.showCategories ?? false };
  return {
    name: 'drift',
    column,
    identity: JSON.stringify([table.timing, printed ?? span]),
    referenceDays: printed ? undefined : span.days,
    scope: given,
    limits: { ...thresholds, at, of: 'psi' },
    summary: columnValues(table.read(column, 'value', at)),
    createState: createDriftState,
    judge: (state, values, window) => judgeDrift(state, rule, values, window),
    accept: printed ? undefined : (state) => acceptDrift(state, rule),
  };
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
