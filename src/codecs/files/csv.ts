/**
 * CSV and TSV. Papa Parse reads every row that has a quote. The rest need no parser: their delimiters are
 * found in place, so that a cell that nobody asks for costs no string.
 */
import { basename } from 'node:path';
import Papa from 'papaparse';
import type { RowShape } from '../../core/rows.ts';
import { type CsvLayout, findHeader, nameColumns } from './csv-header.ts';
import { isComment, isTotals, TOTALS_LABEL } from './csv-trimmings.ts';
import type { FileOptions, RowCursor, RowSource } from './source.ts';
import { fileError } from './source.ts';
import { Lines, LONGEST_ROW_CHARS, readLines, type TextFile } from './text-file.ts';

const MINUS = 0x2d;
const ZERO = 0x30;
/** The first letters of what `TOTALS_LABEL` matches, in lower case. */
const TOTALS_LETTERS = [0x74, 0x73, 0x67];
const EXACT_DIGITS = 15;

export function openCsv(file: TextFile, head: readonly string[], options: FileOptions): RowSource {
  const header = findHeader(file.path, head, options);
  const columns = nameColumns(file.path, header, options.wanted);
  const hasNullNumbers = (options.nullValues ?? []).some((text) => /^-?\d+$/.test(text));
  const shape = { version: basename(file.path), fields: new Map(columns.map((column) => [column, ''])) };
  return {
    path: file.path,
    bytes: file.bytes,
    columns,
    delimiter: header.delimiter,
    locate: (column) => columns.indexOf(column),
    async *chunks(onBytes) {
      const cursor = new CsvCursor(file.path, header, hasNullNumbers, () => shape);
      for await (const lines of readLines(file, onBytes)) yield cursor.load(lines);
      cursor.finish();
    },
  };
}

class CsvCursor implements RowCursor {
  line = 0;
  fault: string | undefined;
  private lines = new Lines();
  /** Where each cell of a row without quotes starts, and where one more would. */
  private readonly starts: Int32Array;
  /** The cells and text of a row with quotes. */
  private cells: string[] | undefined;
  private quotedText = '';
  private isQuoteOpen = false;
  /** The next quote and delimiter in the chunk, kept so that no text is searched twice. */
  private quoteAt = -1;
  private delimiterAt = -1;
  private headerText: string | undefined;
  /** What may be a row of totals, kept back until another row shows that it is not the last. */
  private held: { line: number; text: string; cells: string[] } | undefined;
  private width = 0;
  private readonly parser: Papa.Parser;
  /** A header written as `a, b` shows that spaces around cells are layout. */
  private readonly isPadded: boolean;

  constructor(
    private readonly path: string,
    private readonly header: CsvLayout,
    private readonly hasNullNumbers: boolean,
    readonly shape: () => RowShape,
  ) {
    const { names, delimiter } = header;
    this.starts = new Int32Array(Math.max(names.length, header.width) + 1);
    this.parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false });
    this.isPadded =
      names.length > 1 && names.slice(1).every((name, at) => /^ /.test(name) || / $/.test(names[at]));
  }

  load(lines: Lines): this {
    this.lines = lines;
    this.quoteAt = this.delimiterAt = -1;
    return this;
  }

  next(): boolean {
    const { lines, header } = this;
    while (lines.next()) {
      if (lines.number < header.line || lines.number === header.unitsLine) continue;
      if (this.held && this.release(this.held)) return true;
      if (this.quoteAt < lines.start) this.quoteAt = this.find('"', lines.start);
      if (!this.isQuoteOpen) this.line = lines.number;
      this.fault = undefined;
      const width = this.isQuoteOpen || this.quoteAt < lines.end ? this.parseQuoted() : this.cutPlain();
      if (this.isQuoteOpen || this.isBlank() || this.isHeader()) continue;
      this.width = width;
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
    const { cells, starts } = this;
    let text = cells
      ? cells[field]
      : this.lines.text.slice(starts[field], starts[field + 1] - this.header.delimiter.length);
    if (this.isPadded) text = text.trim();
    return text === '' || text === 'NaN' ? null : text;
  }

  plainInteger(field: number): number {
    if (this.cells || field < 0 || field >= this.width || this.hasNullNumbers) return Number.NaN;
    const { text } = this.lines;
    const end = this.starts[field + 1] - this.header.delimiter.length;
    let at = this.starts[field];
    const isNegative = text.charCodeAt(at) === MINUS;
    if (isNegative) at++;
    if (at >= end || end - at > EXACT_DIGITS) return Number.NaN;
    if (text.charCodeAt(at) === ZERO && (isNegative || end - at > 1)) return Number.NaN;
    let size = 0;
    for (; at < end; at++) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit < 0 || digit > 9) return Number.NaN;
      size = size * 10 + digit;
    }
    return isNegative ? -size : size;
  }

  raw(): string {
    return this.cells ? this.quotedText : this.lines.current();
  }

  finish(): void {
    if (this.isQuoteOpen) throw this.unclosedQuote();
  }

  private allCells(): string[] {
    return this.cells ?? this.lines.current().split(this.header.delimiter);
  }

  private differsByEmptyCells(): boolean {
    const { names, width } = this.header;
    if (this.width !== width) return false;
    for (let field = names.length; field < width; field++) if (this.cell(field)?.trim()) return false;
    return true;
  }

  private holdTotals(): boolean {
    const first = this.cells ? this.cells[0].charCodeAt(0) : this.lines.text.charCodeAt(this.lines.start);
    if (!TOTALS_LETTERS.includes(first | 0x20) || !TOTALS_LABEL.test(this.cell(0) ?? '')) return false;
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

  private find(mark: string, from: number): number {
    const at = this.lines.text.indexOf(mark, from);
    return at < 0 ? this.lines.text.length : at;
  }

  private cutPlain(): number {
    const { starts } = this;
    const { start, end } = this.lines;
    const { delimiter } = this.header;
    let at = this.delimiterAt < start ? this.find(delimiter, start) : this.delimiterAt;
    let width = 1;
    for (; at < end; at = this.find(delimiter, at)) {
      at += delimiter.length;
      if (width < starts.length) starts[width] = at;
      width++;
    }
    starts[0] = start;
    if (width < starts.length) starts[width] = end + delimiter.length;
    this.delimiterAt = at;
    this.cells = undefined;
    return width;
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
    if (this.isQuoteOpen) this.quotedText += lines.text.slice(lines.end, lines.after);
    if (this.quotedText.length > LONGEST_ROW_CHARS) throw this.unclosedQuote();
    return this.cells?.length ?? 0;
  }

  private withoutPadding(text: string): string {
    return this.isPadded ? text.replace(/ *("(?:[^"]|"")*"?) *| +/g, (all, quoted) => quoted ?? all) : text;
  }

  /** Spreadsheets save an empty row as bare delimiters. */
  private isBlank(): boolean {
    const { cells, lines } = this;
    if (cells) return !this.fault && cells.length > 1 && cells.every((cell) => cell === '');
    const { delimiter } = this.header;
    for (let at = lines.start; at < lines.end; at++) {
      if (lines.text.charCodeAt(at) > 0x20 && !delimiter.includes(lines.text[at])) return false;
    }
    return true;
  }

  /** Files that were joined end to end repeat it. With one column, a repeat could be a value. */
  private isHeader(): boolean {
    if (this.headerText === undefined) {
      this.headerText = this.raw();
      return true;
    }
    const length = this.cells ? this.quotedText.length : this.lines.end - this.lines.start;
    return (
      length === this.headerText.length && this.header.names.length > 1 && this.raw() === this.headerText
    );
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
