/** A drift comparison as a chart may show it. Verdicts travel widely, so it gives no row's value away. */
import type { Buckets } from '../baselines/buckets.ts';
import type { BucketChart } from '../events.ts';

const SHOWN_CATEGORIES = 10;

/** Buckets last a day, and rounding their edges for every window would cost more than the comparison. */
const frames = new WeakMap<Buckets, Omit<BucketChart, 'current'>>();

/** `current` has the window's share of each numeric bucket, then of each category by rank. */
export function chartOf(buckets: Buckets, current: readonly number[], nameCategories: boolean): BucketChart {
  const frame = frames.get(buckets) ?? frameOf(buckets, nameCategories);
  frames.set(buckets, frame);
  const { edges, categories, reference } = frame;
  return { edges, categories, reference, current: shown(buckets, current) };
}

function frameOf(buckets: Buckets, nameCategories: boolean): Omit<BucketChart, 'current'> {
  const { edges, shares, categories, rows } = buckets;
  const printed = rows === null;
  const names = categories.slice(0, SHOWN_CATEGORIES).map(([label]) => label);
  return {
    edges: printed ? [...edges] : coarsened(edges),
    categories: printed || nameCategories ? names : names.map((_, rank) => `#${rank + 1}`),
    reference: shown(buckets, [...shares, ...categories.map(([, share]) => share)]),
  };
}

/** The last share is that of everything else. */
function shown({ shares, categories }: Buckets, all: readonly number[]): number[] {
  const kept = all.slice(0, shares.length + Math.min(categories.length, SHOWN_CATEGORIES));
  kept.push(Math.max(0, 1 - kept.reduce((sum, share) => sum + share, 0)));
  return kept.map((share) => Math.round(share * 1000) / 1000);
}

/** Learned edges are values that rows had. They are shown to about a hundredth of their span. */
function coarsened(edges: readonly number[]): number[] {
  const last = edges[edges.length - 1];
  const size = Math.max(Math.abs(edges[0]), Math.abs(last));
  // A column with one value has only that value's two edges, and no span.
  const span = edges.length > 2 ? last - edges[0] : size;
  const place = Math.floor(Math.log10(span)) - 1;
  return edges
    .map((edge) => {
      const digits = Math.floor(Math.log10(Math.abs(edge))) - place + 1;
      return digits >= 1 ? Number(edge.toPrecision(Math.min(digits, 15))) : 0;
    })
    .map((edge) => (Number.isFinite(edge) ? edge : Math.sign(edge) * Number.MAX_VALUE));
}
