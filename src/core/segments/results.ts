import type { Outcome, SegmentResult } from '../events.ts';
import { inNameOrder } from './roster.ts';

/** A verdict lists no more segments than this for one check. */
const LISTED_SEGMENTS = 10;

export const RANK: Record<Outcome, number> = { ok: 0, unknown: 0, warn: 1, critical: 2 };

type Ranked = Pick<SegmentResult, 'segment' | 'outcome' | 'value' | 'reference'>;

export function worstFirst(a: Ranked, b: Ranked): number {
  const gap = ({ value, reference }: Ranked): number => Math.abs((value ?? 0) - (reference ?? 0));
  return RANK[b.outcome] - RANK[a.outcome] || gap(b) - gap(a) || inNameOrder(a.segment, b.segment);
}

export function worstSegments(results: readonly SegmentResult[]): SegmentResult[] {
  return results
    .toSorted(worstFirst)
    .slice(0, LISTED_SEGMENTS)
    .map(({ segment, count, value, reference, outcome }) => ({ segment, count, value, reference, outcome }));
}
