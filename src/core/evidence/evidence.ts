/** A threshold says what matters; this says whether passing it is real. Thin windows pool with earlier ones. */
import type { Outcome } from '../events.ts';
import { createNoise, learnScore, type Noise, noiseLimit, SAMPLING_LIMIT } from './noise.ts';

/** Counts that describe a window. The sample of several windows is the sum of theirs. */
export type Sample = readonly number[];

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
  /** Thin windows, newest last. */
  pool: Sample[];
  /** For pools of 1, 2, 4... windows. Each size has its own, since real noise does not average out. */
  noise: Noise[];
  /** The present run of findings, if there is one. */
  episode: { findings: number; windows: number; quiet: number } | null;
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

const MAX_POOL = 256;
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
  evidence.pool.push(question.sample);
  const pools = poolsOf(evidence, question);
  const weighed = conclude(evidence, question, pools);
  const fired = fires(weighed.outcome);

  const episode = evidence.episode ?? (fired ? { findings: 0, windows: 0, quiet: 0 } : null);
  if (episode) {
    episode.windows++;
    episode.findings += +fired;
    episode.quiet = fired ? 0 : episode.quiet + 1;
  }
  if (!episode || episode.findings <= FINDINGS_AS_NOISE) {
    pools.forEach(({ score }, level) => {
      evidence.noise[level] ??= createNoise();
      learnScore(evidence.noise[level], score);
    });
  }
  evidence.episode = episode && episode.quiet < EPISODE_GAP ? episode : null;

  // A window that fired alone has spent its evidence: pooled, it would condemn the healthy ones after it.
  if (pools[0].thick) evidence.pool = [];
  else if (fired && weighed.windows === 1) evidence.pool.pop();
  else if (evidence.pool.length >= Math.min(MAX_POOL, 2 ** pools.length)) evidence.pool.shift();
  return weighed;
}

function poolsOf({ pool, noise }: Evidence, question: Question): Pooled[] {
  const { scale, thresholds, reference } = question;
  const pools: Pooled[] = [];
  const sum = question.sample.map(() => 0);
  let summed = 0;
  for (let windows = 1; windows <= pool.length; windows *= 2) {
    for (; summed < windows; summed++) {
      const sample = pool[pool.length - 1 - summed];
      for (let at = 0; at < sum.length; at++) sum[at] += sample[at];
    }
    const known = noise[pools.length];
    const independent = (known?.total ?? 0) / windows;
    // Until a pool's noise is known, assume that pooling gains nothing over the smaller pool.
    const assumed = reference === 'printed' ? SAMPLING_LIMIT : (pools.at(-1)?.limit ?? Infinity) * Math.SQRT2;
    const learned = independent >= SCORES_TO_LEARN[reference] ? noiseLimit(known, independent) : assumed;
    const limit = scale.mayBeSteady(sum) ? learned : Math.max(learned, SAMPLING_LIMIT);
    const samplingLimit = Math.min(limit, SAMPLING_LIMIT);
    const thick = scale.scoreOfExcess(sum, thresholds.warn) >= (windows < SHORT_POOL ? limit : samplingLimit);
    pools.push({
      windows,
      excess: windows === 1 ? question.excess : scale.excess(sum),
      score: scale.score(sum),
      limit,
      powerful:
        windows === MAX_POOL || scale.scoreOfExcess(sum, thresholds.critical) >= POWER * samplingLimit,
      thick,
    });
    if (thick) break;
  }
  return pools;
}

function conclude({ episode }: Evidence, question: Question, pools: readonly Pooled[]): Weighed {
  const { excess, thresholds, reference } = question;
  const alone = { windows: 1, excess, independent: true };
  if (reference === 'immature' || pools[0].limit === Infinity) {
    return { ...alone, outcome: 'unknown', basis: 'warming up' };
  }
  const passes = fires(outcomeOf(excess, thresholds));
  const sign = Math.sign(excess);
  const proof = pools.find(
    (pool) => passes && pool.score * sign > pool.limit && pool.excess * sign > thresholds.warn,
  );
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
