/** Whether a model should be retrained. It sees only the impact on the metric, so drift alone cannot trigger it. */
import { median } from '../baselines/recent.ts';
import { sumOf } from './game.ts';
import type { RetrainDecision } from './results.ts';

export interface RetrainSettings {
  /** How many windows the impact must last. Default: 3. */
  readonly lasts?: number;
  /** The least rise in impact that matters, in the metric's unit. */
  readonly minImpact: number;
}

/** Page-Hinkley's allowance and threshold, and the rise that counts as lasting, in standard deviations. */
const ALLOWANCE = 0.5;
const THRESHOLD = 8;
const STANDS_OUT = 2;
/** The median gap between two independent normal draws, in standard deviations. */
const MEDIAN_GAP = 0.954;

/** The first window of the rise that is under way at the end of the series. */
export function pageHinkley(
  series: readonly number[],
  allowance: number,
  threshold: number,
): number | undefined {
  let [total, excess, start, alarmed] = [0, 0, 0, false];
  for (const [at, value] of series.entries()) {
    total += value;
    // The cumulative sum less its minimum so far.
    excess = Math.max(0, excess + value - total / (at + 1) - allowance);
    if (excess === 0) [start, alarmed] = [at + 1, false];
    else alarmed ||= excess > threshold;
  }
  return alarmed ? start : undefined;
}

export function decideRetrain(
  impacts: readonly number[],
  { lasts = 3, minImpact }: RetrainSettings,
): RetrainDecision {
  const windows = impacts.length;
  const no = (reason: string, lasted = 0, changeAt?: number) => ({
    recommended: false,
    reason,
    windows,
    changeAt,
    lasted,
  });
  if (windows <= lasts)
    return no(`it takes at least ${lasts + 1} windows of impact, and there are ${windows}`);

  // Gaps between neighbours measure the noise, and a step is only one of them.
  const noise = median(impacts.slice(1).map((value, at) => Math.abs(value - impacts[at]))) / MEDIAN_GAP;
  const changeAt = pageHinkley(
    impacts,
    Math.max(ALLOWANCE * noise, minImpact / 4),
    Math.max(THRESHOLD * noise, minImpact),
  );
  if (changeAt === undefined) return no('the impact has not risen');

  const usual = Math.max(0, sumOf(impacts.slice(0, changeAt)) / changeAt);
  const limit = usual + Math.max(STANDS_OUT * noise, minImpact);
  const lasted = windows - 1 - impacts.findLastIndex((value, at) => at < changeAt || value <= limit);
  if (lasted === 0) return no('the impact rose, and has passed', 0, changeAt);
  if (lasted < lasts)
    return no(`the impact rose, and has lasted ${lasted} of ${lasts} windows`, lasted, changeAt);
  return {
    recommended: true,
    reason: `the impact rose, and has lasted ${lasted} windows`,
    windows,
    changeAt,
    lasted,
  };
}
