/** How far a check's score strays in ordinary windows. Scores are in standard deviations of pure sampling noise. */
import { DAY_MS } from '../time/zone.ts';
import { type Bursts, burstLimit, createBursts, notePeak, turnDay } from './bursts.ts';
import { addScore, createHistogram, type Histogram, quantile } from './histogram.ts';
import { SAMPLING_LIMIT } from './scales.ts';

export const SCORES_TO_LEARN = 2;

/** The upper quartile of the absolute value of a standard normal. */
const NORMAL_QUARTILE = 1.15;
const SCORES_TO_OVERRULE = 8;
const PRIOR_SCORES = 24;
/** For normal noise this gives about the same limit as the body does. With fewer scores, the tail is the last incident. */
const TAIL = { share: 0.985, margin: 1.85, scores: 150 };
/** Growth of this much a doubling is seen by chance, so it is not carried on to longer pools. */
const CHANCE_GROWTH = 0.1;
/** Sizes with a mean under `floor` have no more than sampling noise, and are not told apart. */
const SIZE = { memory: 500, prior: 8, clip: 3, floor: 1 };

/** How many scores, and the mean of their sizes. */
type Mean = [scores: number, mean: number];

export interface Noise {
  /** For pools of 1, 2 to 3, 4 to 7... windows. Each has its own, since real noise does not average out. */
  levels: Histogram[];
  /** The single windows on each side of their reference. */
  sides: { rise: Histogram; fall: Histogram };
  bursts: { rise: Bursts; fall: Bursts };
  /** Real noise grows with a window's size, so a busy noon must not set the limit for the night. */
  all: Mean;
  bySize: Record<string, Mean>;
}

/** The scores past which a window is no longer ordinary. Infinity while that is unknown. */
export interface Limits {
  readonly rise: number;
  readonly fall: number;
  /** What the limits have been multiplied by, for the size of the window and of the pool. */
  readonly spread: number;
}

export function createNoise(): Noise {
  const bursts = { rise: createBursts(), fall: createBursts() };
  return {
    levels: [],
    sides: { rise: createHistogram(), fall: createHistogram() },
    bursts,
    all: [0, 0],
    bySize: {},
  };
}

export function levelOf(windows: number): number {
  return 31 - Math.clz32(windows);
}

export function learnScore({ levels }: Noise, level: number, score: number): void {
  while (levels.length <= level) levels.push(createHistogram());
  addScore(levels[level], score);
}

export function learnTail({ sides }: Noise, score: number): void {
  addScore(sides.rise, Math.max(score, 0));
  addScore(sides.fall, Math.min(score, 0));
}

export function learnPeak({ bursts: { rise, fall } }: Noise, score: number, long: boolean): void {
  notePeak(rise, score, long);
  notePeak(fall, -score, long);
}

export function learnSize({ all, bySize }: Noise, size: number, score: number): void {
  const key = classOf(size);
  bySize[key] ??= [0, 0];
  const own = bySize[key];
  const usual = own[0] < SIZE.prior ? Infinity : own[1] + 1;
  const clipped = Math.min(Math.abs(score), SIZE.clip * usual);
  for (const mean of [all, own]) {
    mean[0] = Math.min(mean[0] + 1, SIZE.memory);
    mean[1] += (clipped - mean[1]) / mean[0];
  }
}

/** For single windows, then for pools of twice the size, and so on. With `assume`, unknown noise is sampling noise. */
export function* noiseLimits(
  noise: Noise,
  startMs: number,
  size: number,
  assume: boolean,
  calm: boolean,
): Generator<Limits, never> {
  const { levels, sides, bursts } = noise;
  // A run of findings is one peak, also across midnight, and must not raise its own limit.
  if (calm) for (const side of [bursts.rise, bursts.fall]) turnDay(side, Math.floor(startMs / DAY_MS));
  const [single] = levels;
  const known = single?.total >= (assume ? SCORES_TO_OVERRULE : SCORES_TO_LEARN);
  const body = known ? bodyLimit(single, bursts.rise.peaks.length) : assume ? SAMPLING_LIMIT : Infinity;
  const [rise, fall] = [burstLimit(bursts.rise, body, calm), burstLimit(bursts.fall, body, false)];
  const [riseTail, fallTail] = [tailLimit(sides.rise), tailLimit(sides.fall)];
  const ofSize = known ? spreadOf(noise, size) : 1;
  const quartile = single ? quantile(single, 0.75) : 1;
  // In doublings. As a pool doubles, scores stay as they are if windows are independent, and grow by half a
  // doubling if they move as one. Long pools give few scores, so they lean on the trend of the shorter ones.
  let growth = 0;
  for (let level = 1; ; level++) {
    const spread = ofSize * 2 ** growth;
    // Pooling dilutes the tail of single windows, unless they move as one.
    const diluted = 2 ** (growth - (level - 1) / 2);
    yield {
      rise: Math.max(rise, riseTail * diluted) * spread,
      fall: Math.max(fall, fallTail * diluted) * spread,
      spread,
    };
    const trend = level > 1 ? growth + Math.max(0, growth / (level - 1) - CHANCE_GROWTH) : assume ? 0 : 0.5;
    const scores = levels[level]?.total ?? 0;
    const seen = scores > 0 ? Math.log2(quantile(levels[level], 0.75) / quartile) : 0;
    growth = Math.min(
      Math.max((scores * seen + PRIOR_SCORES * trend) / (scores + PRIOR_SCORES), 0),
      level / 2,
    );
  }
}

/** Few scores may be small by chance. And what is beyond sampling noise differs by day, so few days may be too. */
function bodyLimit(histogram: Histogram, days: number): number {
  const limit = (SAMPLING_LIMIT * quantile(histogram, 0.75) * (1 + 3 / histogram.total)) / NORMAL_QUARTILE;
  return limit + (Math.max(0, limit - SAMPLING_LIMIT) * 2) / Math.max(days, 2) ** 2;
}

function tailLimit(side: Histogram): number {
  return side.total < TAIL.scores ? 0 : TAIL.margin * quantile(side, TAIL.share);
}

/** A size with few scores stays near 1. */
function spreadOf({ all, bySize }: Noise, size: number): number {
  const [scores, mean] = bySize[classOf(size)] ?? [0, 0];
  return (Math.max(mean, SIZE.floor) / Math.max(all[1], SIZE.floor)) ** (scores / (scores + SIZE.prior));
}

function classOf(size: number): number {
  return size > 0 ? Math.floor(Math.log2(size)) + 64 : 0;
}
