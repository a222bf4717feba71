/**
 * The samples of recent thin windows. Older ones are summed into blocks that double in size, so that a
 * few hundred windows cost a dozen samples and can still be cut off at many lengths.
 */

/** Counts that describe a window. The sample of several windows is the sum of theirs. */
export type Sample = readonly number[];

/** Newest first. */
export type Pool = { windows: number; sample: Sample }[];

export const MAX_POOL_WINDOWS = 256;
/** Expected counts are stored to this many parts, which keeps checkpoints short. */
const PRECISION = 1e4;

export function addToPool(pool: Pool, sample: Sample): void {
  pool.unshift({ windows: 1, sample: sample.map(rounded) });
  // Three blocks of one size become one of that size and one of the next.
  for (let at = 2; at < pool.length && pool[at].windows === pool[at - 2].windows; at++) {
    const [newer, older] = [pool[at - 1], pool[at]];
    const sum = newer.sample.map((count, which) => rounded(count + older.sample[which]));
    pool.splice(at - 1, 2, { windows: newer.windows * 2, sample: sum });
  }
}

/** Keeps the newest blocks that together have at most this many windows. */
export function trimPool(pool: Pool, windows: number): void {
  let total = 0;
  const excess = pool.findIndex((block) => {
    total += block.windows;
    return total > windows;
  });
  if (excess >= 0) pool.length = excess;
}

function rounded(count: number): number {
  return Math.round(count * PRECISION) / PRECISION;
}
