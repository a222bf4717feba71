/** Turns a file's rows into blocks. */
import { JSONStringify } from 'json-with-bigint';
import { fingerprintNumber, fingerprintText, fingerprintUtf8 } from '../../core/fingerprint.ts';
import {
  BLOCK_ROWS,
  DECODED,
  LABEL,
  NUMERIC_TEXT,
  PRESENT,
  type RowBlock,
  UNDECODABLE,
} from '../../core/rows.ts';
import { ascii, toAscii } from '../ascii.ts';
import type { BlockWriter, Column, ValueColumn } from '../avro/block-writer.ts';
import { plainDecimal } from '../plain-decimal.ts';
import type { OnBytes } from './input.ts';
import type { Cell, FileOptions, RowCursor, RowSource } from './source.ts';
import { NOTHING, NUMERAL, type Span, TEXT, UNSPANNED } from './span.ts';
import { forEachRow, Spelling } from './spelling.ts';

/** Whether a cell is null or one of `file.nullValues`. */
export function nullTest({ nullValues = [] }: FileOptions): (cell: Cell) => boolean {
  if (nullValues.length === 0) return (cell) => cell === null;
  const texts = new Set(nullValues);
  return (cell) => cell === null || (typeof cell !== 'object' && texts.has(String(cell)));
}

export function cellText(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  // In full, as a fingerprint spells it.
  if (typeof cell === 'number' && Number.isInteger(cell) && !Number.isSafeInteger(cell))
    return String(BigInt(cell));
  return typeof cell === 'object' ? JSONStringify(cell) : String(cell);
}

class VectorWriter {
  private readonly field: number;
  private readonly spelling: Spelling;
  private readonly isUntyped: boolean;
  private readonly isNull: (cell: Cell) => boolean;
  private readonly as: Column['as'];
  private readonly kinds: Uint8Array;
  private readonly numbers: Float64Array;
  private readonly keys: Int32Array;
  /** This block's texts that have proved to be no numbers, which is slow to find out. */
  readonly words = new Set<string>();

  constructor(
    private readonly column: Column,
    source: RowSource,
    options: FileOptions,
  ) {
    this.field = source.locate(column.path);
    this.spelling = new Spelling(source, column.path, options, column.zone);
    this.isUntyped = source.delimiter !== undefined;
    this.isNull = nullTest(options);
    ({ as: this.as, kinds: this.kinds, numbers: this.numbers, keys: this.keys } = column);
  }

  write(row: RowCursor, at: number): void {
    const found = row.find(this.field);
    if (found === NOTHING) return;
    if (found === UNSPANNED || !this.writeSpan(row.span, found, at))
      this.writeCell(row.cell(this.field), at, row.line);
  }

  /** False for what takes more than the usual rules. */
  private writeSpan(span: Span, found: number, at: number): boolean {
    this.kinds[at] = PRESENT;
    switch (this.as) {
      case 'presence':
        return true;
      case 'key':
        fingerprintUtf8(span.bytes, span.from, span.to, this.keys, at * 2);
        return found !== NUMERAL;
      case 'time':
        this.numbers[at] = found === NUMERAL ? Number.NaN : this.spelling.usualTime(span);
        return !Number.isNaN(this.numbers[at]);
      case 'value':
        return this.writeSpanValue(span, found, at);
    }
  }

  private writeSpanValue(span: Span, found: number, at: number): boolean {
    const { bytes, from, to } = span;
    if (found === TEXT && span.isWord()) {
      this.kinds[at] = LABEL;
      this.numbers[at] = (this.column as ValueColumn).dictionary.ofUtf8(bytes, from, to, at);
      return true;
    }
    if (found === TEXT && !this.isUntyped) this.kinds[at] = NUMERIC_TEXT;
    this.numbers[at] = this.isUntyped ? this.spelling.usualNumber(span) : plainDecimal(bytes, from, to);
    return !Number.isNaN(this.numbers[at]);
  }

  private writeCell(cell: Cell, at: number, line: number): void {
    if (this.isNull(cell)) return;
    const { column } = this;
    this.kinds[at] = PRESENT;
    if (column.as === 'presence') return;
    if (column.as === 'time') this.numbers[at] = this.spelling.time(cell, line);
    else if (column.as === 'value') this.writeValue(column, cell, at, line);
    else if (typeof cell === 'number') fingerprintNumber(cell, this.keys, at * 2);
    else fingerprintText(cellText(cell), this.keys, at * 2);
  }

  private writeValue({ dictionary }: ValueColumn, cell: Cell, at: number, line: number): void {
    let number = typeof cell === 'number' || typeof cell === 'bigint' ? Number(cell) : Number.NaN;
    if (typeof cell === 'string' && !this.words.has(cell)) {
      if (this.isUntyped) number = this.spelling.number(cell, line);
      if (Number.isNaN(number)) {
        number = plainDecimal(ascii, 0, toAscii(cell));
        this.kinds[at] = NUMERIC_TEXT;
      }
      if (Number.isNaN(number)) this.words.add(cell);
    }
    if (Number.isNaN(number)) {
      number = dictionary.ofText(cellText(cell), at);
      this.kinds[at] = LABEL;
    }
    this.numbers[at] = number;
  }
}

export interface ScanHooks {
  onBlock(block: RowBlock): void;
  readonly onBytes?: OnBytes;
  /** Sees each sound row of a file without a schema, and may see one twice. */
  readonly onRow?: (row: RowCursor) => void;
}

/** `output` must be empty, and is left so. It is costly to make, so one serves all of a table's files. */
export async function scanRows(
  source: RowSource,
  options: FileOptions,
  output: BlockWriter,
  { onBlock, onBytes, onRow }: ScanHooks,
): Promise<void> {
  if (source.typed) return source.typed.scan(output, onBlock, onBytes);
  const { block } = output;
  const writers = output.columns.map((column) => new VectorWriter(column, source, options));

  function flush(): void {
    const { count } = block;
    block.timestamps.fill(Number.NaN, 0, count);
    onBlock(block);
    output.reset(count);
    for (const { words } of writers) words.clear();
  }

  function add(row: RowCursor): void {
    const at = block.count;
    const { fault } = row;
    block.offsets[at] = row.line;
    block.states[at] = fault ? UNDECODABLE : DECODED;
    block.shapes[at] = fault ? undefined : row.shape?.();
    if (fault) block.faults.set(at, fault);
    else {
      onRow?.(row);
      for (let index = 0; index < writers.length; index++) writers[index].write(row, at);
    }
    if (++block.count === BLOCK_ROWS) flush();
  }

  await forEachRow(source, add, { onBytes });
  if (block.count > 0) flush();
}
