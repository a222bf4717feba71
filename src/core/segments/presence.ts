/** Whether a segment's absence from a window is news. It goes by the segment's own habits at that hour. */
import type { Outcome } from '../events.ts';
import { DAY_MS } from '../time/zone.ts';

/** Absence this unlikely, as a negative natural logarithm, is no chance: about one in a million. */
const SURPRISE = 14;
const LEAST_WINDOWS = 3;
/** A segment too small for its share to tell is still missed if its count has hardly moved for this long. */
const STEADY = { windows: 8, deviations: 5, rows: 5 };
const REMEMBERED_DAYS = 14;
const WEEK_DAYS = 7;

/** Faded sums over the windows that were not CRITICAL: their number, those without the segment, its rows, the table's. */
type Habit = [windows: number, absences: number, rows: number, tableRows: number];

export interface Presence {
  /** By hour of the local day. */
  hours: (Habit | null)[];
  all: Habit;
  /** Of its rows in each window, faded like `all`. */
  squares: number;
  firstMs: number | null;
  /** The present run of windows without it: its first local day, and how unlikely it has become. */
  run: { day: number; surprise: number } | null;
  /** The hours since the epoch, within the last week, in which it was missed. */
  missed: number[];
}

export interface Sighting {
  readonly startMs: number;
  readonly day: number;
  readonly hour: number;
  /** How many windows a day has, at least 1. */
  readonly windowsPerDay: number;
  readonly rows: number;
  readonly tableRows: number;
}

export function createPresence(): Presence {
  return { hours: [], all: [0, 0, 0, 0], squares: 0, firstMs: null, run: null, missed: [] };
}

/** Judges a window in which the table has rows, then learns from it. `usual` is the rows that it would have had. */
export function followPresence(presence: Presence, seen: Sighting): { outcome: Outcome; usual: number } {
  presence.firstMs ??= seen.startMs;
  const due = dueOf(presence.hours[seen.hour] ?? presence.all, seen);
  if (seen.rows > 0) presence.run = null;
  const outcome = seen.rows > 0 ? 'ok' : judgeAbsence(presence, seen, due);
  if (outcome !== 'critical') learn(presence, seen);
  return { outcome, usual: due.rows };
}

interface Due {
  readonly rows: number;
  /** Of none, if each of the window's rows had been the segment's by its usual share. */
  readonly surprise: number;
}

/** It goes by the rows of the other segments, since the table's own count lacks those that are missing. */
function dueOf([windows, , rows, tableRows]: Habit, seen: Sighting): Due {
  const odds = rows / (Math.max(0, tableRows - rows) + 1);
  const others = seen.tableRows - seen.rows;
  // Beside a segment that is nearly all of the table, the others are too few to scale by.
  const most = windows > 0 ? Math.max(rows / windows, (rows / tableRows) * seen.tableRows) : 0;
  return { rows: Math.min(odds * others, most), surprise: others * Math.log1p(odds) };
}

export function isMissed({ run }: Presence): boolean {
  return run !== null && run.surprise >= SURPRISE;
}

function judgeAbsence(presence: Presence, seen: Sighting, due: Due): Outcome {
  const { day, hour, startMs, windowsPerDay } = seen;
  presence.run ??= { day, surprise: 0 };
  const { run, all } = presence;
  if (all[0] - all[1] < LEAST_WINDOWS - 0.5) return 'ok';
  if (run.surprise < SURPRISE) run.surprise += surpriseOf(presence, hour, due);
  if (run.surprise < SURPRISE) return 'ok';

  // Until it has been followed for a day, this may be its night.
  if (windowsPerDay > 1 && startMs - (presence.firstMs ?? startMs) < DAY_MS) {
    run.surprise = 0;
    return 'warn';
  }
  const now = day * 24 + hour;
  const weekAgo = now - WEEK_DAYS * 24;
  presence.missed = presence.missed.filter((at) => at >= weekAgo && at !== now).concat(now);
  // Missed at this hour last week, and back since: it keeps weekends.
  const weekly = presence.missed[0] === weekAgo && day - run.day < WEEK_DAYS - 1;
  return weekly ? 'unknown' : 'critical';
}

function surpriseOf({ hours, all, squares }: Presence, hour: number, due: Due): number {
  const near = [23, 0, 1].flatMap((step) => (hours[(hour + step) % 24] ? [hours[(hour + step) % 24]] : []));
  const sum = (at: number): number => near.reduce((total, habit) => total + (habit?.[at] ?? 0), 0);
  // Rows that come in batches are absent far more often than their share would say.
  if (sum(1) > 0) return Math.min(due.surprise, Math.log(sum(0) / sum(1)));
  const mean = all[2] / all[0];
  const variance = Math.max(0, squares / all[0] - mean ** 2);
  const steady = all[0] >= STEADY.windows - 0.5 && mean ** 2 >= STEADY.deviations ** 2 * variance;
  return steady && due.rows >= Math.max(STEADY.rows, mean / 2) ? SURPRISE : due.surprise;
}

function learn(presence: Presence, { hour, windowsPerDay, rows, tableRows }: Sighting): void {
  const add = (habit: Habit, span: number): Habit => {
    const seen = [1, +(rows === 0), rows, tableRows];
    return habit.map((sum, at) => faded(sum, span, seen[at])) as Habit;
  };
  const span = REMEMBERED_DAYS * Math.max(windowsPerDay, 4);
  presence.hours[hour] = add(
    presence.hours[hour] ?? [0, 0, 0, 0],
    REMEMBERED_DAYS * Math.max(windowsPerDay / 24, 1),
  );
  presence.all = add(presence.all, span);
  presence.squares = faded(presence.squares, span, rows ** 2);
}

/** Rounded down, which keeps the stored state short and lets an old absence fade to nothing. */
function faded(sum: number, span: number, addition: number): number {
  return Math.floor((sum * (1 - 1 / span) + addition) * 1000) / 1000;
}
