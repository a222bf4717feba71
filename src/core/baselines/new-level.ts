/** Follows a change that is firing, so that a person can take it as the norm. The rhythm is kept. */
import { median } from './recent.ts';
import type { Seasonal } from './seasonal.ts';
import { ALL_DAYS, alike, type History, historyOf, periodOf, type Slot } from './slots.ts';

/** What is left of a window after the next. A change's first windows are often part way. */
const FADE = 0.9;
const TELLING_ROWS = 10;

export interface Change {
  /** Where it began, and how far it has come. */
  readonly since: Place;
  through: Place;
  /** Its latest values, and what was usual for them. */
  values: number;
  usual: number;
}

type Place = [day: number, ofDay: number];

/** Starts again when the level moves a second time, as after an outage. */
export function followChange(change: Change | null, slot: Slot, value: number, usual: number): Change {
  const place: Place = [slot.day, slot.ofDay];
  const factor = change ? change.values / change.usual : Number.NaN;
  const same = change && alike(value, usual * factor, { ...slot, tolerance: 3 * slot.tolerance });
  if (!same && (usual !== 0 || !change)) return { since: place, through: place, values: value, usual };
  const { since, values, usual: before } = change as Change;
  return { since, through: place, values: FADE * values + value, usual: FADE * before + usual };
}

/**
 * Every slot is scaled by the change. One that has shown something else since it began, or that has
 * fired twice running, takes its own latest values. Returns whether anything moved.
 */
export function takeAsNorm(
  state: Seasonal,
  change: Change | null,
  terms: Pick<Slot, 'tolerance' | 'counts'>,
): boolean {
  const ratio = change ? change.values / change.usual : 1;
  const factor = Number.isFinite(ratio) && (!terms.counts || isTelling(state, change)) ? ratio : 1;
  let moved = factor !== 1;
  state.seedFactor *= factor;
  state.slots.forEach((histories, ofDay) => {
    histories?.forEach((history, at) => {
      if (!history) return;
      const [, accepted, refused] = history;
      const visits = change ? visitsDuring(change, history, ofDay, at - 1) : 0;
      const latest =
        visits > 0 ? [...accepted, ...refused].slice(-visits) : refused.length > 1 ? refused : [];
      const before = accepted.slice(0, accepted.length - Math.max(0, visits - refused.length));
      const scaled = before.map((value) => value * factor);
      const own = latest.length > 0 && (scaled.length === 0 || !alike(median(latest), median(scaled), terms));
      const kept = Math.max(accepted.length, latest.length);
      history[1] = own
        ? Array.from({ length: kept }, (_, each) => latest[each % latest.length])
        : [...scaled, ...latest].slice(-kept);
      if (latest.length > 0) history[0] = Math.max(history[0], state.trend.day - periodOf(at - 1));
      history[2] = [];
      moved ||= own;
    });
  });
  return moved;
}

/** Ten rows in a night that has almost none say nothing of the day. */
function isTelling({ slots }: Seasonal, change: Change | null): boolean {
  const counts = slots.flatMap((_, ofDay) => historyOf(slots, ofDay, ALL_DAYS)[1]);
  const mean = counts.reduce((sum, count) => sum + count, 0) / counts.length || Infinity;
  return (change?.usual ?? 0) >= Math.min(TELLING_ROWS, mean);
}

/** How many of a history's values came during the change. */
function visitsDuring({ since, through }: Change, history: History, ofDay: number, days: number): number {
  const first = since[0] + +(ofDay < since[1]);
  const last = through[0] - +(ofDay > through[1]);
  const period = periodOf(days);
  const latest = history[2].length > 0 && period === 1 ? last : history[0] + period * history[2].length;
  return Math.min(
    Math.max(0, Math.floor((Math.min(latest, last) - first) / period) + 1),
    Math.max(history[1].length, history[2].length),
  );
}
