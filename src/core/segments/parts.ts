/** A window's summary, kept once for each segment. */
import { addCounts, noRecords } from '../engine/open-window.ts';
import type { RecordCounts } from '../events.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import type { Splitter } from './split.ts';

/** How a table's rows are split, and how far. */
export interface Segmenting {
  readonly splitter: Splitter;
  /** The most segments that have baselines. */
  readonly max: number;
  /** The names of those that the contract says must be there. */
  readonly expected: readonly string[];
  /** Whether others are missed when they have no rows. If not, they come and go. */
  readonly missing: boolean;
}

export interface Part<Summary> {
  readonly counts: RecordCounts;
  readonly summary: Summary;
  /** Its first row, by partition and then offset. */
  partition: number;
  offset: number;
}

export interface Parts<Summary> {
  /** Null past the window's limit. To keep some of them would be to choose by the order of the rows. */
  byName: Map<string, Part<Summary>> | null;
}

/** The most segments that one window is split into. */
export function windowLimit({ max }: Segmenting): number {
  return Math.max(1000, 10 * max);
}

export function emptyPart<Summary>(kind: SummaryKind<Summary>): Part<Summary> {
  return { counts: noRecords(), summary: kind.create(), partition: Infinity, offset: Infinity };
}

export function perSegment<Summary>(
  kind: SummaryKind<Summary>,
  segmenting: Segmenting,
): SummaryKind<Parts<Summary>> {
  const limit = windowLimit(segmenting);
  const enter = (
    parts: Parts<Summary>,
    name: string,
    counts: RecordCounts,
    partition: number,
    offset: number,
  ) => {
    let part = parts.byName?.get(name);
    if (!part) {
      if (parts.byName?.size === limit) parts.byName = null;
      if (!parts.byName) return undefined;
      part = emptyPart(kind);
      parts.byName.set(name, part);
    }
    addCounts(part.counts, counts);
    if ((partition - part.partition || offset - part.offset) < 0) {
      part.partition = partition;
      part.offset = offset;
    }
    return part;
  };
  return {
    create: () => ({ byName: new Map() }),
    add(parts, whole) {
      if (!parts.byName) return;
      for (const { name, selection, counts } of segmenting.splitter.split(whole)) {
        const first = whole.block.offsets[selection.rows[selection.from]];
        const part = enter(parts, name, counts, whole.partition, first);
        if (part) kind.add(part.summary, selection);
      }
    },
    merge(into, other) {
      if (!other.byName) into.byName = null;
      for (const [name, { counts, summary, partition, offset }] of other.byName ?? []) {
        const part = enter(into, name, counts, partition, offset);
        if (part) kind.merge(part.summary, summary);
      }
    },
  };
}
