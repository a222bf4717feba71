/**
 * How far a check's score strays in ordinary windows. Scores are in standard deviations of pure sampling
 * noise. They are kept as a histogram, which is small and lets old weeks fade.
 */

/** Normal noise passes this about once in 150,000 windows. */
export const SAMPLING_LIMIT = 4.5;

const BINS_PER_DOUBLING = 4;
const SMALLEST_SCORE = 2 ** -4;
const BINS = 80;
const BIN_TOPS = Array.from({ length: BINS }, (_, bin) => SMALLEST_SCORE * 2 ** (bin / BINS_PER_DOUBLING));
const MEMORY = 4096;
/** The upper quartile of the absolute value of a standard normal. */
const NORMAL_QUARTILE = 1.15;
/** With fewer scores, the top percent would be the last incident. */
const TAIL_SCORES = 200;
const TAIL_MARGIN = 1.5;
const SCORES_TO_LEARN = 2;
const SCORES_TO_OVERRULE = 8;
const PRIOR_SCORES = 24;

export interface Noise {
  total: number;
  bins: number[];
}

export function createNoise(): Noise {
  return { total: 0, bins: [] };
}

export function learnScore(noise: Noise, score: number): void {
  const exact = Math.ceil(Math.log2(Math.abs(score) / SMALLEST_SCORE) * BINS_PER_DOUBLING);
  const bin = Math.min(Math.max(exact, 0), BINS - 1);
  while (noise.bins.length <= bin) noise.bins.push(0);
  noise.bins[bin]++;
  if (++noise.total < MEMORY) return;
  noise.bins = noise.bins.map((count) => Math.round(count * 8) / 16);
  noise.total = noise.bins.reduce((sum, count) => sum + count, 0);
}

/**
 * The score past which a window is no longer ordinary, then the same for pools of twice the size, and so on.
 * Infinity while the noise is unknown, unless sampling noise may be assumed.
 */
export function* noiseLimits(levels: readonly Noise[], assume: boolean): Generator<number, never> {
  const [single] = levels;
  const known = single?.total >= (assume ? SCORES_TO_OVERRULE : SCORES_TO_LEARN);
  // Few scores may be small by chance.
  const body = known
    ? (SAMPLING_LIMIT * quantile(single, 0.75) * (1 + 3 / single.total)) / NORMAL_QUARTILE
    : 0;
  const limit = known ? Math.max(body, tailLimit(single)) : assume ? SAMPLING_LIMIT : Infinity;
  yield limit;
  // In doublings. As a pool doubles, scores stay as they are if windows are independent, and grow by half a
  // doubling if they move as one. Long pools give few scores, so they lean on the trend of the shorter ones.
  let growth = 0;
  for (let level = 1; ; level++) {
    const noise = levels[level];
    const trend = level > 1 ? (growth * level) / (level - 1) : assume ? 0 : 0.5;
    const scores = noise?.total ?? 0;
    const seen = scores > 0 ? Math.log2(quantile(noise, 0.75) / quantile(single, 0.75)) : 0;
    growth = Math.min(
      Math.max((scores * seen + PRIOR_SCORES * trend) / (scores + PRIOR_SCORES), 0),
      level / 2,
    );
    yield Math.max(limit * 2 ** growth, scores > 0 ? tailLimit(noise) : 0);
  }
}

function tailLimit(noise: Noise): number {
  return noise.total < TAIL_SCORES ? 0 : TAIL_MARGIN * quantile(noise, 0.99);
}

function quantile({ total, bins }: Noise, share: number): number {
  let bin = 0;
  for (let below = bins[0]; below < share * total && bin < bins.length - 1; ) below += bins[++bin];
  return BIN_TOPS[bin];
}
