/** The usual value for a slot of the day or, once history shows a weekly rhythm, of the week. */
import { isWeekend } from '../time/calendar.ts';
import { median } from './recent.ts';
import { createRhythm, type Rhythm, vote } from './rhythm.ts';
import {
  ALL_DAYS,
  addToHistory,
  alike,
  DAYS,
  historyOf,
  isNearer,
  MONTH_ENDS,
  periodOf,
  type Slot,
  type Slots,
  seenIn,
} from './slots.ts';
import { advanceTrend, createTrend, growthOver, isYoung, noteGrowth, type Trend } from './trend.ts';

/** Values that a slot needs, unless its first two agree. */
export const MATURE_VALUES = 3;
/** Under this, a median of counts lies well below their mean: half a row a window has a median of 0. */
const SPARSE_COUNT = 3;
/** Growth under this share of the tolerance leaves the median as it is. */
const SLIGHT_GROWTH = 1 / 3;
/** A slot that fires on more weekdays than this is broken, and has no weekly habit. */
const HABIT_WEEKDAYS = 2;
const WEEKDAYS = [0, 1, 2, 3, 4, 5, 6];

export interface Seasonal {
  slots: Slots;
  trend: Trend;
  rhythm: Rhythm;
  /** What accepted changes have made of the contract's counts. */
  seedFactor: number;
}

export interface Expectation {
  readonly value: number;
  /** What the window adds to a pool's expected rows. Medians of sparse counts would add up to too few. */
  readonly pooled: number;
  readonly basis: 'printed' | 'learned' | 'immature';
  /** Completes "usual 200". */
  readonly when: string;
  /** How many values it rests on. */
  readonly values: number;
  /** The slot fired the last time too. */
  readonly again: boolean;
}

export function createSeasonal(): Seasonal {
  return { slots: [], trend: createTrend(), rhythm: createRhythm(), seedFactor: 1 };
}

/** Call before `expect`, so that the first quiet weekend after a known one is already understood. */
export function searchRhythm(state: Seasonal, slot: Slot, value: number): void {
  if (!slot.inWeek) return;
  advanceTrend(state.trend, slot.day);

  const weeks = seenIn(historyOf(state.slots, slot.ofDay, slot.weekday), slot.weekday);
  // One week is not enough to overrule a printed count.
  if (slot.special || weeks.length < (slot.seed === undefined ? 1 : 2)) return;
  const daily = median(carried(state, slot, ALL_DAYS, true));
  vote(state.rhythm, slot, value, daily, median(carried(state, slot, slot.weekday, true)));
}

/** `value` only chooses between references that history offers. It is no part of any. */
export function expect(state: Seasonal, slot: Slot, value: number): Expectation | undefined {
  const usual = usualFor(state, slot);
  if (!usual || !slot.inWeek || alike(value, usual.value, slot)) return usual;
  for (const [values, when] of alternatives(state, slot, value)) {
    if (values.length === 0) continue;
    const other = usualOf(values, slot, usual.basis, when, usual.again);
    if (!alike(other.value, usual.value, slot) && isNearer(value, other.value, usual.value)) return other;
  }
  return usual;
}

function usualFor(state: Seasonal, slot: Slot): Expectation | undefined {
  const { slots } = state;
  const [, weeks, refusedWeeks] = historyOf(slots, slot.ofDay, slot.weekday);
  const [, , refused] = historyOf(slots, slot.ofDay, ALL_DAYS);
  const again = refused.length > 0 || refusedWeeks.length > 0;
  if (state.rhythm.weekly && weeks.length > 0) {
    return usualOf(carried(state, slot, slot.weekday), slot, 'learned', ' on this weekday', again);
  }
  const days = carried(state, slot, ALL_DAYS);
  if (slot.seed !== undefined) {
    const seeds = new Array<number>(DAYS - days.length).fill(slot.seed * state.seedFactor);
    return usualOf([...days, ...seeds], slot, 'printed', '', again);
  }
  if (days.length === 0) return undefined;
  // Two days that agree say nothing of a weekday if they were a weekend.
  const settled =
    days.length >= MATURE_VALUES ||
    (days.length === 2 && alike(days[0], days[1], slot) && !isWeekendOnly(state, slot));
  return usualOf(days, slot, settled ? 'learned' : 'immature', '', again);
}

