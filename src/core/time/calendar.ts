/** Days on which a table is known to behave differently. Days are local, and counted from the epoch. */
import { DAY_MS } from './zone.ts';

export type SpecialDay = 'holiday' | 'month end';

export interface Calendar {
  /** "2024-03-29", or "12-25" for every year. */
  readonly holidays: readonly string[];
  /** How many of each month's last days, and of its first, belong to the month end. */
  readonly monthEnd: number;
  readonly monthStart: number;
}

export function specialDay(calendar: Calendar | undefined, day: number): SpecialDay | undefined {
  if (!calendar) return undefined;
  const { holidays, monthEnd, monthStart } = calendar;
  const date = new Date(day * DAY_MS);
  const text = date.toISOString().slice(0, 10);
  if (holidays.includes(text) || holidays.includes(text.slice(5))) return 'holiday';
  const inNextMonth = new Date((day + monthEnd) * DAY_MS).getUTCMonth() !== date.getUTCMonth();
  return inNextMonth || date.getUTCDate() <= monthStart ? 'month end' : undefined;
}

/** The epoch was a Thursday. */
export const SATURDAY = 2;

export function isWeekend(weekday: number): boolean {
  return weekday === SATURDAY || weekday === SATURDAY + 1;
}
