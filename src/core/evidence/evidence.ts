/** A threshold says what matters; this says whether passing it is real. Thin windows pool with earlier ones. */
import type { Outcome } from '../events.ts';
import { DAY_MS } from '../time/zone.ts';
import { learnNoise } from './learning.ts';
import { createNoise, type Noise } from './noise.ts';
import { addToPool, type Pool, type Sample, trimPool } from './pool.ts';
import { type Pooled, poolsOf } from './pooling.ts';
import { SAMPLING_LIMIT } from './scales.ts';

export interface Thresholds {
  readonly warn: number;
  readonly critical: number;
}

export type Range = readonly [low: number, high: number];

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
  /** About the measure that a sample as large as this would show at a score. */
  measureAt(sample: Sample, score: number): number;
}

export interface Evidence {
  pool: Pool;
  noise: Noise;
  /** Windows weighed, which tells when each size of pool has none in common with its last score. */
  windows: number;
  /** The present run of windows whose excess is past the threshold and sampling noise, in one direction. */
  run: { sinceMs: number; windows: number; sign: number } | null;
  /** The present run of findings, if there is one. */
  episode: Episode | null;
}

interface Episode {
  sinceMs: number;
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
  readonly startMs: number;
  readonly sample: Sample;
  /** Such as its rows. Windows of about the same size share their noise. */
  readonly size: number;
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
  /** The same slot fired the last time, so a finding is a standing fault and no burst. */
  readonly again?: boolean;
}

export interface Weighed {
  readonly outcome: Outcome;
  readonly basis: 'beyond noise' | 'within limit' | 'within noise' | 'too few rows' | 'warming up';
  /** How many windows the outcome rests on, and their excess. */
  readonly windows: number;
  readonly excess: number;
  /** Whether it rests only on windows that came after the episode's first finding. */
  readonly independent: boolean;
  /** The measures that this window alone could have shown as noise. Absent while that is unknown. */
  range?: Range;
}

/** Noise comes and goes. An excess that outlasts a weekend and this many pools is a change, however slowly it crept in. */
const LONGEST_BURST = { ms: 3 * DAY_MS, pools: 8 };
/** An episode ends after this many windows without a finding if they look healthy, and after this many pools if not. */
const EPISODE_GAP = 2;
const LONGEST_LULL = 8;

export function createEvidence(): Evidence {
  return { pool: [], noise: createNoise(), windows: 0, run: null, episode: null };
}

/** After a change has been accepted, the windows that showed it are evidence of nothing. */
export function forgetChange(evidence: Evidence): void {
  Object.assign(evidence, { pool: [], run: null, episode: null });
}

/** Noise that was measured against a worse kind of reference is too wide. */
export function forgetNoise(evidence: Evidence): void {
  Object.assign(evidence, { noise: createNoise(), windows: 0 });
}

/** For weighing a window that nothing should be learned from. */
export function aside(evidence: Evidence): Evidence {
  return { ...JSON.parse(JSON.stringify(evidence)), pool: [] };
}

export function outcomeOf(excess: number, { warn, critical }: Thresholds): Outcome {
  // 0.07 - 0.02 is a hair over 0.05 in floating point, and must not pass a threshold of 5 points.
  const size = Math.abs(excess) - 1e-12;
  return size > critical ? 'critical' : size > warn ? 'warn' : 'ok';
}

export function fires(outcome: Outcome): boolean {
  return outcome === 'warn' || outcome === 'critical';
}

/** Judges a window, then learns from it. */
export function weigh(evidence: Evidence, question: Question): Weighed {
  const { pools, single } = poolsOf(evidence, question);
  const reach = pools[pools.length - 1];
  const lasting = followRun(evidence, reach, question);
  if (lasting) reach.limit = Math.min(reach.limit, SAMPLING_LIMIT);
  const weighed = conclude(evidence, question, pools);
  const fired = fires(weighed.outcome);
  const { scale, sample } = question;
  if (single.rise < Infinity)
    weighed.range = [scale.measureAt(sample, -single.fall), scale.measureAt(sample, single.rise)];

  // A window that fired alone has spent its evidence: pooled, it would condemn the healthy ones after it.
  if (pools[0].thick) evidence.pool = [];
  else if (!fired || weighed.windows > 1) addToPool(evidence.pool, question.sample);
  if (reach.thick) trimPool(evidence.pool, 2 * reach.windows);

  if (fired)
    evidence.episode ??= { sinceMs: question.startMs, findings: 0, windows: 0, quiet: 0, pooled: 1, sign: 0 };
  const { episode } = evidence;
  if (episode) followEpisode(evidence, episode, weighed, pools, question.thresholds);
  learnNoise(evidence, question, pools, fired, lasting);
  return weighed;
}

/** Returns whether the run has lasted too long to be noise. */
function followRun(
  evidence: Evidence,
  { excess, score, windows }: Pooled,
  { startMs, thresholds }: Question,
): boolean {
  const sign = Math.abs(excess) > thresholds.warn && Math.abs(score) > SAMPLING_LIMIT ? Math.sign(excess) : 0;
  if (evidence.run?.sign !== sign) evidence.run = sign === 0 ? null : { sinceMs: startMs, windows: 0, sign };
  const { run } = evidence;
  return (
    run !== null && ++run.windows > LONGEST_BURST.pools * windows && startMs - run.sinceMs > LONGEST_BURST.ms
  );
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
  const healthy = since.powerful && since.excess * episode.sign < warn / 2;
  const recovered =
    healthy || (episode.pooled === 1 && pools[0].thick) || episode.quiet >= LONGEST_LULL * episode.pooled;
  if (episode.quiet < EPISODE_GAP || !recovered) return;
  if (episode.pooled > 1) trimPool(evidence.pool, episode.quiet);
  evidence.episode = null;
}

function conclude({ episode }: Evidence, question: Question, pools: readonly Pooled[]): Weighed {
  const { excess, thresholds, reference } = question;
  const unsure = (basis: Weighed['basis']): Weighed => ({
    outcome: 'unknown',
    basis,
    windows: 1,
    excess,
    independent: true,
  });
  if (reference === 'immature' || pools[0].limit === Infinity) {
    return unsure('warming up');
  }
  const passes = fires(outcomeOf(excess, thresholds));
  const sign = Math.sign(excess);
  // A change that is over must not be found in a pool that reaches back to it.
  const isCurrent = ({ score, windows }: Pooled, at: number): boolean =>
    pools.slice(1, at).every((recent) => recent.score / score >= Math.sqrt(recent.windows / windows) / 2);
  const proof = pools.find(
    (pool, at) =>
      passes && pool.score * sign > pool.limit && pool.excess * sign > thresholds.warn && isCurrent(pool, at),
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
  // Amid findings, thin windows that look as bad as those did are no sign of recovery.
  const looksBad = passes || Math.abs(support?.excess ?? 0) > thresholds.warn;
  if (!support || (looksBad && episode && support.windows > 1)) {
    return unsure('too few rows');
  }
  const basis = passes ? 'within noise' : 'within limit';
  return { outcome: 'ok', basis, windows: support.windows, excess: support.excess, independent: true };
}
