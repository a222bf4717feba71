/** Statistics of numbers that are all at hand. None depends on their order. */
import { select } from '../../baselines/digest.ts';
import { addTerm, createSum, totalOf } from '../../summaries/exact-sum.ts';

function sumOf(count: number, termAt: (index: number) => number): number {
  const sum = createSum();
  for (let index = 0; index < count; index++) addTerm(sum, termAt(index));
  return totalOf(sum);
}

export function between(low: number, high: number, fraction: number): number {
  if (fraction === 0 || low === high) return low;
  return Number.isFinite(low) ? low + (high - low) * fraction : low;
}

/** Interpolated as numpy's are by default. The values are reordered. */
export function quantilesOf(values: Float64Array, shares: readonly number[]): number[] {
  const ranks = shares.map((share) => share * (values.length - 1));
  select(values, 0, values.length, [...ranks.map(Math.floor), ...ranks.map(Math.ceil)]);
  return ranks.map((rank) => between(values[Math.floor(rank)], values[Math.ceil(rank)], rank % 1));
}

export function meanOf(values: Float64Array): number {
  const mean = sumOf(values.length, (at) => values[at]) / values.length;
  // The correction makes the mean of equal values that value.
  return mean + sumOf(values.length, (at) => values[at] - mean) / values.length;
}

/** `lost` is numpy's ddof: 1 for a sample, and 0 for a population. */
export function deviationOf(values: Float64Array, mean: number, lost: number): number {
  return Math.sqrt(sumOf(values.length, (at) => (values[at] - mean) ** 2) / (values.length - lost));
}

export interface Line {
  /** At x = 0. */
  readonly intercept: number;
  /** Undefined when every x is the same. */
  readonly slope: number | undefined;
  readonly rmsResidual: number;
}

export function fitLine(xs: Float64Array, ys: Float64Array): Line {
  const { length } = xs;
  const [meanX, meanY] = [meanOf(xs), meanOf(ys)];
  const spread = sumOf(length, (at) => (xs[at] - meanX) ** 2);
  const slope = spread > 0 ? sumOf(length, (at) => (xs[at] - meanX) * (ys[at] - meanY)) / spread : 0;
  const squares = sumOf(length, (at) => (ys[at] - meanY - slope * (xs[at] - meanX)) ** 2);
  return {
    intercept: meanY - slope * meanX,
    slope: spread > 0 ? slope : undefined,
    rmsResidual: Math.sqrt(squares / length),
  };
}
