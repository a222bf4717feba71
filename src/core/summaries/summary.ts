import type { RowBlock } from '../rows.ts';
import type { Grid } from '../time/grid.ts';

/** The decoded rows of a block that were booked to one window: `rows[from]` up to `rows[to]`. */
export interface Selection {
  readonly partition: number;
  readonly block: RowBlock;
  readonly rows: Int32Array;
  readonly from: number;
  readonly to: number;
  /** The block's tombstones that were booked to the same window. */
  readonly tombstones: readonly number[];
  /** Event times by row; NaN for a bad time. A row is on time if its time is at or after `startMs`. */
  readonly times: Float64Array;
  readonly startMs: number;
  readonly grid: Grid;
}

/** What a check collects about a window. What it measures must not depend on the order of rows or merges. */
export interface SummaryKind<Summary> {
  create(): Summary;
  add(summary: Summary, selection: Selection): void;
  merge(into: Summary, other: Summary): void;
  /** Called right after `add`: returns how many offending rows it found, and writes at least the first five, ascending. */
  suspects?(selection: Selection, into: Int32Array): number;
}

export const NO_SUMMARY: SummaryKind<null> = { create: () => null, add() {}, merge() {} };
