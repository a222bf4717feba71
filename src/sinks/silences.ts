/** Times at which pages wait: silences that people set, and the contract's maintenance windows. */
import { type Maintenance, matchesAny, type Paging, WEEKDAYS } from '../core/contract/notify.ts';
import { localTime } from '../core/time/grid.ts';

export interface Silence {
  type: 'silence';
  id: string;
  /** `*` stands for any text. */
  table: string;
  /** Absent for every check. */
  check?: string;
  from: string;
  to: string;
  who: string;
  why: string;
}

export function quietedBy(
  subject: { readonly table: string; readonly check: string },
  atMs: number,
  silences: Iterable<Silence>,
  paging: Paging,
): 'silence' | 'maintenance' | undefined {
  const covers = (tables?: readonly string[], checks?: readonly string[]): boolean =>
    matchesAny(tables, subject.table) && matchesAny(checks, subject.check);
  for (const { table, check = '*', from, to } of silences) {
    if (covers([table], [check]) && atMs >= Date.parse(from) && atMs < Date.parse(to)) return 'silence';
  }
  const isUnderWay = (window: Maintenance): boolean =>
    covers(window.table, window.check) && holds(window, localTime(paging.zone, atMs));
  return paging.maintenance.some(isUnderWay) ? 'maintenance' : undefined;
}

function holds(
  { from, to, days }: Maintenance,
  { weekday, timeOfDayMs }: ReturnType<typeof localTime>,
): boolean {
  const startsOn = (day: number): boolean => days?.includes(WEEKDAYS[day % 7]) ?? true;
  if (from < to) return startsOn(weekday) && timeOfDayMs >= from && timeOfDayMs < to;
  return (startsOn(weekday) && timeOfDayMs >= from) || (startsOn(weekday + 6) && timeOfDayMs < to);
}
