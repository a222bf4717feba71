/** A distribution in a few weighted points, ascending once compressed. Tied values stay exact. */
export type Digest = [value: number, weight: number][];

const WINDOW_POINTS = 50;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
/** Below this, sorting beats partitioning. */
const SORT_BELOW = 64;

/**
 * Evenly spaced order statistics of `values`, which are reordered. `phase` shifts the ranks from one
 * window to the next, so that many windows do not all leave the same gaps.
 */
export function digestOf(values: Float64Array, phase: number, most = WINDOW_POINTS): Digest {
  const points = Math.min(values.length, most);
  const weight = values.length / points;
  const shift = Math.abs(phase * GOLDEN_RATIO) % 1;
  const ranks = Array.from({ length: points }, (_, at) =>
    Math.min(values.length - 1, Math.floor((at + shift) * weight)),
  );
  select(values, 0, values.length, ranks);
  // Digests are stored as JSON, which has neither infinities nor a negative zero.
  return ranks.map((rank) => [
    Math.min(Math.max(values[rank], -Number.MAX_VALUE), Number.MAX_VALUE) + 0,
    weight,
  ]);
}

/** At most `points` points, one per distinct value. */
export function compress(digest: Digest, points: number): Digest {
  const distinct: Digest = [];
  for (const [value, weight] of digest.toSorted((a, b) => a[0] - b[0])) {
    const last = distinct.at(-1);
    if (last?.[0] === value) last[1] += weight;
    else distinct.push([value, weight]);
  }
  if (distinct.length <= points) return distinct;
  const step = weightOf(distinct) / points;
  const kept: Digest = [];
  let below = 0;
  for (const [value, weight] of distinct) {
    const steps = Math.round((below + weight) / step) - Math.round(below / step);
    if (steps > 0) kept.push([value, steps * step]);
    below += weight;
  }
  return kept;
}

export function weightOf(digest: Digest): number {
  return digest.reduce((sum, [, weight]) => sum + weight, 0);
}

/** Quickselect for many ranks at once: afterwards each rank holds the value that sorting would put there. */
export function select(
  values: Float64Array,
  from: number,
  to: number,
  ranks: readonly number[],
  depth = 0,
): void {
  if (ranks.length === 0) return;
  if (to - from < SORT_BELOW || depth > 40) {
    values.subarray(from, to).sort();
    return;
  }
  const [, pivot] = [1, 2, 3].map((part) => values[from + (((to - from) * part) >> 2)]).sort((a, b) => a - b);
  const below = partition(values, from, to, pivot);
  // When the pivot is the least value, set its ties aside, or there would be no progress.
  const above = below > from ? below : partition(values, from, to, nextAbove(pivot));
  if (above === from) return;
  const lower = ranks.filter((rank) => rank < below);
  const upper = ranks.filter((rank) => rank >= above);
  select(values, from, below, lower, depth + 1);
  select(values, above, to, upper, depth + 1);
}

/** Moves values under `limit` to the front, without a branch that the processor would mispredict. */
function partition(values: Float64Array, from: number, to: number, limit: number): number {
  let front = from;
  for (let at = from; at < to; at++) {
    const value = values[at];
    values[at] = values[front];
    values[front] = value;
    front += +(value < limit);
  }
  return front;
}

const float = new Float64Array(1);
const bits = new BigInt64Array(float.buffer);

/** The least double above `value`. */
export function nextAbove(value: number): number {
  if (value === Infinity) return value;
  float[0] = value + 0;
  bits[0] += value < 0 ? -1n : 1n;
  return float[0];
}
