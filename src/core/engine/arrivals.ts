/** The usual gaps between arrivals on one partition or table. */
import { median, type Peaks, rememberPeak } from '../baselines/recent.ts';
import { DAY_MS } from '../time/zone.ts';

const DAYS = 7;

export interface Arrivals {
  /** When it last showed life, by the clock. */
  lastMs: number | null;
  gaps: Peaks;
  /** The part of a gap that event time does not account for: how long the producer kept rows back. */
  holdbacks: Peaks;
}

export function createArrivals(): Arrivals {
  return { lastMs: null, gaps: [], holdbacks: [] };
}

export function recordGap(arrivals: Arrivals, atMs: number, gapMs: number, eventGapMs: number): void {
  const day = Math.floor(atMs / DAY_MS);
  rememberPeak(arrivals.gaps, day, gapMs, DAYS);
  rememberPeak(arrivals.holdbacks, day, Math.max(0, gapMs - Math.max(0, eventGapMs)), DAYS);
}

/** The longest on a typical day, so that one outage does not become usual. */
export function usualMs(peaks: Peaks): number {
  const values = peaks.map(([, value]) => value);
  return values.length > 2 ? median(values) : Math.max(0, ...values);
}
