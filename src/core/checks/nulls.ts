/** The share of rows in which a column is null, absent, NaN or an empty CSV cell. A fall never fires. */
import { z } from 'zod';
import {
  columnName,
  inOrder,
  OUT_OF_ORDER,
  rateOrLearn,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import { scopeKeys } from '../segments/scope.ts';
import { nullCount, type Total } from '../summaries/totals.ts';
import { type Check, checkKind, decodedRows, type Path, type TableSetup } from './check.ts';
import { createRateState, judgeRate, type RateRule, type RateState, rateAcceptor } from './rate.ts';

const DEFAULTS = { warn: 0.05, critical: 0.15 };

const longForm = settings({
  baseline: rateOrLearn.default('learn').describe('The usual rate, which the limits are added to.'),
  ...thresholdKeys('the rise in the null rate', DEFAULTS),
  ...scopeKeys,
}).refine(inOrder, OUT_OF_ORDER);
const perColumn = z.union([rateOrLearn.transform((baseline) => ({ baseline })), longForm], {
  error: 'expected a rate such as 4%, or learn.',
});

export const nulls = checkKind({
  options: z
    .union([z.array(columnName), z.record(z.string(), perColumn)], {
      error: 'expected a list of columns, or a mapping of columns to rates.',
    })
    .default([])
    .describe(
      'Columns whose null rate is watched: a list (rates are learned) or a mapping to printed rates.',
    ),
  create: (options, table) =>
    Array.isArray(options)
      ? options.map((column, at) => create(table, column, { baseline: 'learn' }, ['nulls', at]))
      : Object.entries(options).map(([column, given]) => create(table, column, given, ['nulls', column])),
});

function create(
  table: TableSetup,
  column: string,
  given: z.output<typeof longForm>,
  at: Path,
): Check<Total, RateState> {
  const { baseline } = given;
  const rule: RateRule = {
    baseline,
    thresholds: thresholdsOf(given, DEFAULTS),
    table,
    predicate: 'null',
  };
  return {
    name: 'nulls',
    column,
    identity: `${table.timing} ${baseline}`,
    scope: given,
    limits: { ...rule.thresholds, at, of: 'rate' },
    summary: nullCount(table.read(column, 'presence', at)),
    accept: rateAcceptor(rule),
    createState: createRateState,
    judge: (state, { total }, window) =>
      judgeRate(state, rule, total, decodedRows(window.counts), window.startMs),
  };
}
