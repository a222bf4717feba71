/** Rows that are on time, against the median of the same slot on recent days or weeks. */
import { z } from 'zod';
import {
  createSeasonal,
  expect,
  record,
  type Seasonal,
  type Slot,
  searchRhythm,
} from '../baselines/seasonal.ts';
import {
  columnName,
  inOrder,
  OUT_OF_ORDER,
  settings,
  thresholdKeys,
  thresholdsOf,
} from '../contract/values.ts';
import {
  createEvidence,
  type Evidence,
  fires,
  type Question,
  type Thresholds,
  weigh,
} from '../evidence/evidence.ts';
import { countScale } from '../evidence/scales.ts';
import { NO_SUMMARY } from '../summaries/summary.ts';
import { countSum, type Total } from '../summaries/totals.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, MINUTE_MS } from '../time/zone.ts';
import { type Check, checkKind, type Finding, partlySeen, type TableSetup } from './check.ts';
import { amount, counted, onEvidence, percent } from './wording.ts';

const DEFAULTS = { warn: 0.15, critical: 0.35 };

interface State {
  seasonal: Seasonal;
  evidence: Evidence;
}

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
      }).refine(inOrder, OUT_OF_ORDER),
    ])
    .optional()
    .describe('Rows against the same slot of earlier days. False turns it off. Default: on.'),
  create(given, table) {
    if (given && table.static) table.refuse(['volume'], 'does not apply to a static table. Remove it.');
    if (given === false || table.static) return [];
    const { count: column, expected } = given ?? {};
    const thresholds = thresholdsOf(given ?? {}, DEFAULTS);
    const check: Check<Total | null, State> = {
      name: 'volume',
      family: 'arrival',
      identity: JSON.stringify([table.timing, column, expected]),
      summary: column === undefined ? NO_SUMMARY : countSum(table.read(column, 'value', ['volume', 'count'])),
      createState: () => ({ seasonal: createSeasonal(), evidence: createEvidence() }),
      judge(state, summary, window) {
        const count = summary?.total ?? window.counts.rows;
        const text = column === undefined ? counted(count, 'row') : `${column} sums to ${amount(count)}`;
        if (window.partial) return { ...partlySeen(window.counts), count, value: count };
        if (window.scheduled && window.counts.rows === 0) return unjudged(count, 'no load to count');
        const slot = slotOf(table, window.startMs, expected, thresholds);
        searchRhythm(state.seasonal, slot, count);
        const finding = compare(state, slot, count, text, { thresholds, startMs: window.startMs });
        record(state.seasonal, slot, count, !fires(finding.outcome));
        return finding;
      },
    };
    return [check];
  },
});

function slotOf(table: TableSetup, startMs: number, seeds: number[] | undefined, { warn }: Thresholds): Slot {
  const { day, weekday, timeOfDayMs } = localTime(table.zone, startMs);
  // Windows under a minute share slots, which bounds the state.
  const ofDay = Math.floor(timeOfDayMs / Math.max(table.grid.sizeMs, MINUTE_MS));
  return {
    day,
    ofDay,
    weekday: table.grid.sizeMs <= DAY_MS ? weekday : undefined,
    seed: seeds?.[Math.floor((timeOfDayMs * seeds.length) / DAY_MS)],
    tolerance: warn,
  };
}

function compare(
  state: State,
  slot: Slot,
  count: number,
  text: string,
  terms: Pick<Question, 'thresholds' | 'startMs'>,
): Finding {
  const usual = expect(state.seasonal, slot);
  if (!usual) return unjudged(count, `${text}; no history for this time of day yet`);
  const figures = { count, value: count, reference: usual.count };
  if (count === 0 && usual.pooled === 0) {
    // An empty night is no sign that a feed that had stopped is back.
    const outcome = usual.basis === 'immature' || state.evidence.episode ? 'unknown' : 'ok';
    return { ...figures, outcome, reason: 'no rows, as usual at this time' };
  }
  const excess = countScale.excess([count, usual.count]);
  const weighed = weigh(state.evidence, {
    sample: [count, usual.pooled],
    excess,
    scale: countScale,
    ...terms,
    reference: usual.basis,
  });
  const against = `usual ${amount(usual.count)}${usual.weekly ? ' on this weekday' : ''}`;
  return {
    ...figures,
    outcome: weighed.outcome,
    reason: `${text}, ${against} (${signed(excess)}, limit ${percent(terms.thresholds.warn)})${onEvidence(weighed, signed)}`,
    escalates: weighed.independent,
  };
}

function unjudged(count: number, reason: string): Finding {
  return { count, value: count, reference: null, outcome: 'unknown', reason };
}

function signed(change: number): string {
  return `${change < 0 ? '' : '+'}${percent(change)}`;
}
