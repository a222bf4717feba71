/** A window's score and limit: alone, then with more and more of the windows before it. */
import type { Evidence, Question } from './evidence.ts';
import { type Limits, levelOf, noiseLimits } from './noise.ts';
import { MAX_POOL_WINDOWS } from './pool.ts';
import { SAMPLING_LIMIT } from './scales.ts';

/** `ok` needs enough rows that a critical excess would reach this share of the limit. */
const POWER = 0.6;

export interface Pooled {
  readonly windows: number;
  readonly excess: number;
  readonly score: number;
  /** Infinity while the noise is unknown. */
  limit: number;
  /** The factor by which this pool's noise exceeds that of a single window of middling size. */
  readonly spread: number;
  readonly powerful: boolean;
  /** An excess at the warning threshold would stand out from sampling noise. Other noise does not pool away. */
  readonly thick: boolean;
}

/** Stops at the first pool that is thick. `single` has the limits of the window alone. */
export function poolsOf(
  { pool, noise, episode }: Evidence,
  question: Question,
): { pools: Pooled[]; single: Limits } {
  const { scale, thresholds, reference } = question;
  const pools: Pooled[] = [];
  const sum = [...question.sample];
  const limits = noiseLimits(
    noise,
    question.startMs,
    question.size,
    reference === 'printed',
    episode === null,
  );
  let learned = limits.next().value;
  const floor = scale.mayBeSteady(sum) ? 0 : SAMPLING_LIMIT;
  const single = {
    spread: learned.spread,
    rise: Math.max(learned.rise, floor),
    fall: Math.max(learned.fall, floor),
  };
  for (let windows = 1, level = 0; ; ) {
    for (; level < levelOf(windows); level++) learned = limits.next().value;
    const score = scale.score(sum);
    const limit = Math.max(
      score < 0 ? learned.fall : learned.rise,
      scale.mayBeSteady(sum) ? 0 : SAMPLING_LIMIT,
    );
    const samplingLimit = Math.min(limit, SAMPLING_LIMIT);
    const full = windows >= MAX_POOL_WINDOWS;
    const thick = full || scale.scoreOfExcess(sum, thresholds.warn) >= samplingLimit;
    const powerful =
      thick ||
      pools.at(-1)?.powerful ||
      scale.scoreOfExcess(sum, thresholds.critical) >= POWER * samplingLimit;
    const excess = windows === 1 ? question.excess : scale.excess(sum);
    pools.push({ windows, excess, score, limit, spread: learned.spread, powerful, thick });

    const earlier = pool[pools.length - 1];
    if (thick || !earlier) return { pools, single };
    windows += earlier.windows;
    for (let at = 0; at < sum.length; at++) sum[at] += earlier.sample[at];
  }
}
