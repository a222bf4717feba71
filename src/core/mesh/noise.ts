/** How large a sum of scores must be before it is more than the holdout's noise. */
import { deviationOf, meanOf } from '../assertions/statistics/sample.ts';
import type { Score } from './game.ts';
import type { FloorSource } from './results.ts';

/** Neighbouring rows tend to err together, so noise is measured between runs of rows. */
const RUNS = 32;
/** The chance that noise passes a floor anywhere in one result. */
const RISK = 0.01;
/** With this many, Student's distribution is all but normal. */
const MANY_DEGREES = 2000;
/** The relative error that a score may have from floating-point sums. */
const ROUNDING = 1e-14;

export interface Resolution {
  /** One floor for sets of every size. */
  readonly floor?: number;
  /** The standard error of one score, for a model that gives no scores by row. */
  readonly noise?: number;
}

export function scoreOfRows(byRow: Float64Array): Score {
  const rows = byRow.length;
  const count = Math.min(RUNS, rows);
  const edge = (run: number): number => Math.floor((run * rows) / count);
  const runs = Float64Array.from({ length: count }, (_, run) =>
    meanOf(byRow.subarray(edge(run), edge(run + 1))),
  );
  return { value: meanOf(byRow), rows, runs: rows > 1 ? runs : undefined };
}

export function floorSourceOf({ floor, noise }: Resolution, score: Score): FloorSource {
  if (floor !== undefined) return 'given';
  if (noise !== undefined) return 'noise';
  return score.runs ? 'holdout' : 'rounding';
}

export const EXACT_SCORES =
  'The scores were taken as exact, so any noise in them counts as an effect. Give --floor or --noise, or answer with a score for each row.';

export interface Contrast {
  /** How many scores are added or subtracted in it. */
  readonly terms: number;
  /** How many contrasts share the risk. */
  readonly tests: number;
  /** Its value in each run of rows. */
  readonly runs: Float64Array | undefined;
}

export function floorOf({ floor, noise }: Resolution, { terms, tests, runs }: Contrast): number {
  if (floor !== undefined) return floor;
  if (noise !== undefined) return studentLimit(RISK / tests, MANY_DEGREES) * noise * Math.sqrt(terms);
  return runs ? studentLimit(RISK / tests, runs.length - 1) * standardErrorOf(runs) : 0;
}

/** What arithmetic alone can leave of a sum that should be zero. */
export function dustOf(terms: number, largest: number): number {
  return terms * Math.abs(largest) * ROUNDING;
}

/** The least difference between two scores that is real. */
export function floorBetween(resolution: Resolution, a: Score, b: Score, tests = 1): number {
  const runs = a.runs?.map((mean, run) => mean - (b.runs?.[run] ?? 0));
  return floorOf(resolution, { terms: 2, tests, runs }) + dustOf(2, Math.abs(a.value) + Math.abs(b.value));
}

export function standardErrorOf(values: Float64Array): number {
  return deviationOf(values, meanOf(values), 1) / Math.sqrt(values.length);
}

const limits = new Map<string, number>();

/** The t that |T| exceeds with this chance. */
export function studentLimit(chance: number, degrees: number): number {
  const key = `${chance} ${degrees}`;
  const known = limits.get(key);
  if (known !== undefined) return known;
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 60; step++) {
    const middle = (low + high) / 2;
    if (1 - studentWithin(middle, degrees) > chance) low = middle;
    else high = middle;
  }
  const limit = Math.sqrt(degrees) * Math.tan(high);
  limits.set(key, limit);
  return limit;
}

/** P(|T| < t) at `angle` = atan(t / sqrt(degrees)). For whole degrees it is a finite series in the cosine. */
function studentWithin(angle: number, degrees: number): number {
  const cosine = Math.cos(angle);
  const odd = degrees % 2;
  let sum = 0;
  for (let power = odd, term = cosine ** odd; power <= degrees - 2; power += 2) {
    sum += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}
