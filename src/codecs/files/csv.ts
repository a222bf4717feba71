/**
 * CSV and TSV. The cells of a row are found in place, so that none costs a string. Papa Parse reads the rest: rows
 * with stray or padded quotes, and those whose quote is still open where a chunk ends.
 */
import { basename } from 'node:path';
import Papa from 'papaparse';
import type { RowShape } from '../../core/rows.ts';
import { CellCutter } from './csv-cutter.ts';
import { type CsvLayout, findHeader, nameColumns } from './csv-header.ts';
import { isComment, isTotals, TOTALS_LABEL } from './csv-trimmings.ts';
import type { FileOptions, RowCursor, RowSource } from './source.ts';
import { fileError } from './source.ts';
import { NOTHING, Span, UNSPANNED } from './span.ts';
import { Lines, LONGEST_ROW_BYTES, readLines, type TextFile } from './text-file.ts';

const SPACE = 0x20;

export function openCsv(file: TextFile, head: readonly string[], options: FileOptions): RowSource {
  const header = findHeader(file.path, head, options);
  const columns = nameColumns(file.path, header, options.wanted);
  const shape = { version: basename(file.path), fields: new Map(columns.map((column) => [column, ''])) };
  return {
    path: file.path,
    bytes: file.bytes,
    columns,
    delimiter: header.delimiter,
    locate: (column) => columns.indexOf(column),
    async *chunks(onBytes) {
      const cursor = new CsvCursor(file.path, header, new Span(options.nullValues), () => shape);
      for await (const lines of readLines(file, onBytes)) yield cursor.load(lines);
      cursor.finish();
    },
  };
}

/** T, S or G in either case: the first letter of what `TOTALS_LABEL` matches. */
function mayStartTotals(code: number): boolean {
  const letter = code | 0x20;
  return letter === 0x74 || letter === 0x73 || letter === 0x67;
}

function isPrintable(byte: number): boolean {
  return byte > SPACE && byte < 0x7f;
}

class CsvCursor implements RowCursor {
  line = 0;
  fault: string | undefined;
  private lines = new Lines();
  private readonly cutter: CellCutter;
  /** The cells and text of a row that the parser has read. */
  private cells: string[] | undefined;
  private quotedText = '';
  private isQuoteOpen = false;
  private headerText: string | undefined;
  private headerBytes = 0;
  /** What may be a row of totals, kept back until another row shows that it is not the last. */
  private held: { line: number; text: string; cells: string[] } | undefined;
  private width = 0;
  private readonly parser: Papa.Parser;
  /** A header written as `a, b` shows that spaces around cells are layout. */
  private readonly isPadded: boolean;

