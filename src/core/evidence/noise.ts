/**
 * How far a check's score strays in ordinary windows. Scores are in standard deviations of pure sampling
 * noise. They are kept as a histogram, which is small and lets old weeks fade.
 */

/** Normal noise passes this about once in 150,000 windows. */
export const SAMPLING_LIMIT = 4.5;

const BINS_PER_DOUBLING = 4;
const SMALLEST_SCORE = 2 ** -4;
const BINS = 80;
const MEMORY = 4096;
/** The upper quartile of the absolute value of a standard normal. */
const NORMAL_QUARTILE = 1.15;
/** With fewer scores, the top percent would be the last incident. */
const TAIL_SCORES = 200;
const TAIL_MARGIN = 1.5;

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

/** The score past which a window is no longer ordinary, given how many independent scores stand behind it. */
export function noiseLimit(noise: Noise, independent: number): number {
  const smallSample = 1 + 3 / independent;
  const body = ((SAMPLING_LIMIT * quantile(noise, 0.75)) / NORMAL_QUARTILE) * smallSample;
  return noise.total < TAIL_SCORES ? body : Math.max(body, TAIL_MARGIN * quantile(noise, 0.99));
}

function quantile({ total, bins }: Noise, share: number): number {
  let bin = 0;
  for (let below = bins[0]; below < share * total && bin < bins.length - 1; ) below += bins[++bin];
  return SMALLEST_SCORE * 2 ** (bin / BINS_PER_DOUBLING);
}
