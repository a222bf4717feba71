/** The distribution of a column over the last days that had accepted values. */
import { MAX_CATEGORIES } from '../summaries/values.ts';
import { type Buckets, byShare, learnBuckets } from './buckets.ts';
import { compress, type Digest, weightOf } from './digest.ts';
import { remember } from './recent.ts';

const DAY_POINTS = 200;
export const LEAST_ROWS = 50;

/** A window's values, or those of several, in brief. */
export interface Values {
  digest: Digest;
  labels: [string, number][];
}

export interface Distribution {
  /** Oldest first. The last may still be filling. */
  days: (Values & { day: number })[];
  buckets: Buckets | null;
  /** Values accepted since the buckets were drawn. */
  unused: number;
  frozen: boolean;
}

export interface Span {
  readonly days: number;
  /** Stop learning once the span is full. */
  readonly freeze: boolean;
}

export function createDistribution(): Distribution {
  return { days: [], buckets: null, unused: 0, frozen: false };
}

/** Each day, and each time a young reference could double. Returns the values that it drew the buckets from. */
export function redraw(state: Distribution, span: Span, day: number): Values[] | undefined {
  const newDay = state.days.at(-1)?.day !== day;
  const enough = state.buckets
    ? newDay || state.unused >= (state.buckets.rows ?? 0)
    : state.unused >= LEAST_ROWS;
  if (state.unused === 0 || !enough) return undefined;
  const days = state.days.slice(newDay ? -span.days : 0);
  const { digest, labels } = valuesOf(days);
  state.buckets = learnBuckets(digest, labels);
  state.unused = 0;
  state.frozen = span.freeze && newDay && days.length >= span.days;
  if (state.frozen) state.days = [];
  return days;
}

export function acceptValues(state: Distribution, span: Span, day: number, values: Values): void {
  if (state.frozen) return;
  let today = state.days.at(-1);
  if (today?.day !== day) {
    if (today) today.digest = compress(today.digest, DAY_POINTS);
    today = { day, digest: [], labels: [] };
    remember(state.days, today, span.days + 1);
  }
  addValues(today, values);
  state.unused += Math.round(values.labels.reduce((sum, [, count]) => sum + count, weightOf(values.digest)));
}

/** Compresses seldom, since each time blurs a little. */
export function addValues(
  into: Values,
  values: Values,
  points = DAY_POINTS,
  categories = MAX_CATEGORIES,
): void {
  into.digest.push(...values.digest);
  if (into.digest.length > 5 * points) into.digest = compress(into.digest, points);
  if (values.labels.length > 0)
    into.labels = byShare([...sumLabels([...into.labels, ...values.labels])]).slice(0, categories);
}

export function valuesOf(parts: readonly Values[]): {
  digest: Digest;
  labels: Map<string, number>;
  rows: number;
} {
  const digest = parts.flatMap((each) => each.digest);
  const labels = sumLabels(parts.flatMap((each) => each.labels));
  return { digest, labels, rows: [...labels.values()].reduce((sum, count) => sum + count, weightOf(digest)) };
}

function sumLabels(counts: readonly (readonly [string, number])[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const [label, count] of counts) sums.set(label, (sums.get(label) ?? 0) + count);
  return sums;
}
