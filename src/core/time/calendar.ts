/** Days on which a table is known to behave differently. Days are local, and counted from the epoch. */
import { DAY_MS } from './zone.ts';

export type SpecialDay = 'holiday' | 'month end';

export interface Calendar {
  /** "2024-03-29", or "12-25" for every year. */
  readonly holidays: ReadonlySet<string>;
  /** How many of each month's last days, and of its first, belong to the month end. */
  readonly monthEnd: { readonly last: number; readonly first: number };
}

export function specialDay(calendar: Calendar | undefined, day: number): SpecialDay | undefined {
  if (!calendar) return undefined;
  const { holidays, monthEnd } = calendar;
  const date = new Date(day * DAY_MS);
  const text = date.toISOString().slice(0, 10);
  if (holidays.has(text) || holidays.has(text.slice(5))) return 'holiday';
  const inNextMonth = new Date((day + monthEnd.last) * DAY_MS).getUTCMonth() !== date.getUTCMonth();
  return inNextMonth || date.getUTCDate() <= monthEnd.first ? 'month end' : undefined;
}

/** The epoch was a Thursday. */
export const SATURDAY = 2;

export function isWeekend(weekday: number): boolean {
  return weekday === SATURDAY || weekday === SATURDAY + 1;
}
