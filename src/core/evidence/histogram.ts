/** Sizes of scores on a logarithmic scale. It is small, and lets old weeks fade. */

const BINS_PER_DOUBLING = 4;
const SMALLEST_SCORE = 2 ** -4;
const BINS = 80;
const BIN_TOPS = Array.from({ length: BINS }, (_, bin) => SMALLEST_SCORE * 2 ** (bin / BINS_PER_DOUBLING));
const MEMORY = 4096;

export interface Histogram {
  total: number;
  bins: number[];
}

export function createHistogram(): Histogram {
  return { total: 0, bins: [] };
}

export function addScore(histogram: Histogram, score: number): void {
  const exact = Math.ceil(Math.log2(Math.abs(score) / SMALLEST_SCORE) * BINS_PER_DOUBLING);
  const bin = Math.min(Math.max(exact, 0), BINS - 1);
  while (histogram.bins.length <= bin) histogram.bins.push(0);
  histogram.bins[bin]++;
  if (++histogram.total < MEMORY) return;
  histogram.bins = histogram.bins.map((count) => Math.round(count * 8) / 16);
  histogram.total = histogram.bins.reduce((sum, count) => sum + count, 0);
}

/** Interpolated within its bin. */
export function quantile({ total, bins }: Histogram, share: number): number {
  let bin = bins.length - 1;
  let wanted = (1 - share) * total;
  while (bin > 0 && bins[bin] < wanted) wanted -= bins[bin--];
  return bin > 0 ? BIN_TOPS[bin] - (BIN_TOPS[bin] - BIN_TOPS[bin - 1]) * (wanted / bins[bin]) : BIN_TOPS[0];
}
