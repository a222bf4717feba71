/** Rows as columns: what every scanner yields and the only form in which the engine sees data. */

/**
 * How a column is read.
 * - `presence`: only whether it is null.
 * - `key`: a 64-bit fingerprint, in `keys`.
 * - `value`: a number, or a category label.
 * - `text`: as `value`, but text is always a label, so "1.50" and a CSV's 007 keep their spelling.
 * - `flag`: as `value`, but all text too long to spell a boolean is one label, and is never decoded.
 * - `instant`: as `value`, but an ISO 8601 time is TIME_TEXT.
 * - `time`: epoch milliseconds in `numbers`; NaN when missing or unreadable.
 */
export type Reading = 'presence' | 'key' | 'value' | 'text' | 'flag' | 'instant' | 'time';

export interface ColumnRequest {
  /** A field name; dots reach into nested records and maps. */
  readonly column: string;
  readonly as: Reading;
}

export interface ScanPlan {
  /** A column may be listed once per reading. */
  readonly columns: readonly ColumnRequest[];
  /** The zone of times that carry none. */
  readonly timezone: string;
}

/** Null, absent, NaN, or an empty CSV cell. */
export const NULL = 0;
/** Not null. Under `value` and `time` the number is in `numbers`. */
export const PRESENT = 1;
/** Under `value` only: a category. `numbers` holds its index in `labels`. */
export const LABEL = 2;
/** Under `value` only: typed as text, but spelled exactly like a decimal number, which is in `numbers`. */
export const NUMERIC_TEXT = 3;
/** Under `instant` only: `numbers` holds its epoch milliseconds, with their fraction. */
export const TIME_TEXT = 5;

export const DECODED = 0;
export const UNDECODABLE = 1;
/** A null value, or a delete in a change feed. Its `key` vectors hold the deleted key where that is known. */
export const TOMBSTONE = 2;

/** The fields that a row was written with. A scanner hands out one object for rows that are alike. */
export interface RowShape {
  /** Names the writer's schema, such as "schema 12". Null where rows have none, and may simply omit a field. */
  readonly version: string | null;
  /** The type of each leaf by its dotted path, leaving out nullability. '' if the row does not tell. */
  readonly fields: ReadonlyMap<string, string>;
  /** Names that still have a value without being a field: a field's earlier ones, and those with a default. */
  readonly aliases?: ReadonlySet<string>;
  /** The unit of each field that its schema gives one, by a property or by a logical type of time. */
  readonly units?: ReadonlyMap<string, string>;
  /** The same as `fields`, where that is made on demand. See coded-shape.ts. */
  readonly codes?: ShapeCodes;
}

export interface ShapeCodes {
  readonly steps: Int32Array;
  /** Shared by a reader's shapes. It only grows. */
  readonly paths: readonly string[];
}

/** One column under one reading. Arrays that the reading does not use are empty. */
export interface Vector {
  readonly kinds: Uint8Array;
  readonly numbers: Float64Array;
  /** Two words a row: high, then low. */
  readonly keys: Int32Array;
  /** This block's categories. */
  readonly labels: string[];
}

/**
 * Consecutive records of one partition or file. Scanners reuse a block, so a receiver copies what it
 * keeps. Vector entries mean nothing for an UNDECODABLE record.
 */
export interface RowBlock {
  count: number;
  /** Ascending. In a file, the line on which the row starts. */
  readonly offsets: Float64Array;
  /** Record timestamps in epoch milliseconds; NaN where there is none, as in files. */
  readonly timestamps: Float64Array;
  readonly states: Uint8Array;
  /** 1 for a row that replaces any earlier one with its key, as an update in a change feed does. */
  readonly updates: Uint8Array;
  /** By row; undefined where the scanner does not tell. */
  readonly shapes: (RowShape | undefined)[];
  /** Why each UNDECODABLE record is so, by its index. Never quotes row values. */
  readonly faults: Map<number, string>;
  /** In the order of `ScanPlan.columns`. */
  readonly vectors: readonly Vector[];
}

/** Small enough that a block's columns stay in the processor's cache. */
export const BLOCK_ROWS = 4096;

export function createBlock(plan: ScanPlan, capacity = BLOCK_ROWS): RowBlock {
  return {
    count: 0,
    offsets: new Float64Array(capacity),
    timestamps: new Float64Array(capacity),
    states: new Uint8Array(capacity),
    updates: new Uint8Array(capacity),
    shapes: new Array(capacity).fill(undefined),
    faults: new Map(),
    vectors: plan.columns.map(({ as }) => ({
      kinds: new Uint8Array(capacity),
      numbers: new Float64Array(as === 'presence' || as === 'key' ? 0 : capacity),
      keys: new Int32Array(as === 'key' ? capacity * 2 : 0),
      labels: [],
    })),
  };
}

/** A copy of the block's records from `from` on. */
export function copyBlockTail(block: RowBlock, from: number): RowBlock {
  const to = block.count;
  return {
    count: to - from,
    offsets: block.offsets.slice(from, to),
    timestamps: block.timestamps.slice(from, to),
    states: block.states.slice(from, to),
    updates: block.updates.slice(from, to),
    shapes: block.shapes.slice(from, to),
    faults: new Map([...block.faults].filter(([row]) => row >= from).map(([row, why]) => [row - from, why])),
    vectors: block.vectors.map((vector) => ({
      kinds: vector.kinds.slice(from, to),
      numbers: vector.numbers.slice(from, to),
      keys: vector.keys.slice(from * 2, to * 2),
      labels: [...vector.labels],
    })),
  };
}
