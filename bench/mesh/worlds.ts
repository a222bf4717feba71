/** Regression models whose faults are known from how they are built. The metric is the mean squared error. */
import { upTo } from '../../src/core/mesh/game.ts';
import type { Random } from '../../src/core/random.ts';

export interface Conditions {
  readonly feeds: number;
  readonly rows: number;
  /** The standard deviation of the labels' noise. Each true cause has a weight of about 1. */
  readonly noise: number;
}

export interface World {
  readonly feeds: string[];
  readonly truth: string[];
  /** By feed: how far its mean has moved. */
  readonly drift: number[];
  score(question: { degraded: string[] }): Float64Array;
}

/** Each list is a term of the model, the product of those feeds. One wrong factor spoils it as much as all. */
export const CASES = {
  'additive causes': [[0], [1]],
  'redundant pair': [[0, 1]],
  'three-way common cause': [[0, 1, 2]],
};

/**
 * Feeds are signs, and a broken one sends signs of its own. Besides the causes, a minor feed is broken, half of
 * the others are broken but unused, and the rest are healthy.
 */
export function brokenWorld(
  causes: number[][],
  { feeds: count, rows, noise }: Conditions,
  random: Random,
): World {
  const minor = causes.flat().length;
  const signs = (chance: number) => Float64Array.from(upTo(rows), () => (random.chance(chance) ? 1 : -1));
  const healthy = upTo(count).map(() => signs(0.5));
  const current = healthy.map((values, role) =>
    role <= minor || role % 2 ? signs(random.between(0.5, 0.9)) : values,
  );
  const terms = [
    ...causes.map((roles) => ({ roles, weight: random.between(0.9, 1.1) })),
    { roles: [minor], weight: random.between(0.2, 0.4) },
  ];
  const names = random.shuffle(upTo(count)).map((number) => `feed${number}`);
  const predict = (degraded: readonly string[]): Float64Array => {
    const predictions = new Float64Array(rows);
    for (const { roles, weight } of terms) {
      const term = new Float64Array(rows).fill(weight);
      for (const role of roles) {
        const values = (degraded.includes(names[role]) ? current : healthy)[role];
        for (let row = 0; row < rows; row++) term[row] *= values[row];
      }
      for (let row = 0; row < rows; row++) predictions[row] += term[row];
    }
    return predictions;
  };
  const labels = predict([]).map((value) => value + noise * random.normal());
  const feeds = names.toSorted();
  const total = (values: Float64Array) => values.reduce((sum, value) => sum + value);
  return {
    feeds,
    truth: names.slice(0, minor),
    drift: feeds
      .map((name) => names.indexOf(name))
      .map((role) => Math.abs(total(current[role]) - total(healthy[role]))),
    score: ({ degraded }) => squaredErrors(predict(degraded), labels),
  };
}

function squaredErrors(predictions: Float64Array, labels: Float64Array): Float64Array {
  for (let row = 0; row < labels.length; row++) predictions[row] = (predictions[row] - labels[row]) ** 2;
  return predictions;
}

/**
 * A linear model of independent normal feeds, so that in the long run no set has a dividend. `memory` is the
 * correlation between one row and the next.
 */
export function additiveWorld({ feeds: count, rows, noise }: Conditions, memory: number, random: Random) {
  const series = (scale: number): Float64Array => {
    let level = random.normal();
    return Float64Array.from(upTo(rows), () => {
      level = memory * level + Math.sqrt(1 - memory ** 2) * random.normal();
      return scale * level;
    });
  };
  const feeds = upTo(count).map((number) => `feed${number}`);
  const terms = feeds.map(() => random.between(0.5, 1.5)).map((weight) => [series(weight), series(weight)]);
  const predict = (degraded: readonly string[]): Float64Array => {
    const predictions = new Float64Array(rows);
    for (const [feed, name] of feeds.entries()) {
      const term = terms[feed][Number(degraded.includes(name))];
      for (let row = 0; row < rows; row++) predictions[row] += term[row];
    }
    return predictions;
  };
  const errors = series(noise);
  const labels = predict([]).map((value, row) => value + errors[row]);
  return { feeds, score: ({ degraded }: { degraded: string[] }) => squaredErrors(predict(degraded), labels) };
}

/** Each feed lowers the chance that a row is right. Every score draws its rows afresh, so sets of all sizes are noisy. */
export function redrawnWorld(count: number, rows: number, random: Random) {
  const feeds = upTo(count).map((number) => `feed${number}`);
  const costs = feeds.map(() => random.between(0.05, 0.12));
  const score = ({ degraded }: { degraded: string[] }): Float64Array => {
    const chance = degraded.reduce((left, name) => left - costs[feeds.indexOf(name)], 0.9);
    return new Float64Array(rows).map(() => Number(random.chance(chance)));
  };
  return { feeds, score };
}
