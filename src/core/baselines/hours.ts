/** How shares differ by hour of the day, on weekdays and at weekends. Null rates and distributions both use it. */
import { deviance } from '../evidence/scales.ts';
import { isWeekend } from '../time/calendar.ts';
import { type Grid, type LocalTime, localTime } from '../time/grid.ts';
import { DAY_MS, HOUR_MS, type Zone } from '../time/zone.ts';
import type { FirstWeekend } from './first-weekend.ts';

const HOURS = 24;
/** What is left of an hour's counts on its next day. It then lags about as much as a reference of 7 days. */
const DAILY_FADE = 0.75;
/** Until then, what an hour has shown may have been an incident. */
const SETTLED_DAYS = 3;
/** No bucket of the overall reference becomes impossible. */
const MOST_WEIGHT = 0.98;

interface Hour {
  /** The last day that it was seen on, and how many days came before that one. */
  day: number;
  earlierDays: number;
  counts: number[];
}

export interface Hours {
  /** The weekdays' hours, then the weekend's. */
  parts: (Hour | null)[];
  /** The end of the first 24 hours, in which every hour is new. */
  firstDayEndMs: number | null;
  weekend: FirstWeekend | null;
  /** A departure at a new time has not ended yet, so it may be a change and no rhythm. */
  unbroken: boolean;
  /** Some hour has had a reference of its own. */
  rhythm: boolean;
}

export interface Moment extends LocalTime {
  readonly startMs: number;
  /** Its place in `parts`. Negative for windows longer than a day. */
  readonly part: number;
  readonly hourly: boolean;
  readonly firstDay: boolean;
  /** Within the first 48 hours. */
  readonly secondDay: boolean;
}

export interface HourShares {
  readonly shares: readonly number[];
  readonly rows: number;
  /** Whether they differ from the others beyond chance. */
  readonly clear: boolean;
}

export function createHours(): Hours {
  return { parts: [], firstDayEndMs: null, weekend: null, unbroken: false, rhythm: false };
}

/** Forgets the hours. With `firstDay`, the next 24 are taken as new again. */
export function restartHours(hours: Hours, firstDay: boolean): void {
  Object.assign(hours, { parts: [], unbroken: false, rhythm: false });
  if (firstDay) Object.assign(hours, { firstDayEndMs: null, weekend: null });
}

export function momentOf(hours: Hours, { zone, grid }: { zone: Zone; grid: Grid }, startMs: number): Moment {
  const { day, weekday, timeOfDayMs } = localTime(zone, startMs);
  const hourly = grid.sizeMs < DAY_MS;
  hours.firstDayEndMs ??= startMs + (hourly ? DAY_MS : 0);
  hours.weekend ??= { firstDay: day, differs: false };
  const part =
    grid.sizeMs > DAY_MS ? -1 : Math.floor(timeOfDayMs / HOUR_MS) + (isWeekend(weekday) ? HOURS : 0);
  return {
    day,
    weekday,
    timeOfDayMs,
    startMs,
    part,
    hourly,
    firstDay: startMs < hours.firstDayEndMs,
    secondDay: hourly && startMs < hours.firstDayEndMs + DAY_MS,
  };
}

/**
 * The references that a window may be held to; null stands for `overall`. An hour has its own only if it
 * differs beyond chance, and by enough to `matter`. Once some hour does, a lesser difference is offered too.
 */
export function referencesAt(
  hours: Hours,
  { part, day, hourly }: Moment,
  overall: readonly number[],
  matter: (shares: readonly number[], against: readonly number[]) => boolean,
): (HourShares | null)[] {
  let references: (HourShares | null)[] = [null];
  const daysOf = (at: number): number => {
    const hour = hours.parts[at];
    return hour ? hour.earlierDays + +(hour.day < day) : 0;
  };
  const weekday = part % HOURS;
  // A table that starts at a weekend has only that to go by on its Monday.
  const layers = part >= HOURS || daysOf(part) === 0 ? [weekday, weekday + HOURS] : [weekday];
  for (const at of part < 0 ? [] : layers) {
    const settled = daysOf(at) >= SETTLED_DAYS;
    if (daysOf(at) === 0 || (hours.unbroken && !settled) || (at < HOURS && !hourly)) continue;
    const against = references.at(-1)?.shares ?? overall;
    const own = sharesOf(hours.parts[at]?.counts ?? [], against);
    if (!own) continue;
    const clear = own.clear && matter(own.shares, against);
    if (!clear && !hours.rhythm) continue;
    hours.rhythm = true;
    // Weekends are a week apart, so theirs may be out of date.
    references = clear && settled && at < HOURS ? [own] : [...references, own];
  }
  return references;
}

function sharesOf(counts: readonly number[], against: readonly number[]): HourShares | undefined {
  const rows = counts.reduce((sum, count) => sum + count, 0);
  const statistic = counts.reduce((sum, count, at) => sum + deviance(count, against[at] * rows), 0);
  const freedom = counts.length - 1;
  if (statistic <= 2 * freedom) return undefined;
  const weight = Math.min(1 - freedom / statistic, MOST_WEIGHT);
  return {
    rows,
    clear: statistic > 2 * freedom + 10,
    shares: counts.map((count, at) => (weight * count) / rows + (1 - weight) * against[at]),
  };
}

export function addToHour(
  { parts }: Hours,
  { part, day }: Pick<Moment, 'part' | 'day'>,
  counts: readonly number[],
): void {
  if (part < 0) return;
  const hour = parts[part] ?? { day, earlierDays: 0, counts: counts.map(() => 0) };
  parts[part] = hour;
  const fade = day > hour.day ? DAILY_FADE : 1;
  if (day > hour.day) Object.assign(hour, { day, earlierDays: Math.min(hour.earlierDays + 1, SETTLED_DAYS) });
  for (let at = 0; at < counts.length; at++)
    hour.counts[at] = Math.round((fade * hour.counts[at] + counts[at]) * 10) / 10;
}
