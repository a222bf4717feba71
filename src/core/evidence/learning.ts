/** Which windows teach a check its noise. Bursts must, and incidents must not. */
import { DAY_MS } from '../time/zone.ts';
import type { Evidence, Question } from './evidence.ts';
import { learnPeak, learnScore, learnSize, learnTail, levelOf } from './noise.ts';
import type { Pooled } from './pooling.ts';
import { SAMPLING_LIMIT } from './scales.ts';

const LONG_POOL = 8;
/** A long pool at this share of its limit is not learned from, or a change would raise the limit as it builds up. */
const BUILDING = 0.6;
/** That holds only where noise is within this factor of sampling noise. Elsewhere, such pools are ordinary. */
const NEARLY_SAMPLING = 1.6;
/** An episode's first windows may be ordinary bursts, so they count as noise. The rest never do. */
const FINDINGS_AS_NOISE = 2;
/** A finding counts as this share of its limit, so that a few incidents cannot set the tail. */
const FINDING_SCORE = 0.75;

/** `lasting`: the window is part of a run that is too long to be noise. */
export function learnNoise(
  evidence: Evidence,
  question: Question,
  pools: readonly Pooled[],
  fired: boolean,
  lasting: boolean,
): void {
  const { noise, episode } = evidence;
  const { startMs, thresholds, reference, again, size } = question;
  const long = episode !== null && episode.findings > FINDINGS_AS_NOISE;
  if (lasting || (fired && again) || (long && startMs - episode.sinceMs > DAY_MS)) return;

  const passes = ({ excess }: Pooled): boolean => Math.abs(excess) > thresholds.warn;
  const building =
    pools[0].limit < NEARLY_SAMPLING * SAMPLING_LIMIT &&
    pools.some(
      (pool) =>
        pool.windows >= LONG_POOL &&
        passes(pool) &&
        Math.abs(pool.score) > Math.min(BUILDING * pool.limit, SAMPLING_LIMIT),
    );
  // A printed reference may be off from the first window, and then pools would learn that offset as noise.
  const learned = reference === 'printed' && passes(pools[pools.length - 1]) ? pools.slice(0, 1) : pools;
  for (const { score, spread } of learned) learnPeak(noise, score / spread, long || building);
  if (long || building) return;

  evidence.windows++;
  learned.forEach(({ windows, score, limit }, at) => {
    const level = levelOf(windows);
    // Pools that overlap are not learned from, or a change would raise its own limit as it builds up.
    if (evidence.windows % 2 ** level > 0 || (at > 0 && levelOf(learned[at - 1].windows) === level)) return;
    const inTail = fired ? Math.sign(score) * Math.min(Math.abs(score), FINDING_SCORE * limit) : score;
    learnScore(noise, level, score / pools[0].spread);
    if (level === 0) learnTail(noise, inTail / pools[0].spread);
  });
  learnSize(noise, size, pools[0].score);
}
