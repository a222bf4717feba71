/** Holds a window's values to the reference for its hour, and learns from them. */
import { type Buckets, compare } from '../baselines/buckets.ts';
import { digestOf } from '../baselines/digest.ts';
import {
  acceptValues,
  addValues,
  createDistribution,
  type Distribution,
  LEAST_ROWS,
  redraw,
  type Span,
  type Values,
} from '../baselines/distribution.ts';
import {
  addToHourly,
  bucketsAt,
  createHourlyBuckets,
  drawFrame,
  type HourlyBuckets,
  restartHourly,
  reviewFrame,
} from '../baselines/hourly-buckets.ts';
import { momentOf } from '../baselines/hours.ts';
import {
  aside,
  createEvidence,
  type Evidence,
  fires,
  forgetChange,
  forgetNoise,
  type Thresholds,
  weigh,
} from '../evidence/evidence.ts';
import { SCORES_TO_LEARN } from '../evidence/noise.ts';
import { bucketScale } from '../evidence/scales.ts';
import { MAX_CATEGORIES, type WindowValues } from '../summaries/values.ts';
import { specialDay } from '../time/calendar.ts';
import { HOUR_MS } from '../time/zone.ts';
import { bandsAbove } from './bands.ts';
import type { ClosedWindow, Finding, TableSetup } from './check.ts';
import { chartOf } from './drift-chart.ts';
import { allowForNewHour, excused, GROSS, warmingUp } from './warmup.ts';
import { amount, counted, figure, onEvidence } from './wording.ts';

/** An hour that is within this share of the WARN threshold of the whole reference is held to that. */
const SLIGHT = 1 / 4;

export interface DriftState {
  distribution: Distribution;
  hourly: HourlyBuckets;
  evidence: Evidence;
  /** The values of the present run of findings. */
  change: (Values & { day: number }) | null;
}

export interface DriftRule {
  readonly table: TableSetup;
  readonly printed: Buckets | undefined;
  readonly span: Span;
  readonly thresholds: Thresholds;
  readonly showCategories: boolean;
}

export function createDriftState(): DriftState {
  return {
    distribution: createDistribution(),
    hourly: createHourlyBuckets(),
    evidence: createEvidence(),
    change: null,
  };
}

export function judgeDrift(
  state: DriftState,
  rule: DriftRule,
  values: WindowValues,
  { index, startMs }: ClosedWindow,
): Finding {
  const { table, printed, span, thresholds } = rule;
  const { distribution, hourly, evidence } = state;
  const count = values.numbers.length + values.labelled;
  if (count === 0) return unjudged(count, 'no values in this window');
  if (values.labels.size > MAX_CATEGORIES)
    return unjudged(count, `over ${amount(MAX_CATEGORIES)} categories; watch a column with fewer`);
  if (printed) return judgeValues(evidence, rule, [printed], values, startMs);
  if (table.static) return unjudged(count, 'a static table has no history, so print its reference');

  const moment = momentOf(hourly.hours, table, startMs);
  drawFrame(hourly, moment, distribution.days);
  const drawnFrom = redraw(distribution, span, moment.day);
  const { buckets } = distribution;
  if (drawnFrom && buckets) reviewFrame(hourly, buckets, drawnFrom);
  const { rhythm } = hourly.hours;
  const references = buckets && bucketsAt(hourly, moment, buckets, SLIGHT * thresholds.warn);
  if (hourly.hours.rhythm && !rhythm && moment.secondDay) forgetNoise(evidence);
  const special = moment.part >= 0 && specialDay(table.calendar, moment.day);
  if (special && references)
    return excused(judgeValues(aside(evidence), rule, references, values, startMs), special);

  const judged = references
    ? judgeValues(evidence, rule, references, values, startMs)
    : warmingUp(unjudged(count, 'no reference yet'), distribution.unused, LEAST_ROWS, 'values');
  const gross = (judged.value ?? 0) > GROSS * thresholds.critical;
  const { finding, learn } = allowForNewHour(hourly.hours, moment, judged, gross);
  const fired = fires(finding.outcome);
  if (!evidence.episode) state.change = null;
  if (distribution.frozen && !fired) return finding;

  const brief: Values = { digest: digestOf(values.numbers, index), labels: [...values.labels] };
  if (learn && !distribution.frozen) addToHourly(hourly, moment, brief);
  if (fired) {
    state.change = { digest: [], labels: [], ...state.change, day: moment.day };
    addValues(state.change, brief);
  } else acceptValues(distribution, span, moment.day, brief);
  return finding;
}

/** Takes the values that have been firing as the reference. */
export function acceptDrift(state: DriftState, { span }: DriftRule): boolean {
  const { change } = state;
  if (!change) return false;
  state.distribution = createDistribution();
  acceptValues(state.distribution, span, change.day, change);
  restartHourly(state.hourly, state.hourly.hours.rhythm);
  forgetChange(state.evidence);
  state.change = null;
  return true;
}

/** Against the nearest of the references. */
function judgeValues(
  evidence: Evidence,
  { table, thresholds, showCategories }: DriftRule,
  references: readonly Buckets[],
  values: WindowValues,
  startMs: number,
): Finding {
  const count = values.numbers.length + values.labelled;
  const comparisons = references.map((each) => compare(each, values));
  const nearest = comparisons.reduce((a, b) => (b.psi < a.psi ? b : a));
  const buckets = references[comparisons.indexOf(nearest)];
  const { psi, sample, current } = nearest;
  if (evidence.pool[0]?.sample.length !== sample.length) evidence.pool = [];
  const scores = evidence.windows;
  const weighed = weigh(evidence, {
    startMs,
    sample,
    size: count,
    excess: psi,
    scale: bucketScale(
      buckets.rows ?? Infinity,
      buckets.hourly && count * Math.max(1, HOUR_MS / table.grid.sizeMs),
    ),
    thresholds,
    reference: buckets.rows === null ? 'printed' : 'learned',
  });
  const show = (value: number): string => `PSI ${figure(value)}`;
  const finding: Finding = {
    count,
    value: psi,
    reference: 0,
    outcome: weighed.outcome,
    reason: `${show(psi)} on ${counted(count, 'value')}, limit ${thresholds.warn}${onEvidence(weighed, show)}`,
    escalates: weighed.independent,
    bands: bandsAbove(0, thresholds, weighed.range),
    buckets: chartOf(buckets, current, showCategories),
  };
  return weighed.basis === 'warming up' ? warmingUp(finding, scores, SCORES_TO_LEARN, 'windows') : finding;
}

function unjudged(count: number, reason: string): Finding {
  return { count, value: null, reference: null, outcome: 'unknown', reason };
}
