/** What kind of change a feed has had, going by its values now and earlier. */
import { median } from '../baselines/recent.ts';
import { figure, percent } from '../checks/wording.ts';
import { formatDuration } from '../time/duration.ts';
import { type Cell, type FeedReadings, spreadOf } from './holdout.ts';
import type { Symptom } from './results.ts';
import { SEEN_IN_HOLDOUT } from './symptoms.ts';

/** A change in a share of rows counts from this size, and from this many standard errors. */
const LEAST_SHARE = 0.05;
const STANDARD_ERRORS = 3;
/** A value is old beyond this many times the usual oldest. */
const OLD = 2;
const SHIFT_IN_DEVIATIONS = 0.5;
const SPREAD_FACTOR = 1.5;

const nullShare = (cells: readonly Cell[] = []): number =>
  cells.filter((cell) => cell === null).length / cells.length;

/** The reasons give shares and ratios, and no row's value. */
export function compare({ name: feed, now, earlier }: FeedReadings): Symptom[] {
  const symptoms: Symptom[] = [];
  const see = (change: Symptom['change'], reason: string): void =>
    void symptoms.push({ feed, change, source: SEEN_IN_HOLDOUT, reason });
  const rows = now.agesMs.length;
  const rose = (from: number, to: number): boolean =>
    to - from >
    Math.max(LEAST_SHARE, STANDARD_ERRORS * Math.sqrt((from * (1 - from) + to * (1 - to)) / rows));

  const usualMs = earlier.agesMs.toSorted((a, b) => a - b)[Math.floor(0.99 * (rows - 1))];
  const old = now.agesMs.filter((ageMs) => ageMs > OLD * usualMs);
  // A feed that stops leaves every key behind, so the latest rows tell it from one that lost some keys.
  const latest = now.agesMs.slice(-Math.ceil(rows / 10));
  if (latest.filter((ageMs) => ageMs > OLD * usualMs).length >= 0.9 * latest.length)
    see(
      'freshness lag',
      `its values are ${formatDuration(median(latest))} old, and were at most ${formatDuration(usualMs)}`,
    );
  else if (rose(0.01, old.length / rows))
    see('join coverage drop', `${percent(old.length / rows)} of rows find no recent row in it`);
  if (now.repeats - earlier.repeats > 0.5)
    see(
      'freshness lag',
      `${percent(now.repeats)} of its values repeat the one before, up from ${percent(earlier.repeats)}`,
    );

  for (const [column, cells] of now.columns) {
    const before = earlier.columns.get(column);
    if (rose(nullShare(before), nullShare(cells)))
      see(
        'join coverage drop',
        `${column} is null in ${percent(nullShare(cells))} of rows, up from ${percent(nullShare(before))}`,
      );
    const [from, to] = [spreadOf(before), spreadOf(cells)];
    const noise = STANDARD_ERRORS * Math.sqrt(1 / from.count + 1 / to.count);
    const shift = (to.mean - from.mean) / from.deviation;
    const factor = to.deviation / from.deviation;
    if (!(from.deviation > 0)) continue;
    if (Math.abs(Math.log(factor)) > Math.max(Math.log(SPREAD_FACTOR), noise))
      see('scale shift', `the spread of ${column} is ${figure(factor)} times what it was`);
    else if (Math.abs(shift) > Math.max(SHIFT_IN_DEVIATIONS, noise))
      see('scale shift', `the mean of ${column} moved by ${shift.toFixed(1)} standard deviations`);
  }
  return symptoms;
}
