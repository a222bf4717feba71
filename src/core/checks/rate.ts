/** What nulls, duplicates and orphans share: a count of bad rows against a printed or learned rate. */
import {
  addToHour,
  createHours,
  type Hours,
  type Moment,
  momentOf,
  referencesAt,
  restartHours,
} from '../baselines/hours.ts';
import { remember } from '../baselines/recent.ts';
import {
  createEvidence,
  type Evidence,
  fires,
  forgetChange,
  forgetNoise,
  outcomeOf,
  type Thresholds,
  weigh,
} from '../evidence/evidence.ts';
import { rateScale } from '../evidence/scales.ts';
import { bandsAbove } from './bands.ts';
import type { Finding, TableSetup } from './check.ts';
import { allowForNewHour, GROSS, warmingUp } from './warmup.ts';
import { amount, figure, onEvidence, percent } from './wording.ts';

const DAYS = 7;
/** A learned rate judges once it has this many windows, or this many days. */
const MATURE = { windows: 8, days: 3 };
/** With fewer, a learned rate of zero may only mean that the event is rare. */
const ROWS_TO_TRUST_ZERO = 1000;
/** An hour that is within this share of the WARN threshold of the week's rate is held to that. */
const SLIGHT = 1 / 4;
/** What is left of a window of a change after the next. */
const CHANGE_FADE = 0.9;

export interface RateState {
  /** Accepted windows, summed by local day. */
  days: { day: number; count: number; rows: number; windows: number }[];
  hours: Hours;
  evidence: Evidence;
  /** The latest rows of the present run of findings. */
  change: { day: number; count: number; rows: number } | null;
}

export interface RateRule {
  readonly baseline: number | 'learn';
  readonly thresholds: Thresholds;
  readonly table: Pick<TableSetup, 'zone' | 'grid' | 'static'>;
  /** Completes "19.2% ...": "null". */
  readonly predicate: string;
}

export function createRateState(): RateState {
  return { days: [], hours: createHours(), evidence: createEvidence(), change: null };
}

/** The figures without a judgement. */
export function unjudged(
  state: RateState,
  rule: RateRule,
  count: number,
  rows: number,
  why: string,
): Finding {
  const reference = referenceOf(state, rule);
  const reason = rows > 0 ? `${figures(rule, count, rows)}; ${why}` : why;
  return { count, value: rows > 0 ? count / rows : null, reference, outcome: 'unknown', reason };
}

export function judgeRate(
  state: RateState,
  rule: RateRule,
  count: number,
  rows: number,
  startMs: number,
): Finding {
  if (rows === 0) return unjudged(state, rule, count, rows, 'no values in this window');
  const { baseline, table, thresholds } = rule;
  if (baseline !== 'learn') return compare(state, rule, count, rows, baseline, startMs);
  if (table.static)
    return unjudged(state, rule, count, rows, 'a static table has no history, so print its rate');

  const moment = momentOf(state.hours, table, startMs);
  const { rhythm } = state.hours;
  const usual = usualAt(state, rule, moment, count / rows);
  if (state.hours.rhythm && !rhythm && moment.secondDay) forgetNoise(state.evidence);
  const judged =
    usual === null
      ? warmingUp(unjudged(state, rule, count, rows, 'no usual rate yet'), 0, MATURE.windows, 'windows')
      : compare(state, rule, count, rows, usual, startMs);
  const gross = isFact(state, usual) || count / rows - (usual ?? 0) > GROSS * thresholds.critical;
  const { finding, learn } = allowForNewHour(state.hours, moment, judged, gross);
  if (learn) addToHour(state.hours, moment, [count, rows - count]);
  follow(state, moment.day, count, rows, fires(finding.outcome));
  return finding;
}

