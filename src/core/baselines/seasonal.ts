/** The usual count for a slot of the day or, once history shows a weekly rhythm, of the week. */
import { median, remember } from './recent.ts';

export const DAYS = 7;
const WEEKS = 4;
/** What is left of the rhythm's votes after a day. */
const DAILY_FADE = 0.95;
const RHYTHM_ON = 0.5;
const RHYTHM_OFF = 0.2;
/** Under this, a median of counts lies well below their mean: half a row a window has a median of 0. */
const SPARSE_COUNT = 3;

/** Every window is seen; only those that did not fire are accepted. */
type History = [seen: number[], accepted: number[]];

export interface Seasonal {
  /** By slot: the history of all days, then that of each weekday. Slots without windows are holes. */
  slots: ((History | null)[] | null)[];
  weekly: boolean;
  /** Windows unlike the days before them, and those of them that were like the weeks before. */
  surprises: number;
  explained: number;
  day: number;
}

export interface Slot {
  readonly day: number;
  readonly ofDay: number;
  /** Absent for windows longer than a day. */
  readonly weekday?: number;
  /** The contract's count for this slot. */
  readonly seed?: number;
  /** The relative difference below which two counts are alike. */
  readonly tolerance: number;
  /** Whether values are counts, which have sampling noise. */
  readonly counts: boolean;
}

export interface Expectation {
  readonly count: number;
  /** What the window adds to a pool's expected rows. Medians of sparse counts would add up to too few. */
  readonly pooled: number;
  readonly basis: 'printed' | 'learned' | 'immature';
  readonly weekly: boolean;
}

export function createSeasonal(): Seasonal {
  return { slots: [], weekly: false, surprises: 0, explained: 0, day: 0 };
}

/** Call before `expect`, so that the first quiet weekend after a known one is already understood. */
export function searchRhythm(state: Seasonal, slot: Slot, count: number): void {
  if (slot.weekday === undefined) return;
  const fade = DAILY_FADE ** Math.max(0, slot.day - state.day);
  state.day = slot.day;
  state.surprises *= fade;
  state.explained *= fade;

  const [days] = historyOf(state, slot);
  const [weeks] = historyOf(state, slot, slot.weekday);
  // One week is not enough to overrule a printed count.
  if (weeks.length < (slot.seed === undefined ? 1 : 2) || alike(count, median(days), slot)) return;
  const weekly = median(weeks);
  state.surprises++;
  state.explained += +(
    alike(count, weekly, slot) && Math.abs(count - weekly) < Math.abs(count - median(days)) / 2
  );
  state.weekly = state.explained >= state.surprises * (state.weekly ? RHYTHM_OFF : RHYTHM_ON);
}

export function expect(state: Seasonal, slot: Slot): Expectation | undefined {
  if (state.weekly && slot.weekday !== undefined) {
    const [seen, accepted] = historyOf(state, slot, slot.weekday);
    // The days that revealed the rhythm fired under the daily baseline, so few of them were accepted.
    const weeks = accepted.length >= 2 ? accepted : seen;
    if (weeks.length > 0) {
      const settled = weeks.length !== 2 || alike(weeks[0], weeks[1], slot);
      return { ...usualOf(weeks, slot), basis: settled ? 'learned' : 'immature', weekly: true };
    }
  }
  const [, days] = historyOf(state, slot);
  if (slot.seed !== undefined) {
    const padded = [...days, ...new Array<number>(DAYS - days.length).fill(slot.seed)];
    return { ...usualOf(padded, slot), basis: 'printed', weekly: false };
  }
  if (days.length === 0) return undefined;
  const settled = days.length > 2 || (days.length === 2 && alike(days[0], days[1], slot));
  return { ...usualOf(days, slot), basis: settled ? 'learned' : 'immature', weekly: false };
}

function usualOf(counts: readonly number[], slot: Slot): Pick<Expectation, 'count' | 'pooled'> {
  const count = median(counts);
  if (!slot.counts || count >= SPARSE_COUNT) return { count, pooled: count };
  // Capped, so that one burst does not make a quiet slot look busy.
  const total = counts.reduce((sum, each) => sum + Math.min(each, count + SPARSE_COUNT), 0);
  return { count, pooled: total / counts.length };
}

export function record(state: Seasonal, slot: Slot, count: number, accept: boolean): void {
  const add = ([seen, accepted]: History, limit: number): void => {
    remember(seen, count, limit);
    if (accept) remember(accepted, count, limit);
  };
  add(historyOf(state, slot), DAYS);
  if (slot.weekday !== undefined) add(historyOf(state, slot, slot.weekday), WEEKS);
}

function historyOf({ slots }: Seasonal, { ofDay }: Slot, weekday = -1): History {
  const histories = slots[ofDay] ?? [];
  const history = histories[weekday + 1] ?? [[], []];
  slots[ofDay] = histories;
  histories[weekday + 1] = history;
  return history;
}

function alike(count: number, usual: number, { tolerance, counts }: Slot): boolean {
  const chance = counts ? Math.max(2 * Math.sqrt(usual), 1) : 0;
  return Math.abs(count - usual) <= Math.max(tolerance * Math.abs(usual), chance);
}
