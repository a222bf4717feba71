/**
 * The tail of a table's noise in one direction, from each day's largest score. A burst that fills many
 * windows counts once, and the limit means the same at any window size.
 */
import { remember } from '../baselines/recent.ts';
import { SAMPLING_LIMIT } from './scales.ts';

const DAYS = 28;
/** The worst days are left out: this share of them, and at least one. */
const WORST_SHARE = 0.15;
/** Normal noise peaks under this share of its limit on most days. */
const NORMAL_PEAK = 0.75;
const FEW_DAYS = 5;
const MARGIN = 1.2;
/** Where every day peaks at about the same size, the worst days say little of how far a peak can go. */
const TYPICAL_MARGIN = 1.5;
/** In a table that is not bursty, a peak this far beyond the limit that the smaller ones set was an incident. */
const GAP = 1.5;
/** A scheduled feed is steadier than chance until its schedule changes, which it does by more than its daily wobble. */
const STEADY_MARGIN = 3;

export interface Bursts {
  day: number;
  /** Null until the day has a score. */
  today: number | null;
  /** Of the days before, oldest first. Negative for a day with a long run of findings. */
  peaks: number[];
}

export function createBursts(): Bursts {
  return { day: 0, today: null, peaks: [] };
}

export function notePeak(bursts: Bursts, score: number, long: boolean): void {
  const today = bursts.today ?? 0;
  const peak = Math.max(Math.abs(today), score);
  bursts.today = peak > 0 && (today < 0 || (long && score > 0)) ? -peak : peak;
}

/** Today's peak counts from tomorrow, or a change that is building up would raise its own limit. */
export function turnDay(bursts: Bursts, day: number): void {
  if (day <= bursts.day) return;
  if (bursts.today !== null) remember(bursts.peaks, Math.round(bursts.today * 100) / 100 + 0, DAYS);
  bursts.day = day;
  bursts.today = null;
}

/** Ascending: all the peaks, and those of days without a long run. Sorting for every window would cost too much. */
const ranked = new WeakMap<Bursts, { day: number; all: number[]; brief: number[] }>();

function rank(bursts: Bursts): { all: number[]; brief: number[] } {
  const { day, peaks } = bursts;
  const known = ranked.get(bursts);
  if (known?.day === day) return known;
  const ascending = (list: number[]): number[] => list.sort((a, b) => a - b);
  const made = {
    day,
    all: ascending(peaks.map(Math.abs)),
    brief: ascending(peaks.filter((peak) => peak >= 0)),
  };
  ranked.set(bursts, made);
  return made;
}

/** `body` is the limit that the bulk of the scores set. `echoes`: a burst like the last day's is no news. */
export function burstLimit(bursts: Bursts, body: number, echoes: boolean): number {
  const { all, brief } = rank(bursts);
  if (all.length === 0) return body;
  const typical = all[(all.length - 1) >> 1];
  const ordinary = NORMAL_PEAK * Math.max(body, SAMPLING_LIMIT);
  // In a table's first days, two incidents would be most of its days.
  const bursty =
    all.length > 1 && typical > ordinary && (all.length >= FEW_DAYS || brief[brief.length >> 1] > ordinary);
  const sorted = bursty ? all : brief;
  const counted =
    sorted.length - (sorted.length < 3 ? 0 : Math.max(1, Math.floor(WORST_SHARE * sorted.length)));
  let limit = body;
  for (let at = 0; at < counted; at++) {
    const peak = sorted[at];
    if (!bursty && peak > typical && peak > GAP * limit) break;
    limit = Math.max(body, MARGIN * peak, Math.min(STEADY_MARGIN * peak, SAMPLING_LIMIT));
  }
  if (!bursty) return limit;
  const { peaks, today } = bursts;
  const echo = echoes ? Math.max(Math.abs(today ?? 0), Math.abs(peaks[peaks.length - 1])) : 0;
  return Math.max(limit, TYPICAL_MARGIN * typical, echo);
}
