/** Rows with a non-null reference and no parent whose event time is before the window's end plus grace. */
import { z } from 'zod';
import {
  columnList,
  inOrder,
  OUT_OF_ORDER,
  rateOrLearn,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import { fires, outcomeOf } from '../evidence/evidence.ts';
import type { KeyList } from '../keys/key-list.ts';
import { scopeKeys } from '../segments/scope.ts';
import { keyList } from '../summaries/keys.ts';
import { type Check, checkKind } from './check.ts';
import { createRateState, judgeRate, type RateRule, type RateState, rateAcceptor, unjudged } from './rate.ts';

const DEFAULTS = { warn: 0.002, critical: 0.02 };

export const orphans = checkKind({
  options: z
    .array(
      settings({
        columns: columnList.describe('The columns that refer to the parent.'),
        to: z.string().describe('The parent table. The columns are matched with its key, in order.'),
        baseline: rateOrLearn.default(0).describe('The usual rate, which the limits are added to.'),
        ...thresholdKeys('the rise in the share of orphans', DEFAULTS),
        ...scopeKeys,
      }).refine(inOrder, OUT_OF_ORDER),
    )
    .default([])
    .describe('References to other tables, each watched for orphans.'),
  create: (references, table) =>
    references.map((given, at): Check<KeyList, RateState> => {
      const { columns, to, baseline } = given;
      const thresholds = thresholdsOf(given, DEFAULTS);
      const rule: RateRule = { baseline, thresholds, table, predicate: `not in ${to}` };
      table.needParent(to, columns.length, ['references', at, 'to']);
      return {
        name: 'orphans',
        column: columns.join(','),
        variant: to,
        identity: `${table.timing} ${baseline}`,
        scope: given,
        limits: { ...thresholds, at: ['references', at], of: 'rate' },
        summary: keyList(
          columns.map((column, part) => table.read(column, 'key', ['references', at, 'columns', part])),
        ),
        accept: rateAcceptor(rule),
        createState: createRateState,
        judge(state, keys, window) {
          const parent = window.parents.get(to);
          const rows = keys.length;
          const count = parent?.countMissing(window.index, keys.view()) ?? rows;
          if (!parent || parent.empty)
            return unjudged(state, rule, count, rows, `no reference: ${to} has no keys`);
          // A learned rate already allows for parents that were never seen. A printed one does not.
          const blind =
            baseline !== 'learn' && fires(outcomeOf(Math.max(0, count / rows - baseline), thresholds));
          if (parent.lacks && blind)
            return unjudged(state, rule, count, rows, `lacks a reference: ${parent.lacks}`);
          return judgeRate(state, rule, count, rows, window.startMs);
        },
      };
    }),
});
