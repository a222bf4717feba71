/** What a file format implements. Cell rules, blocks and the producer are all written against this. */
import { SentinelError } from '../../core/errors.ts';
import type { RowBlock, RowShape } from '../../core/rows.ts';
import type { BlockWriter } from '../avro/block-writer.ts';
import type { RecordType } from '../avro/model.ts';
import type { DateOrder } from '../time-text.ts';
import type { Span } from './span.ts';

export const DEEPEST_NESTING = 64;

export type DecimalMark = '.' | ',';

/** All but `wanted` come from a table's `file:` key in the contract. */
export interface FileOptions {
  /** The contract's columns, to find the header and match names. */
  readonly wanted: readonly string[];
  readonly delimiter?: string;
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
  readonly nullValues?: readonly string[];
  readonly encoding?: string;
}

/** A whole number that a double cannot hold is a bigint. */
export type Cell = null | string | number | bigint | boolean | Cell[] | CellRecord;
export interface CellRecord {
  [name: string]: Cell;
}

/** A key at the top of a nested row. */
export interface Member {
  readonly key: string;
  readonly field: number;
}

/** Steps through some consecutive rows of a file, standing for each in turn. */
export interface RowCursor {
  next(): boolean;
  /** The line on which the row starts; in a format without lines, its number from 1. */
  readonly line: number;
  /** Why the row cannot be read, if it cannot. Never quotes it. */
  readonly fault: string | undefined;
  /** `field` comes from `RowSource.locate`. */
  cell(field: number): Cell;
  /** A shortcut that makes no string: says which kind of span the cell has, and moves `span` to it. */
  find(field: number): number;
  readonly span: Span;
  /** Of a nested row whose outermost fields can be asked for one by one. Valid until the next row. */
  members?(): readonly Member[] | undefined;
  /** The row as it was written. */
  raw(): string;
  /** The fields of a row that has no fault. Not set for a `typed` source. */
  shape?(): RowShape | undefined;
  /** Where the row lies as Avro, in a `typed` source. */
  readonly body?: { readonly bytes: Buffer; readonly from: number; readonly to: number };
}

/** Rows as Avro, end to end. Valid until the next batch is taken. */
export interface AvroBatch {
  readonly bytes: Buffer;
  readonly count: number;
}

export interface TypedRows {
  /** Avro JSON. */
  readonly schema: unknown;
  readonly type: RecordType;
  scan(
    output: BlockWriter,
    onBlock: (block: RowBlock) => void,
    onBytes?: (done: number) => void,
  ): Promise<void>;
}

/** A file, as messages point into it. */
export interface Named {
  readonly path: string;
  /** What its offsets count. Default: lines. */
  readonly unit?: 'line' | 'row';
}

export function placeIn({ path, unit = 'line' }: Named, line: number): string {
  return `${path}, ${unit} ${line}`;
}

export function fileError(file: Named, line: number, problem: string): SentinelError {
  return new SentinelError('file', `${placeIn(file, line)}: ${problem}`);
}

export interface RowSource extends Named {
  /** The size on disk. */
  readonly bytes: number;
  readonly columns: readonly string[];
  /** Set when every cell is text, so that numbers must be told by their spelling. */
  readonly delimiter?: string;
  /** Set when rows are nested records: the field that holds a whole row, and the keys that lead to a column. */
  readonly nesting?: {
    readonly root: number;
    keysOf(column: string): readonly string[];
    member?(key: string): Member;
  };
  /** Set when the file has a schema. Its values then have their types, and no `file` setting applies. */
  readonly typed?: TypedRows;
  /** A column that the file lacks is null in every row. */
  locate(column: string): number;
  /** Reads from the top. Each cursor must be used up before the next is taken. */
  chunks(onBytes?: (done: number) => void): AsyncIterable<RowCursor>;
}

export function isRecord(cell: unknown): cell is CellRecord {
  return typeof cell === 'object' && cell !== null && !Array.isArray(cell);
}

/** Names match when they differ only in letter case or surrounding spaces. */
export function foldName(name: string): string {
  return name.trim().normalize().toLowerCase();
}
