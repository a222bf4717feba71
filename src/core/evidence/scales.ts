/** Scores are signed roots of likelihood ratios, which stay close to normal where counts are small. */
import type { Scale } from './evidence.ts';
import type { Sample } from './pool.ts';

/** Normal noise passes this about once in 150,000 windows. */
export const SAMPLING_LIMIT = 4.5;

/** Nothing is impossible: where none were expected, one event is surprising but not infinitely so. */
const LEAST_EXPECTED = 0.25;

/** Twice the Poisson log-likelihood ratio. Summed over buckets, it is the G statistic. */
export function deviance(observed: number, expected: number): number {
  const floored = observed > expected ? Math.max(expected, Math.min(observed, LEAST_EXPECTED)) : expected;
  return Math.max(0, 2 * ((observed > 0 ? observed * Math.log(observed / floored) : 0) - observed + floored));
}

function countScore(observed: number, expected: number): number {
  return Math.sign(observed - expected) * Math.sqrt(deviance(observed, expected));
}

/** The inverse of Anscombe's residual, which is close to `countScore`. */
function countAt(expected: number, score: number): number {
  const root = Math.cbrt(Math.max(expected, LEAST_EXPECTED));
  const power = Math.max(0, root * root + (score * Math.sqrt(root)) / 1.5);
  return power * Math.sqrt(power);
}

/** Samples are [observed, expected]; the excess is relative. */
export const countScale: Scale = {
  excess: ([observed, expected]) => (observed - expected) / Math.max(expected, 1),
  score: ([observed, expected]) => countScore(observed, expected),
  scoreOfExcess: ([, expected], excess) => countScore(expected * (1 + excess), expected),
  mayBeSteady: ([, expected]) => expected >= 1,
  measureAt: ([, expected], score) => countAt(expected, score),
};

/** Amounts have no sampling theory. Until their noise is learned, it is taken for this share of them. */
const AMOUNT_NOISE = 0.01;

function relativeChange([observed, expected]: Sample): number {
  return expected === 0 ? Math.sign(observed) : (observed - expected) / Math.abs(expected);
}

/** Samples are [observed, expected] in any unit. They never pool. */
export const amountScale: Scale = {
  excess: relativeChange,
  score: (sample) => relativeChange(sample) / AMOUNT_NOISE,
  scoreOfExcess: () => Infinity,
  mayBeSteady: () => true,
  measureAt: ([, expected], score) => expected + Math.abs(expected) * score * AMOUNT_NOISE,
};

function rateScore(count: number, rows: number, expected: number): number {
  return (
    Math.sign(count - expected) *
    Math.sqrt(deviance(count, expected) + deviance(rows - count, rows - expected))
  );
}

/** Below this many expected events, most windows have none whatever the noise is. */
const STEADY_EVENTS = 2;

/** Samples are [count, rows, expected count]; the excess is a rise in the rate. */
export const rateScale: Scale = {
  excess: ([count, rows, expected]) => Math.max(0, (count - expected) / rows),
  score: ([count, rows, expected]) => rateScore(count, rows, expected),
  scoreOfExcess: ([, rows, expected], excess) =>
    expected + excess * rows >= rows ? Infinity : rateScore(expected + excess * rows, rows, expected),
  mayBeSteady: ([, , expected]) => expected >= STEADY_EVENTS,
  measureAt: ([, rows, expected], score) =>
    Math.min(1, countAt(expected, score * Math.sqrt(Math.max(0, 1 - expected / rows))) / rows),
};

const SHARE_FLOOR = 1e-4;
/** Brings the chance of passing the sampling limit, with ten buckets, from 2 in 100,000 to about 1 in a million. */
const TAIL_CORRECTION = 0.85;

/** One bucket's part of the population stability index. */
export function psiTerm(share: number, referenceShare: number): number {
  const now = Math.max(share, SHARE_FLOOR);
  const before = Math.max(referenceShare, SHARE_FLOOR);
  return (now - before) * Math.log(now / before);
}

/**
 * Samples are each bucket's observed count followed by its expected count; the excess is the PSI.
 * A reference that was itself measured on few rows makes every comparison with it noisier, and more so the
 * more rows are compared with it. Where each hour has its own, that is at most an hour's rows.
 */
export function bucketScale(referenceRows: number, mostCompared = Infinity): Scale {
  const total = (sample: Sample, term: (observed: number, expected: number) => number): number => {
    let sum = 0;
    for (let at = 0; at < sample.length; at += 2) sum += term(sample[at], sample[at + 1]);
    return sum;
  };
  const rowsOf = (sample: Sample): number => total(sample, (observed) => observed);
  const freedomOf = (sample: Sample): number =>
    Math.max(1, total(sample, (_, expected) => +(expected > 0)) - 1);
  // Fisher: the root of twice a chi-squared variable is close to normal, but for a heavier far tail.
  const normal = (statistic: number, freedom: number): number =>
    TAIL_CORRECTION * (Math.sqrt(2 * statistic) - Math.sqrt(2 * freedom - 1));
  const shrink = (sample: Sample): number => 1 / (1 + Math.min(rowsOf(sample), mostCompared) / referenceRows);
  return {
    excess(sample) {
      const rows = rowsOf(sample);
      return total(sample, (observed, expected) => psiTerm(observed / rows, expected / rows));
    },
    score: (sample) => Math.max(0, normal(total(sample, deviance) * shrink(sample), freedomOf(sample))),
    scoreOfExcess: (sample, psi) =>
      normal(psi * rowsOf(sample) * shrink(sample) + freedomOf(sample), freedomOf(sample)),
    mayBeSteady: () => false,
    measureAt: (sample, score) =>
      score < 0
        ? 0
        : (score / TAIL_CORRECTION + Math.sqrt(2 * freedomOf(sample) - 1)) ** 2 /
          (2 * rowsOf(sample) * shrink(sample)),
  };
}
