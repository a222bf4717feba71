/** One finding from those of a window and its segments. */
import { type Blame, pickExamples } from '../blame/faults.ts';
import type { Finding } from '../checks/check.ts';
import { counted } from '../checks/wording.ts';
import { fires } from '../evidence/evidence.ts';
import { listNames } from './names.ts';
import type { Part } from './parts.ts';
import { RANK, worstFirst, worstSegments } from './results.ts';

export interface SegmentFinding extends Finding {
  readonly segment: string;
  readonly part: Part<unknown>;
  /** It was lately CRITICAL, and has not said ok since. */
  readonly unwell: boolean;
}

/** The figures are the whole window's. `whole.outcome` counts only if it `decides`. */
export function combine(whole: Finding, decides: boolean, parts: readonly SegmentFinding[]): Finding {
  const fired = parts.filter(({ outcome }) => fires(outcome)).sort(worstFirst);
  const { count, value, severity } = whole;
  const base: Finding = decides
    ? whole
    : { count, value, reference: null, outcome: 'unknown', reason: '', ...(severity && { severity }) };
  if (fired.length === 0) return fires(base.outcome) ? base : calm(base, parts);

  const [worst, ...rest] = fired;
  const others = rest.length > 0 ? `; also ${listNames(rest.map(({ segment }) => segment))}` : '';
  const accused = fired.filter(({ outcome }) => outcome === worst.outcome);
  const segments = worstSegments(fired);
  if (RANK[base.outcome] >= RANK[worst.outcome]) {
    const reason = `${base.reason}; ${worst.segment}: ${worst.reason}${others}`;
    return { ...base, reason, segments, blame: { ...blameOf(accused), partitions: base.blame?.partitions } };
  }
  const figures = { value: worst.value, reference: worst.reference };
  return {
    ...base,
    outcome: worst.outcome,
    ...(worst.severity && { severity: worst.severity }),
    reason: `${worst.segment}: ${worst.reason}${others}`,
    segments,
    blame: { ...blameOf(accused), figures },
  };
}

function calm(base: Finding, parts: readonly SegmentFinding[]): Finding {
  const healthy = parts.filter(({ outcome }) => outcome === 'ok').length;
  const unknown = parts.filter(({ outcome }) => outcome === 'unknown');
  // The other segments' health is no sign that the one that failed has recovered.
  const unwell = unknown.find((part) => part.unwell);
  const outcome = !unwell && (healthy > 0 || base.outcome === 'ok') ? 'ok' : 'unknown';
  const example = unwell ?? (base.reason === '' && healthy === 0 ? unknown[0] : undefined);
  const reason = [
    base.reason,
    parts.length === 0
      ? base.reason === '' && 'no rows in this window'
      : `${healthy} of ${counted(parts.length, 'segment')} ok${unknown.length > 0 ? `, ${unknown.length} unknown` : ''}`,
    example && `${example.segment}: ${example.reason}`,
  ];
  const warmup = base.warmup ?? (outcome === 'unknown' ? unknown[0]?.warmup : undefined);
  return { ...base, outcome, reason: reason.filter(Boolean).join('; '), ...(warmup && { warmup }) };
}

function blameOf(accused: readonly SegmentFinding[]): Blame {
  const lists = accused.map(
    ({ blame, part: { partition, offset } }) =>
      blame?.examples ?? (offset < Infinity ? [{ partition, offset }] : []),
  );
  return {
    segments: accused.map(({ segment }) => segment),
    partitions: [...new Set(accused.flatMap((each) => each.partitions ?? each.blame?.partitions ?? []))],
    examples: pickExamples(lists),
  };
}
