/** The comparisons that a measure must satisfy, and the findings that come of them. */
import type { Finding } from '../checks/check.ts';
import { amount, percent } from '../checks/wording.ts';
import type { Comparison } from '../expression/operators.ts';

export interface Bound {
  readonly operator: Comparison;
  readonly limit: number;
}

/** On the share of things that fail, and on their number. */
export interface Allowance {
  readonly share: readonly Bound[];
  readonly count: readonly Bound[];
}

const TESTS: Record<Comparison, (value: number, limit: number) => boolean> = {
  '<': (value, limit) => value < limit,
  '<=': (value, limit) => value <= limit,
  '==': (value, limit) => value === limit,
  '!=': (value, limit) => value < limit || value > limit,
  '>=': (value, limit) => value >= limit,
  '>': (value, limit) => value > limit,
};

export function holds(bounds: readonly Bound[], value: number): boolean {
  return bounds.every(({ operator, limit }) => TESTS[operator](value, limit));
}

/** Drops the error of scaling, so that 0.7% is the same double as 7 / 1000. */
export function tidy(value: number): number {
  return Number(value.toPrecision(15));
}

export function relaxed({ operator, limit }: Bound, factor: number): Bound {
  if (factor === 1 || operator === '==' || operator === '!=') return { operator, limit };
  const grows = operator.startsWith('<') === limit > 0;
  return { operator, limit: tidy(grows ? limit * factor : limit / factor) };
}

/** Enough digits to see why a value misses a limit. */
export function precise(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
}

export function boundsText(bounds: readonly Bound[], show = precise): string {
  return bounds.map(({ operator, limit }) => `${operator} ${show(limit)}`).join(' and ');
}

export function unjudged(reason: string, count = 0): Finding {
  return { count, value: null, reference: null, outcome: 'unknown', reason };
}

export const NO_VALUES = 'no values in this window';

/** The judge turns a failure's `warn` into the outcome of its severity. */
export function outcomeIf(passes: boolean): Finding['outcome'] {
  return passes ? 'ok' : 'warn';
}

export function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

/** `what` follows "3 of 100", as in "values are null". */
export function judgeShare(allowance: Allowance, failed: number, tested: number, what: string): Finding {
  if (tested === 0) return unjudged(NO_VALUES);
  const value = failed / tested;
  const { share, count } = allowance;
  const passes = holds(share, value) && holds(count, failed);
  const limits = [boundsText(share, percent), count.length > 0 && `count ${boundsText(count)}`].filter(
    Boolean,
  );
  const figures = failed > 0 || !passes ? ` (${percent(value)}), allowed ${limits.join(' and ')}` : '';
  return {
    count: failed,
    value,
    reference: finiteOrNull(share[0]?.limit ?? count[0].limit / tested),
    outcome: outcomeIf(passes),
    reason: `${amount(failed)} of ${amount(tested)} ${what}${figures}`,
  };
}

/** `text` gives the value in words. The reference is the bound that it misses, or else the first. */
export function judgeValue(bounds: readonly Bound[], value: number, count: number, text: string): Finding {
  const missed = bounds.find((bound) => !holds([bound], value));
  return {
    count,
    value: finiteOrNull(value),
    reference: finiteOrNull((missed ?? bounds[0]).limit),
    outcome: outcomeIf(!missed),
    reason: `${text}, required ${boundsText(bounds)}`,
  };
}
