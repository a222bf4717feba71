/**
 * A table whose few rows come at random shows too few silences to learn their longest from. But such gaps
 * are exponential, so their median says how long one may get.
 */
import { DAY_MS, MINUTE_MS } from '../time/zone.ts';
import { median, remember } from './recent.ts';

const ARRIVALS = 33;
const SPARSE_MS = 30 * MINUTE_MS;
/** One random gap in a thousand is this many times the median. */
const LONG_GAP = 10;
/** Arrivals this close in time of day, or gaps this close in length, are the same beat. */
const BEAT_MS = 15 * MINUTE_MS;
const ON_THE_BEAT = 0.75;

export interface ArrivalGaps {
  times: number[];
  /** The silence that chance explains; 0 for a table that is busy or keeps a timetable. */
  chanceMs: number;
}

export function noteArrival(state: ArrivalGaps, atMs: number): void {
  const { times } = state;
  const gapMs = atMs - (times.at(-1) ?? atMs);
  remember(times, atMs, ARRIVALS);
  if (state.chanceMs === 0 && gapMs < SPARSE_MS) return;
  const gaps = times.slice(1).map((time, at) => time - times[at]);
  const usualMs = median(gaps);
  const random = usualMs >= SPARSE_MS && !keepsTimetable(times, gaps, usualMs);
  // The median of few gaps may be short by chance.
  state.chanceMs = random ? Math.round(LONG_GAP * usualMs * (1 + 4 / gaps.length)) : 0;
}

function keepsTimetable(times: readonly number[], gaps: readonly number[], usualMs: number): boolean {
  const even = gaps.filter((gap) => Math.abs(gap - usualMs) <= usualMs / 5);
  const later = times.filter((time) => time - times[0] >= DAY_MS - BEAT_MS);
  const repeated = later.filter((time) =>
    times.some(
      (earlier) => time - earlier > DAY_MS / 2 && (time - earlier + BEAT_MS) % DAY_MS <= 2 * BEAT_MS,
    ),
  );
  return (
    even.length >= ON_THE_BEAT * gaps.length ||
    (later.length > 1 && repeated.length >= ON_THE_BEAT * later.length)
  );
}
