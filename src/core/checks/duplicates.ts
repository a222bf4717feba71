/** Surplus rows: those whose key is already in this window or a recent one. A key with a null part is skipped. */
import { z } from 'zod';
import {
  duration,
  inOrder,
  OUT_OF_ORDER,
  rateOrLearn,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import { defaultHorizons } from '../keys/key-history.ts';
import { scopeKeys } from '../segments/scope.ts';
import { type WindowKeys, windowKeys } from '../summaries/keys.ts';
import { type Check, checkKind } from './check.ts';
import { createRateState, judgeRate, type RateRule, type RateState, rateAcceptor, unjudged } from './rate.ts';
import { warmingUp } from './warmup.ts';
import { counted } from './wording.ts';

const DEFAULTS = { warn: 0.001, critical: 0.01 };

interface State extends RateState {
  /** The start of the first window whose keys were kept. */
  sinceMs: number | null;
}

export const duplicates = checkKind({
  options: z
    .union([
      z.literal(false),
      settings({
        within: duration
          .optional()
          .describe('How far back a key counts as seen. Default 24h, or 0 for daily windows.'),
        reloadWithin: duration
          .optional()
          .describe("How long late rows are compared with their own window's keys. Default 2d."),
        baseline: rateOrLearn
          .optional()
          .describe('The usual rate, which the limits are added to. Default 0.'),
        ...thresholdKeys('the rise in the share of surplus rows', DEFAULTS),
        ...scopeKeys,
      }).refine(inOrder, OUT_OF_ORDER),
    ])
    .optional()
    .describe('Repeats of the key. False turns it off. Default: on, if the table has a key.'),
  create(given, table) {
    if (given && !table.key) table.refuse(['duplicates'], 'needs a key. Add "key: [column]" to the table.');
    if (given === false || !table.key) return [];
    const usual = defaultHorizons(table.grid);
    const { baseline = 0, within = usual.withinMs, reloadWithin = usual.reloadWithinMs } = given ?? {};
    const thresholds = thresholdsOf(given ?? {}, DEFAULTS);
    const rule: RateRule = { baseline, thresholds, table, predicate: 'duplicates' };
    table.trackKeys({ withinMs: within, reloadWithinMs: reloadWithin });
    const check: Check<WindowKeys, State> = {
      name: 'duplicates',
      column: table.key.join(','),
      identity: `${table.timing} ${baseline} ${within}`,
      scope: given,
      limits: { ...thresholds, at: ['duplicates'], of: 'rate' },
      summary: windowKeys(table.key.map((column, at) => table.read(column, 'key', ['key', at]))),
      accept: rateAcceptor(rule),
      createState: () => ({ ...createRateState(), sinceMs: null }),
      judge(state, summary, window) {
        const { rows, surplus, keys, rowsInvolved } = window.keys.admit(window.index, summary, within);
        state.sinceMs ??= window.startMs;
        // Repeats are scarce until the horizon has filled, and a rate learned then would be too low.
        const filling = baseline === 'learn' && window.startMs - state.sinceMs < within;
        const finding = filling
          ? warmingUp(
              unjudged(state, rule, surplus, rows, 'still collecting keys to learn the usual rate from'),
              (window.startMs - state.sinceMs) / table.grid.sizeMs,
              Math.ceil(within / table.grid.sizeMs),
              'windows',
            )
          : judgeRate(state, rule, surplus, rows, window.startMs);
        if (surplus === 0) return finding;
        const spread = `${counted(surplus, 'surplus row')} on ${counted(keys, 'key')}, ${counted(rowsInvolved, 'row')} involved`;
        return { ...finding, reason: `${finding.reason}; ${spread}`, detail: { keys, rowsInvolved } };
      },
    };
    return [check];
  },
});