  constructor(
    private readonly path: string,
    private readonly header: CsvLayout,
    readonly span: Span,
    readonly shape: () => RowShape,
  ) {
    const { names, delimiter } = header;
    this.parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false });
    this.isPadded =
      names.length > 1 && names.slice(1).every((name, at) => /^ /.test(name) || / $/.test(names[at]));
    this.cutter = new CellCutter(delimiter, Math.max(names.length, header.width), this.isPadded);
  }

  load(lines: Lines): this {
    this.lines = lines;
    this.span.bytes = lines.bytes;
    this.cutter.load(lines);
    return this;
  }

  next(): boolean {
    const { lines, header } = this;
    while (lines.next()) {
      if (lines.number < header.line || lines.number === header.unitsLine) continue;
      if (this.held && this.release(this.held)) return true;
      if (!this.isQuoteOpen) this.line = lines.number;
      this.fault = undefined;
      let width = this.isQuoteOpen ? 0 : this.cutter.cut();
      if (width === 0) width = this.parseQuoted();
      else this.cells = undefined;
      this.width = width;
      if (this.isQuoteOpen || this.isBlank() || this.isHeader()) continue;
      if (width !== header.names.length && !this.differsByEmptyCells()) {
        if (isComment(this.raw(), width)) continue;
        const span = this.line < lines.number ? `, which runs to line ${lines.number},` : '';
        this.fault ??= `The row${span} has ${width} cell${width === 1 ? '' : 's'}; the header has ${header.names.length}.`;
      }
      if (this.fault || !this.holdTotals()) return true;
    }
    return false;
  }

  cell(field: number): string | null {
    if (field < 0 || field >= this.width) return null;
    let text = this.cells ? this.cells[field] : this.cutter.text(field);
    if (this.isPadded) text = text.trim();
    return text === '' || text === 'NaN' ? null : text;
  }

  find(field: number): number {
    if (field < 0 || field >= this.width) return NOTHING;
    const { cutter, span } = this;
    if (this.cells || cutter.hasEscape(field)) return UNSPANNED;
    const { bytes } = span;
    let from = cutter.starts[field];
    let to = cutter.ends[field];
    if (this.isPadded) {
      while (from < to && bytes[from] === SPACE) from++;
      while (from < to && bytes[to - 1] === SPACE) to--;
      if (from < to && !(isPrintable(bytes[from]) && isPrintable(bytes[to - 1]))) return UNSPANNED;
    }
    const isNaNWord =
      to - from === 3 && bytes[from] === 0x4e && bytes[from + 1] === 0x61 && bytes[from + 2] === 0x4e;
    return from === to || isNaNWord ? NOTHING : span.text(from, to);
  }

  raw(): string {
    return this.cells ? this.quotedText : this.lines.current();
  }

  finish(): void {
    if (this.isQuoteOpen) throw this.unclosedQuote();
  }

  private allCells(): string[] {
    return this.cells ?? Array.from({ length: this.width }, (_, field) => this.cutter.text(field));
  }

  private differsByEmptyCells(): boolean {
    const { names, width } = this.header;
    if (this.width !== width) return false;
    for (let field = names.length; field < width; field++) if (this.cell(field)?.trim()) return false;
    return true;
  }

  private holdTotals(): boolean {
    const first = this.cells ? this.cells[0].charCodeAt(0) : this.lines.bytes[this.cutter.starts[0]];
    if (!mayStartTotals(first) || !TOTALS_LABEL.test(this.cell(0) ?? '')) return false;
    if (!isTotals(this.allCells())) return false;
    this.held = { line: this.line, text: this.raw(), cells: this.allCells() };
    return true;
  }

  /** Makes the held row the current one, unless only blank lines and comments have followed it. */
  private release({ line, text, cells }: NonNullable<CsvCursor['held']>): boolean {
    const following = this.lines.current();
    const parts = following.split(this.header.delimiter);
    const isWhole = parts.length === this.header.width;
    if (parts.join('').trim() === '' || (!isWhole && isComment(following, parts.length))) return false;
    this.lines.stepBack();
    this.line = line;
    this.cells = cells;
    this.quotedText = text;
    this.width = cells.length;
    this.fault = this.held = undefined;
    return true;
  }

  private parseQuoted(): number {
    const { lines, isQuoteOpen: continues } = this;
    const text = lines.current();
    this.quotedText = continues ? this.quotedText + text : text;
    // Doubled quotes cannot close a cell, so a long one is not parsed again at each of its lines.
    if (!continues || text.replaceAll('""', '').includes('"')) {
      const { data, errors } = this.parser.parse(this.withoutPadding(this.quotedText), 0, false);
      const codes = errors.map((error: Papa.ParseError) => error.code);
      if (codes.includes('InvalidQuotes')) {
        if (continues) throw this.unclosedQuote();
        this.fault = 'A quoted cell has text after its closing quote.';
      }
      this.cells = data[0];
      this.isQuoteOpen = codes.includes('MissingQuotes') && !this.fault;
    }
    if (this.isQuoteOpen) this.quotedText += lines.chars.slice(lines.end, lines.after);
    if (this.quotedText.length > LONGEST_ROW_BYTES) throw this.unclosedQuote();
    return this.cells?.length ?? 0;
  }

  private withoutPadding(text: string): string {
    return this.isPadded ? text.replace(/ *("(?:[^"]|"")*"?) *| +/g, (all, quoted) => quoted ?? all) : text;
  }

  /** Spreadsheets save an empty row as bare delimiters. */
  private isBlank(): boolean {
    const { cells, fault } = this;
    return cells ? !fault && cells.length > 1 && cells.every((cell) => cell === '') : this.cutter.isBlank();
  }

  /** Files that were joined end to end repeat it. With one column, a repeat could be a value. */
  private isHeader(): boolean {
    if (this.headerText === undefined) {
      this.headerText = this.raw();
      this.headerBytes = Buffer.byteLength(this.headerText);
      return true;
    }
    const mayBe = this.cells !== undefined || this.lines.end - this.lines.start === this.headerBytes;
    return mayBe && this.header.names.length > 1 && this.raw() === this.headerText;
  }

  private unclosedQuote(): Error {
    const advice = 'Close it, or write a quote inside a quoted cell as two ("").';
    return fileError(
      { path: this.path },
      this.line,
      `a quote that opens in this row is not closed. ${advice}`,
    );
  }
}
