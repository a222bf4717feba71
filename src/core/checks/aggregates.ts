/** A column's sum or mean, against its learned baseline or a printed number. */
import { z } from 'zod';
import {
  columnName,
  inOrder,
  OUT_OF_ORDER,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import { lookUpPrinted, printedNumber } from '../segments/printed.ts';
import { scopeKeys } from '../segments/scope.ts';
import { type ExactSum, exactSum, totalOf } from '../summaries/exact-sum.ts';
import { type Check, checkKind, type Path, partlySeen, type TableSetup } from './check.ts';
import { acceptLevel, createLevelState, judgeLevel, type LevelRule, type LevelState } from './level.ts';
import { withinTolerance, withoutReference } from './tolerance.ts';
import { amount, figure } from './wording.ts';

const DEFAULTS = { warn: 0.15, critical: 0.35 };

const aggregate = settings({
  sum: columnName.optional().describe('The column to add up. Default: none.'),
  mean: columnName.optional().describe('The column to average. Default: none.'),
  expected: printedNumber(z.number())
    .optional()
    .describe("What it should be, or with `by` each segment's. The check is then exact. Default: learned."),
  ...thresholdKeys('the change from the reference', DEFAULTS),
  ...scopeKeys,
})
  .refine(({ sum, mean }) => (sum === undefined) !== (mean === undefined), {
    error: 'needs one of "sum: column" and "mean: column".',
  })
  .refine(inOrder, OUT_OF_ORDER);

export const aggregates = checkKind({
  options: z.array(aggregate).default([]).describe('Sums and means, each against its baseline.'),
  create: (options, table) => options.map((given, at) => create(table, given, ['aggregates', at])),
});

function create(table: TableSetup, given: z.output<typeof aggregate>, at: Path): Check<ExactSum, LevelState> {
  const kind = given.sum === undefined ? 'mean' : 'sum';
  const column = given[kind] ?? '';
  const thresholds = thresholdsOf(given, DEFAULTS);
  const rule: LevelRule = { table, thresholds, kind };
  const printed =
    given.expected === undefined
      ? undefined
      : lookUpPrinted(given.expected, given, table, [...at, 'expected']);
  return {
    name: kind,
    column,
    family: 'aggregates',
    identity: `${table.timing} ${printed ? 'printed' : 'learned'}`,
    exact: printed !== undefined,
    scope: given,
    limits: { ...thresholds, at, of: 'change' },
    summary: exactSum(table.read(column, 'value', [...at, kind])),
    createState: createLevelState,
    accept: printed ? undefined : (state) => acceptLevel(state, rule),
    judge(state, sum, { counts, partial, segment, startMs }) {
      const { count } = sum;
      if (count === 0) return withoutReference(count, null, 'no values in this window');
      if (partial && kind === 'sum') return partlySeen(counts);
      const value = totalOf(sum) / (kind === 'mean' ? count : 1);
      const text = `${kind} ${shown(value)}`;
      if (!printed && !table.static) return judgeLevel(state, rule, { value, count, startMs, text });
      const reference = printed?.of(segment);
      if (reference === undefined) {
        const why = printed ? 'none is printed for it' : 'a static table has no history, so print "expected"';
        return withoutReference(count, value, `${text}; ${why}`);
      }
      return withinTolerance(
        { count, value, reference, text, against: `expected ${shown(reference)}` },
        thresholds,
      );
    },
  };
}

function shown(value: number): string {
  return Math.abs(value) < 100 ? figure(value) : amount(value);
}
