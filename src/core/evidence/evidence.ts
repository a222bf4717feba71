/** A threshold says what matters; this says whether passing it is real. Thin windows pool with earlier ones. */
import type { Outcome } from '../events.ts';
import { createNoise, learnScore, type Noise, noiseLimit, SAMPLING_LIMIT } from './noise.ts';
import { addToPool, MAX_POOL_WINDOWS, type Pool, type Sample, trimPool } from './pool.ts';

export interface Thresholds {
  readonly warn: number;
  readonly critical: number;
}

/** How one kind of check reads a sample. */
export interface Scale {
  /** The departure from the reference, in the thresholds' unit. Negative only where a fall matters too. */
  excess(sample: Sample): number;
  /** The departure in standard deviations of sampling noise. */
  score(sample: Sample): number;
  /** The score that an excess of this size would have in a sample as large as this. */
  scoreOfExcess(sample: Sample, excess: number): number;
  /** Whether a steady history shows real steadiness, and not just that the event is rare. */
  mayBeSteady(sample: Sample): boolean;
}

export interface Evidence {
  pool: Pool;
  /** For pools of 1, 2 to 3, 4 to 7... windows. Each size has its own, since real noise does not average out. */
  noise: Noise[];
  /** The present run of findings, if there is one. */
  episode: Episode | null;
}

interface Episode {
  findings: number;
  /** Windows since its first finding, that one included. */
  windows: number;
  /** Windows since its last finding. */
  quiet: number;
  /** The largest pool that a finding has rested on, and the direction of the last. */
  pooled: number;
  sign: number;
}

export interface Question {
  readonly sample: Sample;
  /** This window's own excess. */
  readonly excess: number;
  readonly scale: Scale;
  readonly thresholds: Thresholds;
  /**
   * - `printed`: sampling noise is assumed until the real noise is known.
   * - `learned`: nothing is said until then.
   * - `immature`: the reference is too young to judge by, but already shows the noise.
   */
  readonly reference: 'printed' | 'learned' | 'immature';
}

export interface Weighed {
  readonly outcome: Outcome;
  readonly basis: 'beyond noise' | 'within limit' | 'within noise' | 'too few rows' | 'warming up';
  /** How many windows the outcome rests on, and their excess. */
  readonly windows: number;
  readonly excess: number;
  /** Whether it rests only on windows that came after the episode's first finding. */
  readonly independent: boolean;
}

/** Past this size, pooling goes on only against sampling noise. */
const SHORT_POOL = 8;
const SCORES_TO_LEARN = { printed: 8, learned: 2, immature: 2 };
/** `ok` needs enough rows that a critical excess would reach this share of the limit. */
const POWER = 0.6;
/** An episode's first windows may be ordinary bursts, so they count as noise. The rest never do. */
const FINDINGS_AS_NOISE = 2;
const EPISODE_GAP = 2;

export function createEvidence(): Evidence {
  return { pool: [], noise: [], episode: null };
}

export function outcomeOf(excess: number, { warn, critical }: Thresholds): Outcome {
  // 0.07 - 0.02 is a hair over 0.05 in floating point, and must not pass a threshold of 5 points.
  const size = Math.abs(excess) - 1e-12;
  return size > critical ? 'critical' : size > warn ? 'warn' : 'ok';
}

export function fires(outcome: Outcome): boolean {
  return outcome === 'warn' || outcome === 'critical';
}

interface Pooled {
  readonly windows: number;
  readonly excess: number;
  readonly score: number;
  /** Infinity while the noise is unknown. */
  readonly limit: number;
  readonly powerful: boolean;
  /** Large enough that an excess at the warning threshold would stand out. */
  readonly thick: boolean;
}

/** Judges a window, then learns from it. */
export function weigh(evidence: Evidence, question: Question): Weighed {
  const pools = poolsOf(evidence, question);
  const weighed = conclude(evidence, question, pools);
  const fired = fires(weighed.outcome);

  // A window that fired alone has spent its evidence: pooled, it would condemn the healthy ones after it.
  if (pools[0].thick) evidence.pool = [];
  else if (!fired || weighed.windows > 1) addToPool(evidence.pool, question.sample);
  const reach = pools.at(-1) ?? pools[0];
  if (reach.thick) trimPool(evidence.pool, 2 * reach.windows);

  if (fired) evidence.episode ??= { findings: 0, windows: 0, quiet: 0, pooled: 1, sign: 0 };
  const { episode } = evidence;
  if (episode) followEpisode(evidence, episode, weighed, pools, question.thresholds);
  if ((episode?.findings ?? 0) <= FINDINGS_AS_NOISE) learnNoise(evidence, pools);
  return weighed;
}

