/** A figure against a reference that is stated, not learned. It is exact: no noise, warm-up or escalation. */
import { outcomeOf, type Thresholds } from '../evidence/evidence.ts';
import type { Finding } from './check.ts';
import { amount, percent } from './wording.ts';

export interface Comparison {
  readonly count: number;
  readonly value: number;
  readonly reference: number;
  /** "160 rows" and "declared 200". */
  readonly text: string;
  readonly against: string;
}

export function withinTolerance(
  { count, value, reference, text, against }: Comparison,
  limits: Thresholds,
): Finding {
  const gap = value - reference;
  const change = gap === 0 ? 0 : gap / Math.abs(reference);
  const off = reference === 0 ? amount(Math.abs(gap)) : percent(Math.abs(change));
  const band = (share: number): number[] =>
    [-1, 1].map((side) => reference + side * share * Math.abs(reference));
  return {
    count,
    value,
    reference,
    outcome: outcomeOf(change, limits),
    reason: `${text}, ${against} (${gap < 0 ? '-' : '+'}${off}, tolerance ${percent(limits.warn)})`,
    bands: { warn: band(limits.warn), critical: band(limits.critical) },
  };
}

export function withoutReference(count: number, value: number | null, reason: string): Finding {
  return { count, value, reference: null, outcome: 'unknown', reason };
}
