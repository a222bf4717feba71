/** The distribution of a column over the last days that had accepted values. */
import { MAX_CATEGORIES, type WindowValues } from '../summaries/values.ts';
import { type Buckets, byShare, learnBuckets } from './buckets.ts';
import { compress, type Digest, digestOf } from './digest.ts';
import { remember } from './recent.ts';

const DAY_POINTS = 200;
const LEAST_ROWS = 50;

interface Day {
  day: number;
  digest: Digest;
  labels: [string, number][];
}

export interface Distribution {
  /** Oldest first. The last may still be filling. */
  days: Day[];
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

/** Redrawn each day, and each time a young reference could double. */
export function bucketsFor(state: Distribution, span: Span, day: number): Buckets | null {
  const newDay = state.days.at(-1)?.day !== day;
  const enough = state.buckets
    ? newDay || state.unused >= (state.buckets.rows ?? 0)
    : state.unused >= LEAST_ROWS;
  if (state.unused > 0 && enough) {
    const days = state.days.slice(newDay ? -span.days : 0);
    const digest = days.flatMap((each) => each.digest);
    state.buckets = learnBuckets(digest, sumLabels(days.flatMap((each) => each.labels)));
    state.unused = 0;
    state.frozen = span.freeze && newDay && days.length >= span.days;
    if (state.frozen) state.days = [];
  }
  return state.buckets;
}

export function acceptValues(
  state: Distribution,
  span: Span,
  day: number,
  window: number,
  values: WindowValues,
): void {
  if (state.frozen) return;
  let today = state.days.at(-1);
  if (today?.day !== day) {
    if (today) today.digest = compress(today.digest, DAY_POINTS);
    today = { day, digest: [], labels: [] };
    remember(state.days, today, span.days + 1);
  }
  today.digest.push(...digestOf(values.numbers, window));
  if (today.digest.length > 5 * DAY_POINTS) today.digest = compress(today.digest, DAY_POINTS);
  today.labels = byShare([...sumLabels([...today.labels, ...values.labels])]).slice(0, MAX_CATEGORIES);
  state.unused += values.numbers.length + values.labelled;
}

function sumLabels(counts: readonly (readonly [string, number])[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const [label, count] of counts) sums.set(label, (sums.get(label) ?? 0) + count);
  return sums;
}
