/** What nulls, duplicates and orphans share: a count of bad rows against a printed or learned rate. */
import { remember } from '../baselines/recent.ts';
import {
  createEvidence,
  type Evidence,
  fires,
  outcomeOf,
  type Thresholds,
  weigh,
} from '../evidence/evidence.ts';
import { rateScale } from '../evidence/scales.ts';
import { localTime } from '../time/grid.ts';
import { bandsAbove } from './bands.ts';
import type { Finding, TableSetup } from './check.ts';
import { amount, figure, onEvidence, percent } from './wording.ts';

const DAYS = 7;
/** A learned rate judges once it has this many windows, or this many days. */
const MATURE = { windows: 8, days: 3 };
/** With fewer, a learned rate of zero may only mean that the event is rare. */
const ROWS_TO_TRUST_ZERO = 1000;

export interface RateState {
  /** Accepted windows, summed by local day. */
  days: { day: number; count: number; rows: number; windows: number }[];
  evidence: Evidence;
}

export interface RateRule {
  readonly baseline: number | 'learn';
  readonly thresholds: Thresholds;
  readonly table: Pick<TableSetup, 'zone' | 'static'>;
  /** Completes "19.2% ...": "null". */
  readonly predicate: string;
}

export function createRateState(): RateState {
  return { days: [], evidence: createEvidence() };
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
  const reference = referenceOf(state, rule);
  const finding =
    reference === null
      ? unjudged(
          state,
          rule,
          count,
          rows,
          rule.table.static ? 'a static table has no history, so print its rate' : 'no usual rate yet',
        )
      : compare(state, rule, count, rows, reference, startMs);
  if (!fires(finding.outcome)) {
    const { day } = localTime(rule.table.zone, startMs);
    if (state.days.at(-1)?.day !== day) remember(state.days, { day, count: 0, rows: 0, windows: 0 }, DAYS);
    const today = state.days[state.days.length - 1];
    today.count += count;
    today.rows += rows;
    today.windows++;
  }
  return finding;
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
  // Where none is the norm, one is a fact. And a static table is seen whole, not sampled.
  if (baseline === 0 || rule.table.static || (reference === 0 && sum(state, 'rows') >= ROWS_TO_TRUST_ZERO)) {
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
  return {
    count,
    value,
    reference,
    outcome: weighed.outcome,
    reason: reason + onEvidence(weighed, (points) => `+${figure(points * 100)} points`),
    escalates: weighed.independent,
    bands: bandsAbove(reference, thresholds, weighed.range),
  };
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
