/** A reference distribution as buckets, and a window's values counted into them. */
import { psiTerm } from '../evidence/scales.ts';
import type { WindowValues } from '../summaries/values.ts';
import { compress, type Digest, nextAbove, weightOf } from './digest.ts';

export interface Buckets {
  /** Numbers fall in (low, high] between ascending edges. */
  readonly edges: readonly number[];
  /** One more than there are edges. Empty for a column of categories, where a number is a category too. */
  readonly shares: readonly number[];
  /** Largest share first. */
  readonly categories: readonly (readonly [label: string, share: number])[];
  /** How many values it was measured on; null when printed. */
  readonly rows: number | null;
  /** It holds for one hour of the day. */
  readonly hourly?: true;
}

/** A value with this share of the reference is a tie, and gets a bucket of its own. */
const TIED_SHARE = 0.05;
/** Rarer categories count in the PSI one by one, but in the evidence together. */
const EVIDENCE_CATEGORIES = 30;

export function learnBuckets(points: Digest, labels: ReadonlyMap<string, number>): Buckets {
  const digest = compress(points, Infinity);
  const numbers = weightOf(digest);
  const rows = [...labels.values()].reduce((sum, count) => sum + count, numbers);
  const edges: number[] = [];
  let below = 0;
  for (const [value, weight] of digest) {
    const decileOf = (cumulative: number): number =>
      Math.min(9, Math.floor((cumulative / numbers) * 10 + 1e-9));
    const tied = weight >= TIED_SHARE * numbers;
    const justBelow = Math.max(-nextAbove(-value), -Number.MAX_VALUE);
    if (tied && edges.at(-1) !== justBelow) edges.push(justBelow);
    if (tied || decileOf(below + weight) > decileOf(below)) edges.push(value);
    below += weight;
  }
  const shares = digest.length > 0 ? new Array<number>(edges.length + 1).fill(0) : [];
  for (const [value, weight] of digest) shares[bucketOf(edges, value)] += weight / rows;
  return {
    edges,
    shares,
    categories: byShare([...labels].map(([label, count]) => [label, count / rows])),
    rows,
  };
}

export function byShare(categories: [string, number][]): [string, number][] {
  return categories.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
}

export interface Comparison {
  readonly psi: number;
  /** For `bucketScale`. */
  readonly sample: number[];
  /** The window's share of each numeric bucket, then of each category by rank. */
  readonly current: number[];
}

export function compare({ edges, shares, categories }: Buckets, values: WindowValues): Comparison {
  const { numbers } = values;
  const rows = numbers.length + values.labelled;
  const labels = new Map(values.labels);
  const counts = new Array<number>(shares.length).fill(0);
  if (shares.length > 0) {
    countInto(counts, edges, numbers);
  } else {
    for (const value of numbers) labels.set(String(value), (labels.get(String(value)) ?? 0) + 1);
  }

  const current = [...counts, ...categories.map(([label]) => labels.get(label) ?? 0)].map(
    (count) => count / rows,
  );
  let psi = 0;
  const sample: number[] = [];
  const rest = [0, 0];
  const add = (count: number, share: number, alone: boolean): void => {
    psi += psiTerm(count / rows, share);
    if (alone) {
      sample.push(count, share * rows);
    } else {
      rest[0] += count;
      rest[1] += share * rows;
    }
  };
  for (const [bucket, share] of shares.entries()) add(counts[bucket], share, true);
  // In the labels' order, so that samples still pool after two categories change rank.
  const common = categories.slice(0, EVIDENCE_CATEGORIES).sort((a, b) => (a[0] < b[0] ? -1 : 1));
  [...common, ...categories.slice(EVIDENCE_CATEGORIES)].forEach(([label, share], rank) => {
    add(labels.get(label) ?? 0, share, rank < EVIDENCE_CATEGORIES);
    labels.delete(label);
  });
  // Sorted, because a floating-point sum depends on its order.
  for (const count of [...labels.values()].sort((a, b) => a - b)) add(count, 0, false);
  return { psi, sample: [...sample, ...rest], current };
}

/** As `bucketOf` for each value, by a binary search with no branch. */
function countInto(counts: number[], edges: readonly number[], values: Float64Array): void {
  const half = 1 << (31 - Math.clz32(edges.length || 1));
  const limits = new Float64Array(2 * half).fill(Infinity);
  limits.set(edges);
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    let bucket = 0;
    for (let step = half; step > 0; step >>= 1)
      bucket += Math.imul(step, +(value > limits[bucket + step - 1]));
    counts[bucket]++;
  }
}

export function bucketOf(edges: ArrayLike<number>, value: number): number {
  let bucket = 0;
  for (let at = 0; at < edges.length; at++) bucket += +(value > edges[at]);
  return bucket;
}
