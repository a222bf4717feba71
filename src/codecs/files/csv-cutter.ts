/** Finds the cells of a CSV row in place. */
import { Lines } from './text-file.ts';

const QUOTE = 0x22;
const SPACE = 0x20;

export class CellCutter {
  /** Of each cell's text, inside any quotes. Cells past the table's width are counted but not kept. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  private readonly escapes: Uint8Array;
  private lines = new Lines();
  private width = 0;
  private hasQuotes = false;
  /** The delimiter with a character for each byte, as `Lines.chars` has it. */
  private readonly mark: string;
  /** The next quote and delimiter in the chunk, kept so that no text is searched twice. */
  private quoteAt = -1;
  private markAt = -1;

  constructor(
    private readonly delimiter: string,
    tableWidth: number,
    private readonly isPadded: boolean,
  ) {
    this.starts = new Int32Array(tableWidth);
    this.ends = new Int32Array(tableWidth);
    this.escapes = new Uint8Array(tableWidth);
    this.mark = Buffer.from(delimiter).toString('latin1');
  }

  load(lines: Lines): void {
    this.lines = lines;
    this.quoteAt = this.markAt = -1;
  }

  /** The number of cells in the row, or 0 if it takes a parser to tell. The current line grows to hold the row. */
  cut(): number {
    const { lines } = this;
    const { chars, start, end, number } = lines;
    if (this.quoteAt < start) this.quoteAt = search(chars, '"', start);
    this.hasQuotes = this.quoteAt < end;
    this.width = !this.hasQuotes ? this.cutPlain() : this.isPadded ? 0 : this.cutQuoted();
    if (this.width === 0 && lines.number !== number) {
      lines.stepBack(number);
      lines.next();
      this.markAt = -1;
    }
    return this.width;
  }

  hasEscape(cell: number): boolean {
    return this.hasQuotes && this.escapes[cell] === 1;
  }

  text(cell: number): string {
    const text = this.lines.text(this.starts[cell], this.ends[cell]);
    return this.hasEscape(cell) ? text.replaceAll('""', '"') : text;
  }

  isBlank(): boolean {
    const { lines, starts, ends, width } = this;
    if (this.hasQuotes) {
      for (let cell = 0; cell < width; cell++) if (starts[cell] < ends[cell]) return false;
      return width > 1;
    }
    const first = lines.bytes[lines.start];
    if (starts[0] < ends[0] && first > SPACE && this.mark.length === 1) return false;
    for (const char of lines.current()) if (char > ' ' && !this.delimiter.includes(char)) return false;
    return true;
  }

  private cutPlain(): number {
    const { starts, ends, mark } = this;
    const { chars, start, end } = this.lines;
    let from = start;
    let at = this.markAt < start ? search(chars, mark, start) : this.markAt;
    for (let cell = 0; ; cell++) {
      if (cell < starts.length) {
        starts[cell] = from;
        ends[cell] = Math.min(at, end);
      }
      if (at >= end) {
        this.markAt = at;
        return cell + 1;
      }
      from = at + mark.length;
      at = search(chars, mark, from);
    }
  }

  private cutQuoted(): number {
    const { starts, ends, escapes, mark } = this;
    const { bytes, chars, start } = this.lines;
    let { end } = this.lines;
    for (let cell = 0, from = start; cell < starts.length; cell++) {
      let to: number;
      escapes[cell] = 0;
      if (from < end && bytes[from] === QUOTE) {
        to = search(chars, '"', from + 1) + 1;
        for (; to < chars.length && bytes[to] === QUOTE; to = search(chars, '"', to + 1) + 1)
          escapes[cell] = 1;
        if (to > chars.length) return 0;
        if (to > end) {
          this.lines.extendOver(to - 1);
          end = this.lines.end;
        }
        if (to < end && !this.isMarkAt(to)) return 0;
        starts[cell] = from + 1;
        ends[cell] = to - 1;
      } else {
        if (this.markAt < from) this.markAt = search(chars, mark, from);
        to = Math.min(this.markAt, end);
        starts[cell] = from;
        ends[cell] = to;
      }
      if (to === end) return cell + 1;
      from = to + mark.length;
    }
    return 0;
  }

  private isMarkAt(at: number): boolean {
    const { lines, mark } = this;
    return lines.bytes[at] === mark.charCodeAt(0) && (mark.length === 1 || lines.chars.startsWith(mark, at));
  }
}

function search(chars: string, mark: string, from: number): number {
  const at = chars.indexOf(mark, from);
  return at < 0 ? chars.length : at;
}
