/** One number a window against its seasonal baseline: what volume and aggregates share. */
import {
  createSeasonal,
  expect,
  record,
  type Seasonal,
  type Slot,
  searchRhythm,
} from '../baselines/seasonal.ts';
import { createEvidence, type Evidence, fires, type Thresholds, weigh } from '../evidence/evidence.ts';
import { amountScale, countScale } from '../evidence/scales.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, MINUTE_MS } from '../time/zone.ts';
import { bandsAround } from './bands.ts';
import type { Finding, TableSetup } from './check.ts';
import { amount, onEvidence, percent } from './wording.ts';

export interface LevelState {
  seasonal: Seasonal;
  evidence: Evidence;
}

export interface LevelRule {
  readonly table: TableSetup;
  /** Relative changes, in either direction. */
  readonly thresholds: Thresholds;
  /** Counts have sampling noise, so thin ones pool. Sums and means may be negative, and are in any unit. */
  readonly kind: 'count' | 'sum' | 'mean';
  /** Stand in for missing history, spread evenly over the day. */
  readonly seeds?: readonly number[];
}

export interface Measured {
  readonly value: number;
  /** What the finding reports as `count`. For a mean, the rows behind it. */
  readonly count: number;
  readonly startMs: number;
  /** Starts the reason: "160 rows". */
  readonly text: string;
}

export function createLevelState(): LevelState {
  return { seasonal: createSeasonal(), evidence: createEvidence() };
}

export function judgeLevel(state: LevelState, rule: LevelRule, measured: Measured): Finding {
  const slot = slotOf(rule, measured.startMs);
  searchRhythm(state.seasonal, slot, measured.value);
  const finding = compare(state, rule, slot, measured);
  record(state.seasonal, slot, measured.value, !fires(finding.outcome));
  return finding;
}

function slotOf({ table, seeds, thresholds, kind }: LevelRule, startMs: number): Slot {
  const { day, weekday, timeOfDayMs } = localTime(table.zone, startMs);
  // Windows under a minute share slots, which bounds the state.
  const ofDay = Math.floor(timeOfDayMs / Math.max(table.grid.sizeMs, MINUTE_MS));
  return {
    day,
    ofDay,
    weekday: table.grid.sizeMs <= DAY_MS ? weekday : undefined,
    seed: seeds?.[Math.floor((timeOfDayMs * seeds.length) / DAY_MS)],
    tolerance: thresholds.warn,
    counts: kind === 'count',
  };
}

function compare(state: LevelState, { thresholds }: LevelRule, slot: Slot, measured: Measured): Finding {
  const { value, count, startMs, text } = measured;
  const usual = expect(state.seasonal, slot);
  if (!usual) {
    const reason = `${text}; no history for this time of day yet`;
    return { count, value, reference: null, outcome: 'unknown', reason };
  }
  const reference = usual.count;
  if (slot.counts && value === 0 && usual.pooled === 0) {
    // An empty night is no sign that a feed that had stopped is back.
    const outcome = usual.basis === 'immature' || state.evidence.episode ? 'unknown' : 'ok';
    return { count, value, reference, outcome, reason: 'no rows, as usual at this time' };
  }
  const scale = slot.counts ? countScale : amountScale;
  const excess = scale.excess([value, reference]);
  const sample = [value, usual.pooled];
  const weighed = weigh(state.evidence, {
    sample,
    excess,
    scale,
    thresholds,
    startMs,
    reference: usual.basis,
  });
  const against = `usual ${amount(reference)}${usual.weekly ? ' on this weekday' : ''}`;
  return {
    count,
    value,
    reference,
    outcome: weighed.outcome,
    reason: `${text}, ${against} (${signed(excess)}, limit ${percent(thresholds.warn)})${onEvidence(weighed, signed)}`,
    escalates: weighed.independent,
    bands: bandsAround(reference, thresholds, weighed.range, slot.counts),
  };
}

function signed(change: number): string {
  return `${change < 0 ? '' : '+'}${percent(change)}`;
}
