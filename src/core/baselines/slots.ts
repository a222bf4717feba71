/** What each slot of the day has held: on recent days, on each weekday, and at month ends. */
import type { SpecialDay } from '../time/calendar.ts';
import type { LocalTime } from '../time/grid.ts';
import { remember } from './recent.ts';

export const DAYS = 7;
const WEEKS = 4;

/** `day` is that of the last accepted value. `refused` are the values since, which all fired. */
export type History = [day: number, accepted: number[], refused: number[]];

/** By slot: the history of all days, of each weekday, and of month ends. Slots without windows are holes. */
export type Slots = ((History | null)[] | null)[];

export const ALL_DAYS = -1;
export const MONTH_ENDS = 7;

export interface Slot extends LocalTime {
  readonly ofDay: number;
  /** False for windows longer than a day, which have no weekday. */
  readonly inWeek: boolean;
  readonly special: SpecialDay | undefined;
  /** The contract's count for this slot. */
  readonly seed?: number;
  /** The relative difference below which two values are alike. */
  readonly tolerance: number;
  /** Whether values are counts, which have sampling noise. */
  readonly counts: boolean;
}

const NONE: History = [0, [], []];

/** `days` is a weekday, ALL_DAYS or MONTH_ENDS. */
export function historyOf(slots: Slots, ofDay: number, days: number): Readonly<History> {
  return slots[ofDay]?.[days + 1] ?? NONE;
}

export function addToHistory(slots: Slots, slot: Slot, days: number, value: number, accept: boolean): void {
  const histories = slots[slot.ofDay] ?? [];
  const history = histories[days + 1] ?? [slot.day - periodOf(days), [], []];
  slots[slot.ofDay] = histories;
  histories[days + 1] = history;
  const [, accepted, refused] = history;
  const last = refused.at(-1);
  // What a weekday showed last week, and shows again without firing, was its habit already.
  if (accept && periodOf(days) === 7 && last !== undefined && alike(value, last, slot))
    remember(accepted, last, WEEKS);
  remember(accept ? accepted : refused, value, lengthOf(days));
  if (!accept) return;
  history[0] = slot.day;
  refused.length = 0;
}

/** The latest values, accepted or not. */
export function seenIn([, accepted, refused]: Readonly<History>, days: number): readonly number[] {
  return refused.length === 0 ? accepted : [...accepted, ...refused].slice(-lengthOf(days));
}

/** The days from one value to the next. */
export function periodOf(days: number): number {
  return days === ALL_DAYS ? 1 : days === MONTH_ENDS ? 30 : 7;
}

function lengthOf(days: number): number {
  return days === ALL_DAYS ? DAYS : WEEKS;
}

export function alike(
  value: number,
  usual: number,
  { tolerance, counts }: Pick<Slot, 'tolerance' | 'counts'>,
  deviations = 2,
): boolean {
  const chance = counts ? Math.max(deviations * Math.sqrt(usual), 1) : 0;
  return Math.abs(value - usual) <= Math.max(tolerance * Math.abs(usual), chance);
}

export function isNearer(value: number, candidate: number, usual: number): boolean {
  return Math.abs(value - candidate) < Math.abs(value - usual) / 2;
}
