/** How a cell of CSV or JSON becomes a column entry, under each reading. */
import {
  extendFingerprint,
  fingerprintNumber,
  fingerprintText,
  fingerprintUtf8,
} from '../../core/fingerprint.ts';
import { LABEL, NUMERIC_TEXT, PRESENT } from '../../core/rows.ts';
import { ascii, toAscii } from '../ascii.ts';
import type { Column, ValueColumn } from '../avro/block-writer.ts';
import { storeInstant } from '../avro/readings.ts';
import { plainDecimal } from '../plain-decimal.ts';
import { cellText, nullTest } from './cells.ts';
import type { Cell, FileOptions, RowCursor, RowSource } from './source.ts';
import { NOTHING, NUMERAL, type Span, TEXT, UNSPANNED } from './span.ts';
import { Spelling } from './spelling.ts';

const KEPT_WORDS = 4096;
/** Numbers compare faster than names, above all names that came from another thread. */
const READING = { presence: 0, key: 1, time: 2, value: 3 } as const;

export interface ColumnWriter {
  write(row: RowCursor, at: number): void;
}

/** The column '' is the whole row. */
export function columnWriter(column: Column, source: RowSource, options: FileOptions): ColumnWriter {
  const isWhole = column.path === '';
  if (isWhole && !source.nesting) return new FlatRowWriter(column, source);
  return new CellWriter(
    column,
    isWhole && source.nesting ? source.nesting.root : source.locate(column.path),
    source,
    options,
  );
}

const part = new Int32Array(2);

/** A fingerprint of all the cells, however they are quoted. */
class FlatRowWriter implements ColumnWriter {
  private readonly fields: readonly number[];

  constructor(
    private readonly column: Column,
    source: RowSource,
  ) {
    this.fields = source.columns.map((name) => source.locate(name));
  }

  write(row: RowCursor, at: number): void {
    const { kinds, keys } = this.column;
    const { span } = row;
    kinds[at] = PRESENT;
    keys[at * 2] = keys[at * 2 + 1] = 0;
    for (const field of this.fields) {
      if (row.find(field) === TEXT) fingerprintUtf8(span.bytes, span.from, span.to, part, 0);
      else fingerprintText(cellText(row.cell(field) ?? ''), part, 0);
      extendFingerprint(keys, at * 2, part[0], part[1]);
    }
  }
}

class CellWriter implements ColumnWriter {
  private readonly spelling: Spelling;
  private readonly isUntyped: boolean;
  private readonly isNull: (cell: Cell) => boolean;
  private readonly as: (typeof READING)[Column['as']];
  private readonly kinds: Uint8Array;
  private readonly numbers: Float64Array;
  private readonly keys: Int32Array;
  /** Texts that have proved to be no numbers, which is slow to find out. */
  private readonly words = new Set<string>();

  constructor(
    private readonly column: Column,
    private readonly field: number,
    source: RowSource,
    options: FileOptions,
  ) {
    this.spelling = new Spelling(source, column.path, options, column.zone);
    this.isUntyped = source.delimiter !== undefined;
    this.isNull = nullTest(options);
    this.as = READING[column.as];
    ({ kinds: this.kinds, numbers: this.numbers, keys: this.keys } = column);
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
      case READING.presence:
        return true;
      case READING.key:
        fingerprintUtf8(span.bytes, span.from, span.to, this.keys, at * 2);
        return found !== NUMERAL;
      case READING.time:
        this.numbers[at] = found === NUMERAL ? Number.NaN : this.spelling.usualTime(span);
        return !Number.isNaN(this.numbers[at]);
      case READING.value:
        return this.writeSpanValue(span, found, at);
    }
  }

  private writeSpanValue(span: Span, found: number, at: number): boolean {
    const { bytes, from, to } = span;
    const { dictionary, keepsText, readsTimes } = this.column as ValueColumn;
    if (readsTimes && found === TEXT && storeInstant(this.column, bytes, from, to, at)) return true;
    if (found === TEXT && (keepsText || span.isWord())) {
      this.kinds[at] = LABEL;
      this.numbers[at] = dictionary.ofUtf8(bytes, from, to, at);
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

  private writeValue(column: ValueColumn, cell: Cell, at: number, line: number): void {
    const { dictionary, keepsText, readsTimes } = column;
    if (readsTimes && typeof cell === 'string' && storeInstant(column, ascii, 0, toAscii(cell), at)) return;
    let number = typeof cell === 'number' || typeof cell === 'bigint' ? Number(cell) : Number.NaN;
    if (typeof cell === 'string' && !keepsText && !this.words.has(cell)) {
      if (this.isUntyped) number = this.spelling.number(cell, line);
      if (Number.isNaN(number)) {
        number = plainDecimal(ascii, 0, toAscii(cell));
        this.kinds[at] = NUMERIC_TEXT;
      }
      if (this.words.size >= KEPT_WORDS) this.words.clear();
      if (Number.isNaN(number)) this.words.add(cell);
    }
    if (Number.isNaN(number)) {
      number = dictionary.ofText(cellText(cell), at);
      this.kinds[at] = LABEL;
    }
    this.numbers[at] = number;
  }
}