/** Where the usual reference does not fit, these may. */
function* alternatives(state: Seasonal, slot: Slot, value: number): Generator<[readonly number[], string]> {
  const history = (days: number) => historyOf(state.slots, slot.ofDay, days);
  if (isYoung(state.trend)) {
    const weekly = state.rhythm.weekly && history(slot.weekday)[1].length > 0;
    yield [history(weekly ? slot.weekday : ALL_DAYS)[1], weekly ? ' on this weekday' : ''];
  }
  if (slot.special === 'month end') yield [carried(state, slot, MONTH_ENDS), ' at a month end'];
  const [, weeks] = history(slot.weekday);
  if (WEEKDAYS.filter((weekday) => history(weekday)[2].length > 0).length <= HABIT_WEEKDAYS) {
    // The same thing at the same time of the week, for the third time running, is a habit.
    const seen = carried(state, slot, slot.weekday, true).slice(-2);
    const first = weeks.length === 0 && slot.seed === undefined;
    if (first || (seen.length === 2 && seen.every((each) => alike(value, each, slot))))
      yield [seen, ' on this weekday'];
  }
  if (weeks.length >= MATURE_VALUES || slot.seed !== undefined) return;
  // A weekday with so short a history may have met a holiday.
  if (state.rhythm.weekly)
    for (const each of carried(state, slot, slot.weekday)) yield [[each], ' on this weekday'];
  const kin = WEEKDAYS.filter((weekday) => isWeekend(weekday) === isWeekend(slot.weekday));
  yield [kin.flatMap((weekday) => history(weekday)[1].slice(-1)), ' on days like this'];
}

function isWeekendOnly({ slots }: Seasonal, slot: Slot): boolean {
  const known = (weekday: number): boolean => historyOf(slots, slot.ofDay, weekday)[1].length > 0;
  return (
    slot.inWeek &&
    !isWeekend(slot.weekday) &&
    WEEKDAYS.every((weekday) => isWeekend(weekday) || !known(weekday))
  );
}

/** A history's accepted values, or all that were seen, at today's level. */
function carried({ slots, trend }: Seasonal, slot: Slot, days: number, seen = false): readonly number[] {
  const history = historyOf(slots, slot.ofDay, days);
  const values = seen ? seenIn(history, days) : history[1];
  if (trend.slopes.length === 0) return values;
  const period = periodOf(days);
  const newest = seen && history[2].length > 0 ? period : slot.day - history[0];
  const growthAt = (at: number): number => growthOver(trend, newest + period * (values.length - 1 - at));
  if (Math.abs(growthAt(values.length >> 1) - 1) < SLIGHT_GROWTH * slot.tolerance) return values;
  return values.map((value, at) => value * growthAt(at));
}

function usualOf(
  values: readonly number[],
  slot: Slot,
  basis: Expectation['basis'],
  when: string,
  again: boolean,
): Expectation {
  const value = median(values);
  // Capped, so that one burst does not make a quiet slot look busy.
  const pooled =
    !slot.counts || value >= SPARSE_COUNT
      ? value
      : values.reduce((sum, each) => sum + Math.min(each, value + SPARSE_COUNT), 0) / values.length;
  return { value, pooled, values: values.length, basis, when, again };
}

export function record({ slots, trend }: Seasonal, slot: Slot, value: number, accept: boolean): void {
  if (slot.special === 'month end') addToHistory(slots, slot, MONTH_ENDS, value, accept);
  if (slot.special) return;
  if (slot.inWeek) {
    const week = historyOf(slots, slot.ofDay, slot.weekday);
    const [day, accepted] = week[1].length > 0 ? week : historyOf(slots, slot.ofDay, ALL_DAYS);
    const pairs = accept && accepted.length > 0 && day < slot.day;
    noteGrowth(
      trend,
      value,
      pairs ? { value: accepted[accepted.length - 1], days: slot.day - day } : undefined,
    );
    addToHistory(slots, slot, slot.weekday, value, accept);
  }
  addToHistory(slots, slot, ALL_DAYS, value, accept);
}
