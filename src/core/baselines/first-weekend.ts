/**
 * Nothing in a table's first weekdays says what its weekends are like. A weekend that differs shows it by
 * Saturday noon; one that has not is judged like any other day.
 */
import { SATURDAY } from '../time/calendar.ts';
import type { LocalTime } from '../time/grid.ts';
import { HOUR_MS } from '../time/zone.ts';

const NOON_MS = 12 * HOUR_MS;

export interface FirstWeekend {
  readonly firstDay: number;
  differs: boolean;
}

/** Null for a table that starts on a Saturday, since it learns from that weekend. */
export function saturdayOf({ firstDay }: FirstWeekend): number | null {
  const wait = (((SATURDAY - firstDay) % 7) + 7) % 7;
  return wait > 0 ? firstDay + wait : null;
}

export function mayBeWeekend(state: FirstWeekend, { day, timeOfDayMs }: LocalTime): boolean {
  const saturday = saturdayOf(state);
  if (saturday === null || day < saturday || day > saturday + 1) return false;
  return state.differs || (day === saturday && timeOfDayMs < NOON_MS);
}

/** Call for a window that fired. */
export function excuseWeekend(state: FirstWeekend, time: LocalTime): boolean {
  if (!mayBeWeekend(state, time)) return false;
  state.differs = true;
  return true;
}
