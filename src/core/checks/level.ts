/** One number a window against its seasonal baseline: what volume and aggregates share. */
import { excuseWeekend, type FirstWeekend } from '../baselines/first-weekend.ts';
import { type Change, followChange, takeAsNorm } from '../baselines/new-level.ts';
import {
  createSeasonal,
  type Expectation,
  expect,
  MATURE_VALUES,
  record,
  type Seasonal,
  searchRhythm,
} from '../baselines/seasonal.ts';
import { historyOf, MONTH_ENDS, type Slot } from '../baselines/slots.ts';
import {
  aside,
  createEvidence,
  type Evidence,
  fires,
  forgetChange,
  type Thresholds,
  weigh,
} from '../evidence/evidence.ts';
import { amountScale, countScale } from '../evidence/scales.ts';
import { specialDay } from '../time/calendar.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time/zone.ts';
import { bandsAround } from './bands.ts';
import type { Finding, TableSetup } from './check.ts';
import { excused, firstOfItsKind, warmingUp } from './warmup.ts';
import { amount, figure, onEvidence, percent } from './wording.ts';

export interface LevelState {
  seasonal: Seasonal;
  evidence: Evidence;
  weekend: FirstWeekend | null;
  change: Change | null;
  /** How far past their slots' starts the windows begin. */
  phaseMs: number;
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
  return { seasonal: createSeasonal(), evidence: createEvidence(), weekend: null, change: null, phaseMs: 0 };
}

export function judgeLevel(state: LevelState, rule: LevelRule, measured: Measured): Finding {
  const { value } = measured;
  const slot = slotOf(rule, measured.startMs);
  followClock(state, rule, measured.startMs);
  state.weekend ??= { firstDay: slot.day, differs: false };
  searchRhythm(state.seasonal, slot, value);
  const usual = expect(state.seasonal, slot, value);
  const excuse = usual && excuseFor(state, slot, value, usual);
  let finding = compare(excuse ? aside(state.evidence) : state.evidence, rule, slot, usual, measured);
  if (excuse) finding = excused(finding, excuse);

  const fired = fires(finding.outcome);
  record(state.seasonal, slot, value, !fired);
  if (!state.evidence.episode) state.change = null;
  else if (usual && !excuse) state.change = followChange(state.change, slot, value, usual.pooled);
  if (fired && slot.inWeek && usual?.basis === 'learned' && excuseWeekend(state.weekend, slot))
    return firstOfItsKind(finding, 'weekend', slot.day - state.weekend.firstDay);
  return finding;
}

/** Takes the level that has been firing as the norm. */
export function acceptLevel(state: LevelState, { thresholds, kind }: LevelRule): boolean {
  const moved = takeAsNorm(state.seasonal, state.change, {
    tolerance: thresholds.warn,
    counts: kind === 'count',
  });
  state.change = null;
  if (moved) forgetChange(state.evidence);
  return moved;
}

function slotOf({ table, seeds, thresholds, kind }: LevelRule, startMs: number): Slot {
  const { day, weekday, timeOfDayMs } = localTime(table.zone, startMs);
  const inWeek = table.grid.sizeMs <= DAY_MS;
  return {
    day,
    weekday,
    timeOfDayMs,
    // Windows under a minute share slots, which bounds the state.
    ofDay: Math.floor(timeOfDayMs / Math.max(table.grid.sizeMs, MINUTE_MS)),
    inWeek,
    special: inWeek ? specialDay(table.calendar, day) : undefined,
    seed: seeds?.[Math.floor((timeOfDayMs * seeds.length) / DAY_MS)],
    tolerance: thresholds.warn,
    counts: kind === 'count',
  };
}

/** Windows of several hours align to the epoch, so after a clock change they cover other hours of the local day. */
function followClock(state: LevelState, { table: { grid, zone } }: LevelRule, startMs: number): void {
  if (grid.sizeMs <= HOUR_MS || grid.sizeMs >= DAY_MS) return;
  const phaseMs = (zone.toWall(startMs) - startMs + grid.sizeMs * 24) % grid.sizeMs;
  if (phaseMs === state.phaseMs) return;
  state.seasonal.slots = [];
  Object.assign(state, { phaseMs, weekend: null, change: null });
}

/** A month end may be busier than usual until two of them have shown by how much. */
function excuseFor(
  { seasonal }: LevelState,
  slot: Slot,
  value: number,
  usual: Expectation,
): string | undefined {
  if (slot.special !== 'month end') return slot.special;
  const [, known] = historyOf(seasonal.slots, slot.ofDay, MONTH_ENDS);
  return known.length < 2 && value > usual.value ? slot.special : undefined;
}

function compare(
  evidence: Evidence,
  { thresholds, table, kind }: LevelRule,
  slot: Slot,
  usual: Expectation | undefined,
  { value, count, startMs, text }: Measured,
): Finding {
  const unit = slot.inWeek && table.grid.sizeMs >= MINUTE_MS ? 'days' : 'windows';
  const young = (finding: Finding): Finding => warmingUp(finding, usual?.values ?? 0, MATURE_VALUES, unit);
  if (!usual) {
    const reason = `${text}; no history for this time of day yet`;
    return young({ count, value, reference: null, outcome: 'unknown', reason });
  }
  const reference = usual.value;
  if (slot.counts && value === 0 && usual.pooled === 0) {
    // An empty night is no sign that a feed that had stopped is back.
    const outcome = usual.basis === 'immature' || evidence.episode ? 'unknown' : 'ok';
    const finding: Finding = { count, value, reference, outcome, reason: 'no rows, as usual at this time' };
    return usual.basis === 'immature' ? young(finding) : finding;
  }
  const scale = slot.counts ? countScale : amountScale;
  const excess = scale.excess([value, reference]);
  const weighed = weigh(evidence, {
    startMs,
    sample: [value, usual.pooled],
    size: kind === 'mean' ? count : Math.abs(usual.pooled),
    excess,
    scale,
    thresholds,
    reference: usual.basis,
    again: usual.again,
  });
  const against = `usual ${Math.abs(reference) < 10 && !slot.counts ? figure(reference) : amount(reference)}${usual.when}`;
  const finding: Finding = {
    count,
    value,
    reference,
    outcome: weighed.outcome,
    reason: `${text}, ${against} (${signed(excess)}, limit ${percent(thresholds.warn)})${onEvidence(weighed, signed)}`,
    escalates: weighed.independent,
    bands: bandsAround(reference, thresholds, weighed.range, slot.counts),
  };
  return weighed.basis === 'warming up' ? young(finding) : finding;
}

function signed(change: number): string {
  return `${change < 0 ? '' : '+'}${percent(change)}`;
}
