/** Rows that are on time, against the median of the same slot on recent days or weeks. */
import { z } from 'zod';
import {
  columnName,
  inOrder,
  OUT_OF_ORDER,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import { scopeKeys } from '../segments/scope.ts';
import { NO_SUMMARY } from '../summaries/summary.ts';
import { countSum, type Total } from '../summaries/totals.ts';
import { type Check, checkKind, partlySeen } from './check.ts';
import { acceptLevel, createLevelState, judgeLevel, type LevelRule, type LevelState } from './level.ts';
import { amount, counted } from './wording.ts';

const DEFAULTS = { warn: 0.15, critical: 0.35 };

const rowCount = z.number().nonnegative();

export const volume = checkKind({
  options: z
    .union([
      z.literal(false),
      settings({
        expected: z
          .union([rowCount.transform((rows) => [rows]), z.array(rowCount).min(1)], {
            error: 'expected a number of rows, or a list of them.',
          })
          .optional()
          .describe(
            'Rows per window until history takes over. A list is spread evenly over the day. Default: none.',
          ),
        count: columnName.optional().describe('Sum this column instead of counting rows. Default: none.'),
        ...thresholdKeys('the change from the usual count', DEFAULTS),
        ...scopeKeys,
      }).refine(inOrder, OUT_OF_ORDER),
    ])
    .optional()
    .describe('Rows against the same slot of earlier days. False turns it off. Default: on.'),
  create(given, table) {
    if (given && table.static) table.refuse(['volume'], 'does not apply to a static table. Remove it.');
    if (given === false || table.static) return [];
    const { count: column, expected } = given ?? {};
    const rule: LevelRule = {
      table,
      thresholds: thresholdsOf(given ?? {}, DEFAULTS),
      kind: 'count',
      seeds: expected,
    };
    const check: Check<Total | null, LevelState> = {
      name: 'volume',
      family: 'arrival',
      identity: JSON.stringify([table.timing, column, expected]),
      scope: given,
      limits: { ...rule.thresholds, at: ['volume'], of: 'change' },
      summary: column === undefined ? NO_SUMMARY : countSum(table.read(column, 'value', ['volume', 'count'])),
      createState: createLevelState,
      accept: (state) => acceptLevel(state, rule),
      judge(state, summary, window) {
        const count = summary?.total ?? window.counts.rows;
        const text = column === undefined ? counted(count, 'row') : `${column} sums to ${amount(count)}`;
        if (window.partial) return { ...partlySeen(window.counts), count, value: count };
        if (window.scheduled && window.counts.rows === 0)
          return { count, value: count, reference: null, outcome: 'unknown', reason: 'no load to count' };
        return judgeLevel(state, rule, { value: count, count, startMs: window.startMs, text });
      },
    };
    return [check];
  },
});