/** Takes the rate that has been firing as the norm. Undefined where the norm is printed. */
export function rateAcceptor({ baseline }: RateRule): ((state: RateState) => boolean) | undefined {
  if (baseline !== 'learn') return undefined;
  return (state) => {
    if (!state.change) return false;
    restartHours(state.hours, state.hours.rhythm);
    state.days = [{ ...state.change, windows: MATURE.windows }];
    state.change = null;
    forgetChange(state.evidence);
    return true;
  };
}

function follow(state: RateState, day: number, count: number, rows: number, fired: boolean): void {
  if (fired) {
    const { change } = state;
    state.change = {
      day,
      count: CHANGE_FADE * (change?.count ?? 0) + count,
      rows: CHANGE_FADE * (change?.rows ?? 0) + rows,
    };
    return;
  }
  if (!state.evidence.episode) state.change = null;
  if (state.days.at(-1)?.day !== day) remember(state.days, { day, count: 0, rows: 0, windows: 0 }, DAYS);
  const today = state.days[state.days.length - 1];
  today.count += count;
  today.rows += rows;
  today.windows++;
}

/** Of the rates that history offers for this hour, the nearest to `value`. */
function usualAt(state: RateState, rule: RateRule, moment: Moment, value: number): number | null {
  const overall = referenceOf(state, rule);
  if (overall === null) return null;
  const matter = ([own]: readonly number[], [other]: readonly number[]): boolean =>
    Math.abs(own - other) > SLIGHT * rule.thresholds.warn;
  return referencesAt(state.hours, moment, [overall, 1 - overall], matter)
    .map((hour) => hour?.shares[0] ?? overall)
    .reduce((a, b) => (Math.abs(value - b) < Math.abs(value - a) ? b : a));
}

/** Where none is the norm, one is a fact. */
function isFact(state: RateState, reference: number | null): boolean {
  return reference === 0 && sum(state, 'rows') >= ROWS_TO_TRUST_ZERO;
}

function compare(
  state: RateState,
  rule: RateRule,
  count: number,
  rows: number,
  reference: number,
  startMs: number,
): Finding {
  const { baseline, thresholds } = rule;
  const value = count / rows;
  const excess = Math.max(0, value - reference);
  const usual = `${baseline === 'learn' ? 'usual' : 'expected'} ${percent(reference)}`;
  const reason = `${figures(rule, count, rows)}, ${usual}, limit ${percent(reference + thresholds.warn)}`;
  // A static table is seen whole, not sampled.
  if (baseline === 0 || rule.table.static || isFact(state, reference)) {
    const bands = bandsAbove(reference, thresholds, [reference, reference]);
    return {
      count,
      value,
      reference,
      outcome: outcomeOf(excess, thresholds),
      reason,
      escalates: true,
      bands,
    };
  }
  const mature = state.days.length >= MATURE.days || sum(state, 'windows') >= MATURE.windows;
  const weighed = weigh(state.evidence, {
    startMs,
    sample: [count, rows, reference * rows],
    size: rows,
    excess,
    scale: rateScale,
    thresholds,
    reference: baseline !== 'learn' ? 'printed' : mature ? 'learned' : 'immature',
  });
  const finding: Finding = {
    count,
    value,
    reference,
    outcome: weighed.outcome,
    reason: reason + onEvidence(weighed, (points) => `+${figure(points * 100)} points`),
    escalates: weighed.independent,
    bands: bandsAbove(reference, thresholds, weighed.range),
  };
  return weighed.basis === 'warming up'
    ? warmingUp(finding, sum(state, 'windows'), MATURE.windows, 'windows')
    : finding;
}

function referenceOf(state: RateState, { baseline }: RateRule): number | null {
  if (baseline !== 'learn') return baseline;
  return state.days.length > 0 ? sum(state, 'count') / sum(state, 'rows') : null;
}

function sum(state: RateState, field: 'count' | 'rows' | 'windows'): number {
  return state.days.reduce((total, day) => total + day[field], 0);
}

function figures({ predicate }: RateRule, count: number, rows: number): string {
  return `${percent(count / rows)} ${predicate} (${amount(count)} of ${amount(rows)})`;
}