function followEpisode(
  evidence: Evidence,
  episode: Episode,
  weighed: Weighed,
  pools: readonly Pooled[],
  { warn }: Thresholds,
): void {
  episode.windows++;
  if (fires(weighed.outcome)) {
    episode.findings++;
    episode.quiet = 0;
    episode.pooled = Math.max(episode.pooled, weighed.windows);
    episode.sign = Math.sign(weighed.excess);
    return;
  }
  episode.quiet++;
  const since = pools.findLast(({ windows }) => windows <= episode.quiet) ?? pools[0];
  const recovered = since.excess * episode.sign < warn / 2 || episode.quiet >= episode.pooled;
  if (episode.quiet < EPISODE_GAP || !recovered) return;
  if (episode.pooled > 1) trimPool(evidence.pool, episode.quiet);
  evidence.episode = null;
}

/** One score for each size of pool. */
function learnNoise({ noise }: Evidence, pools: readonly Pooled[]): void {
  pools.forEach(({ windows, score }, at) => {
    const level = levelOf(windows);
    if (at > 0 && levelOf(pools[at - 1].windows) === level) return;
    while (noise.length <= level) noise.push(createNoise());
    learnScore(noise[level], score);
  });
}

function levelOf(windows: number): number {
  return 31 - Math.clz32(windows);
}

/** This window alone, then with more and more of those before it, until that is enough. */
function poolsOf({ pool, noise }: Evidence, question: Question): Pooled[] {
  const { scale, thresholds, reference } = question;
  const pools: Pooled[] = [];
  const sum = [...question.sample];
  let learned = Infinity;
  for (let windows = 1, level = -1; ; ) {
    if (levelOf(windows) > level) {
      level = levelOf(windows);
      const independent = (noise[level]?.total ?? 0) / 2 ** level;
      // Until a pool's noise is known, assume that pooling gains nothing over the smaller pool.
      const assumed = reference === 'printed' ? SAMPLING_LIMIT : learned * Math.SQRT2;
      learned = independent >= SCORES_TO_LEARN[reference] ? noiseLimit(noise[level], independent) : assumed;
    }
    const limit = scale.mayBeSteady(sum) ? learned : Math.max(learned, SAMPLING_LIMIT);
    const samplingLimit = Math.min(limit, SAMPLING_LIMIT);
    const full = windows >= MAX_POOL_WINDOWS;
    const thick =
      full || scale.scoreOfExcess(sum, thresholds.warn) >= (windows < SHORT_POOL ? limit : samplingLimit);
    const powerful =
      thick ||
      pools.at(-1)?.powerful ||
      scale.scoreOfExcess(sum, thresholds.critical) >= POWER * samplingLimit;
    const excess = windows === 1 ? question.excess : scale.excess(sum);
    pools.push({ windows, excess, score: scale.score(sum), limit, powerful, thick });

    const earlier = pool[pools.length - 1];
    if (thick || !earlier) return pools;
    windows += earlier.windows;
    for (let at = 0; at < sum.length; at++) sum[at] += earlier.sample[at];
  }
}

function conclude({ episode }: Evidence, question: Question, pools: readonly Pooled[]): Weighed {
  const { excess, thresholds, reference } = question;
  const alone = { windows: 1, excess, independent: true };
  if (reference === 'immature' || pools[0].limit === Infinity) {
    return { ...alone, outcome: 'unknown', basis: 'warming up' };
  }
  const passes = fires(outcomeOf(excess, thresholds));
  const sign = Math.sign(excess);
  // A change that is over must not be found in a pool that reaches back to it, so stop where the recent windows look healthy.
  const healthy = pools.findIndex((pool) => pool.excess * sign < thresholds.warn / 2);
  const proof = pools
    .slice(0, passes ? (healthy < 0 ? undefined : healthy) : 0)
    .find((pool) => pool.score * sign > pool.limit && pool.excess * sign > thresholds.warn);
  if (proof) {
    return {
      outcome: outcomeOf(Math.min(Math.abs(excess), Math.abs(proof.excess)), thresholds),
      basis: 'beyond noise',
      windows: proof.windows,
      excess: proof.excess,
      independent: proof.windows <= (episode?.windows ?? Infinity),
    };
  }
  const support = pools.find((pool) => pool.powerful);
  // Amid findings, a thin window that looks as bad as they did is no sign of recovery.
  if (!support || (passes && episode && support.windows > 1)) {
    return { ...alone, outcome: 'unknown', basis: 'too few rows' };
  }
  const basis = passes ? 'within noise' : 'within limit';
  return { outcome: 'ok', basis, windows: support.windows, excess: support.excess, independent: true };
}
