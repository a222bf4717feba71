/** Wraps a check so that a finding which fires says which partitions and rows are behind it. */
import type { Check, ClosedWindow, Finding } from '../checks/check.ts';
import { fires } from '../evidence/evidence.ts';
import type { ColumnRequest } from '../rows.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import { byPartition } from './by-partition.ts';
import { accountFor, type Blame, blameFaults, blameRows, mergeSpots, type Spot, spotOf } from './faults.ts';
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
  return check.name === 'volume' || check.name === 'completeness' ? withShares(check) : check;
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

function tracedSummary(inner: SummaryKind<unknown>, tracer?: Tracer): SummaryKind<Traced> {
  return {
    create() {
      const summary = inner.create();
      return { summary, trace: tracer?.create(summary), spots: [] };
    },
    add({ summary, trace, spots }, selection) {
      inner.add(summary, selection);
      const { partition, block, rows, from, to } = selection;
      if (to === from) return;
      const spot = spotOf(spots, partition);
      spot.rows += to - from;
      spot.first = Math.min(spot.first, block.offsets[rows[from]]);
      tracer?.add(trace, selection, spot);
    },
    merge(into, other) {
      inner.merge(into.summary, other.summary);
      tracer?.merge?.(into.trace, other.trace);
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

/** Partitions from this one on are files, which come and go and have no usual share. */
const MAX_PARTITIONS = 1024;
/** What is left of a partition's remembered rows after a window. */
const FADE = 0.9;

/** Missing rows have no offsets, so a partition is known by having fewer than its usual share. */
function withShares(check: Check): Check {
  return {
    ...check,
    summary: tracedSummary(check.summary),
    createState: () => ({ ...(check.createState() as object), partitionRows: [] }),
    judge(state: { partitionRows?: number[] }, { summary, spots }: Traced, window) {
      const finding = check.judge(state, summary, window);
      const usual = state.partitionRows ?? [];
      if (fires(finding.outcome)) return { ...finding, blame: blameShares(spots, usual, finding) };
      if (spots.length === 0 || spots.some(({ partition }) => partition >= MAX_PARTITIONS)) return finding;
      for (let at = 0; at < usual.length; at++) usual[at] = Math.floor(usual[at] * FADE);
      for (const { partition, rows } of spots) {
        while (usual.length <= partition) usual.push(0);
        usual[partition] += rows;
      }
      state.partitionRows = usual;
      return finding;
    },
  };
}

function blameShares(spots: readonly Spot[], usual: readonly number[], { value, reference }: Finding): Blame {
  const rowsOf = (partition: number): number => spots.find((spot) => spot.partition === partition)?.rows ?? 0;
  const rows = spots.reduce((sum, spot) => sum + spot.rows, 0);
  const usualRows = usual.reduce((sum, each) => sum + each, 0);
  if (!value || !reference || usualRows === 0) return blameRows(spots, []);
  const scale = (rows * reference) / value / usualRows;
  const known = [...usual.keys()].filter((partition) => usual[partition] > 0);
  const shares = [...new Set([...known, ...spots.map(({ partition }) => partition)])].map((name) => {
    const size = (usual[name] ?? 0) * scale;
    return { name, size, excess: Math.sign(value - reference) * (rowsOf(name) - size) };
  });
  return blameRows(spots, accountFor(shares));
}
