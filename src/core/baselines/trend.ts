/** Steady growth or decline. A median lags by half its span, so older values are carried forward by it. */
import { median, remember } from './recent.ts';

/** A trend shows in this many days' growth, once its median is `CLEAR` standard errors from 0. */
const CLEAR = 5;
const SPAN = { least: 4, most: 7 };
const KEPT_DAYS = 35;
const SETTLED_DAYS = 21;
/** A day says something about growth only if most of it was accepted. */
const LEAST_ACCEPTED = 0.5;

export interface Trend {
  day: number;
  /** Today's accepted values, the earlier values of their slots, and the days between, weighted by those. */
  today: { now: number; before: number; gap: number; paired: number; windows: number };
  /** The logarithm of each recent day's growth, as measured. */
  measured: number[];
  /** The growth that was believed for each day, the last being today. Empty while there has been none. */
  slopes: number[];
}

export function createTrend(): Trend {
  return { day: 0, today: { now: 0, before: 0, gap: 0, paired: 0, windows: 0 }, measured: [], slopes: [] };
}

/** `earlier` is absent for a window that was not accepted, or has nothing to be compared with. */
export function noteGrowth({ today }: Trend, value: number, earlier?: { value: number; days: number }): void {
  today.windows++;
  if (!earlier) return;
  today.paired++;
  today.now += value;
  today.before += earlier.value;
  today.gap += earlier.value * earlier.days;
}

export function advanceTrend(trend: Trend, day: number): void {
  if (day <= trend.day) return;
  const { today, measured, slopes } = trend;
  const growth = Math.log(today.now / today.before) / (today.gap / today.before);
  if (today.paired > LEAST_ACCEPTED * today.windows && Number.isFinite(growth))
    remember(measured, rounded(growth), SPAN.most);
  const slope = slopeOf(measured);
  if (slope !== 0 && !slopes.at(-1)) {
    // It has been going on for as long as it took to show.
    while (slopes.length < SPAN.most) slopes.unshift(0);
    slopes.fill(slope, -measured.length);
  }
  for (let passed = Math.min(day - trend.day, KEPT_DAYS); passed > 0; passed--)
    remember(slopes, slope, KEPT_DAYS);
  if (slopes.every((each) => each === 0)) slopes.length = 0;
  Object.assign(trend, { day, today: createTrend().today });
}

/** The factor by which the level has grown over the last `days`. */
export function growthOver({ slopes }: Trend, days: number): number {
  let sum = 0;
  for (let at = Math.max(0, slopes.length - days); at < slopes.length; at++) sum += slopes[at];
  return Math.exp(sum);
}

/** A trend of a week or two may be a lull that is about to end. */
export function isYoung({ slopes }: Trend): boolean {
  return slopes.length > 0 && slopes.filter((slope) => slope !== 0).length < SETTLED_DAYS;
}

function slopeOf(measured: readonly number[]): number {
  const slope = measured.length < SPAN.least ? 0 : median(measured);
  // The root mean square of the differences, without the largest: that day may have been an accepted step.
  const squares = measured
    .map((growth) => (growth - slope) ** 2)
    .sort((a, b) => a - b)
    .slice(0, -1);
  const scatter = Math.sqrt(squares.reduce((sum, square) => sum + square, 0) / (squares.length - 1));
  return Math.abs(slope) * Math.sqrt(measured.length) > CLEAR * scatter ? slope : 0;
}

function rounded(growth: number): number {
  return Math.round(growth * 1e5) / 1e5 + 0;
}
