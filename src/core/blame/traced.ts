/** Wraps a check so that a finding which fires says which partitions and rows are behind it. */
import type { Check, ClosedWindow, Finding } from '../checks/check.ts';
import { fires } from '../evidence/evidence.ts';
import type { ColumnRequest } from '../rows.ts';
import { type ExactSum, totalOf } from '../summaries/exact-sum.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import type { Total } from '../summaries/totals.ts';
import { byPartition } from './by-partition.ts';
import { byShare } from './by-share.ts';
import { blameFaults, mergeSpots, type Spot, spotOf } from './faults.ts';
import { badTimes, orphanedKeys, repeatedKeys, suspectRows, type Tracer } from './tracers.ts';

interface Traced {
  readonly summary: unknown;
  readonly trace: unknown;
  readonly spots: Spot[];
}

export interface TracedCheck extends Check {
  /** For a check that finds fault with single rows. Call it after `judge`. */
  spotsOf?(summary: unknown, window: ClosedWindow): Spot[];
}

export function traced(check: Check, reads: readonly ColumnRequest[]): TracedCheck {
  const tracer = tracerOf(check, reads);
  if (tracer) return withFaults(check, tracer);
  if (['drift', 'mean'].includes(check.name)) return byPartition(check);
  if (check.name === 'sum') return byShare(check, (sum) => totalOf(sum as ExactSum));
  if (check.name === 'volume') return byShare(check, (sum, { rows }) => (sum as Total | null)?.total ?? rows);
  return check.name === 'completeness' ? byShare(check, (_, { rows }) => rows) : check;
}

function tracerOf(check: Check, reads: readonly ColumnRequest[]) {
  const { name, family = name, column = '', variant = '', parent = variant, summary } = check;
  if (summary.suspects) return suspectRows(summary.suspects);
  if (name === 'readable') return suspectRows(badTimes);
  if (family !== 'duplicates' && family !== 'orphans') return undefined;
  const parts = column
    .split(',')
    .map((each) => reads.findIndex((read) => read.column === each && read.as === 'key'));
  if (parts.includes(-1)) return undefined;
  return (family === 'orphans' ? orphanedKeys(parts, parent) : repeatedKeys(parts)) as Tracer;
}

function tracedSummary(inner: SummaryKind<unknown>, tracer: Tracer): SummaryKind<Traced> {
  return {
    create() {
      const summary = inner.create();
      return { summary, trace: tracer.create(summary), spots: [] };
    },
    add({ summary, trace, spots }, selection) {
      inner.add(summary, selection);
      const { partition, block, rows, from, to } = selection;
      if (to === from) return;
      const spot = spotOf(spots, partition);
      spot.rows += to - from;
      spot.first = Math.min(spot.first, block.offsets[rows[from]]);
      tracer.add(trace, selection, spot);
    },
    merge(into, other) {
      inner.merge(into.summary, other.summary);
      tracer.merge?.(into.trace, other.trace);
      mergeSpots(into.spots, other.spots);
    },
  };
}

/** A rate that is tolerated or usual is no part of the blame. */
export function usualRateOf({ limits }: Check, { reference }: Finding): number {
  return limits?.of === 'rate' ? (reference ?? 0) : 0;
}

function withFaults(check: Check, tracer: Tracer): TracedCheck {
  const spotsOf = ({ trace, spots }: Traced, window: ClosedWindow): Spot[] => {
    const all: Spot[] = [];
    mergeSpots(all, spots);
    tracer.find?.(trace, window, all);
    return all;
  };
  return {
    ...check,
    summary: tracedSummary(check.summary, tracer),
    spotsOf,
    judge(state, summary: Traced, window) {
      const finding = check.judge(state, summary.summary, window);
      if (!fires(finding.outcome)) return finding;
      return { ...finding, blame: blameFaults(spotsOf(summary, window), usualRateOf(check, finding)) };
    },
  };
}
