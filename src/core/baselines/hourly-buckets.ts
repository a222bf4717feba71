/**
 * A distribution by hour of the day. The overall buckets are redrawn daily, so hours are counted in a frame
 * of their own, which stays until the column has outgrown it.
 */
import { psiTerm } from '../evidence/scales.ts';
import { type Buckets, bucketOf, learnBuckets } from './buckets.ts';
import { compress } from './digest.ts';
import { addValues, type Values, valuesOf } from './distribution.ts';
import { addToHour, createHours, type Hours, type Moment, referencesAt, restartHours } from './hours.ts';

const FRAME_ROWS = 200;
const FRAME_CATEGORIES = 30;
const WAITING_POINTS = 50;
/** With this many of today's edges in one of its buckets, a frame no longer resolves the column. */
const CROWDED_EDGES = 5;

interface Frame {
  readonly edges: readonly number[];
  readonly labels: readonly string[];
  /** Those of the overall reference. */
  shares: number[];
}

export interface HourlyBuckets {
  hours: Hours;
  frame: Frame | null;
  /** The hours seen before there is a frame. */
  waiting: (Values & Pick<Moment, 'part' | 'day'>)[];
}

export function createHourlyBuckets(): HourlyBuckets {
  return { hours: createHours(), frame: null, waiting: [] };
}

export function restartHourly(state: HourlyBuckets, firstDay: boolean): void {
  restartHours(state.hours, firstDay);
  Object.assign(state, { frame: null, waiting: [] });
}

/** The references that a window may be held to. A difference under `leastPsi` gives an hour none of its own. */
export function bucketsAt(
  state: HourlyBuckets,
  moment: Moment,
  overall: Buckets,
  leastPsi: number,
): Buckets[] {
  const { frame } = state;
  if (!frame) return [overall];
  const { shares } = frame;
  const matter = (own: readonly number[], against: readonly number[]): boolean =>
    own.reduce((psi, share, at) => psi + psiTerm(share, against[at]), 0) > leastPsi;
  return referencesAt(state.hours, moment, shares, matter).map((own) => {
    if (!own) return overall;
    const numeric = frame.edges.length + 1;
    const rest = own.shares[own.shares.length - 1] / (shares[shares.length - 1] || 1);
    const categories = overall.categories.map(([label, share]): [string, number] => {
      const at = frame.labels.indexOf(label);
      return [label, at < 0 ? share * rest : own.shares[numeric + at]];
    });
    const numbers = frame.edges.length > 0 ? own.shares.slice(0, numeric) : [];
    return {
      edges: frame.edges,
      shares: numbers,
      categories,
      rows: Math.min(own.rows, overall.rows ?? 0),
      hourly: moment.hourly || undefined,
    };
  });
}

export function addToHourly(state: HourlyBuckets, moment: Moment, values: Values): void {
  const { part, day } = moment;
  if (part < 0) return;
  if (state.frame) {
    addToHour(state.hours, moment, countsIn(state.frame, values));
    return;
  }
  let hour = state.waiting.find((each) => each.part === part);
  if (!hour) {
    const before = state.waiting.at(-1);
    if (before) before.digest = compress(before.digest, WAITING_POINTS);
    hour = { part, day, digest: [], labels: [] };
    state.waiting.push(hour);
  }
  addValues(hour, values, WAITING_POINTS, FRAME_CATEGORIES * 2);
}

/** Call when the overall buckets have been redrawn, from `days`. */
export function reviewFrame(
  state: HourlyBuckets,
  { edges, categories }: Buckets,
  days: readonly Values[],
): void {
  const { frame } = state;
  if (!frame) return;
  frame.shares = sharesIn(frame, days);
  const places = edges.map((edge) => bucketOf(frame.edges, edge));
  const crowded = places.some((place, at) => place === places[at + CROWDED_EDGES - 1]);
  const unframed = categories.slice(0, FRAME_CATEGORIES).filter(([label]) => !frame.labels.includes(label));
  const renamed = unframed.reduce((sum, [, share]) => sum + share, 0) > 0.5;
  if (crowded || renamed || (edges.length === 0) !== (frame.edges.length === 0))
    restartHourly(state, state.hours.rhythm);
}

/** `days` are the accepted values. */
export function drawFrame(state: HourlyBuckets, moment: Moment, days: readonly Values[]): void {
  if (state.frame || moment.firstDay || days.length === 0) return;
  const { digest, labels, rows } = valuesOf(state.waiting);
  if (rows < FRAME_ROWS) return;
  const { edges, categories } = learnBuckets(digest, labels);
  const frame = { edges, labels: categories.slice(0, FRAME_CATEGORIES).map(([label]) => label) };
  for (const hour of state.waiting) addToHour(state.hours, hour, countsIn(frame, hour));
  Object.assign(state, { frame: { ...frame, shares: sharesIn(frame, days) }, waiting: [] });
}

/** Numeric buckets, then the frame's categories, then all others. */
function countsIn(
  { edges, labels: known }: Pick<Frame, 'edges' | 'labels'>,
  { digest, labels }: Values,
): number[] {
  const counts = new Array<number>(edges.length + known.length + 2).fill(0);
  for (const [value, weight] of digest) counts[bucketOf(edges, value)] += weight;
  for (const [label, count] of labels) {
    const at = known.indexOf(label);
    counts[at < 0 ? counts.length - 1 : edges.length + 1 + at] += count;
  }
  return counts;
}

function sharesIn(frame: Pick<Frame, 'edges' | 'labels'>, parts: readonly Values[]): number[] {
  const { digest, labels, rows } = valuesOf(parts);
  return countsIn(frame, { digest, labels: [...labels] }).map((count) => count / rows);
}
