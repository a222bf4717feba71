/** Reads numbers and dates in one column, where 1.234 and 01/02/2024 depend on the file's other values. */
import { DAY_MS, Zone } from '../../core/time/zone.ts';
import { ascii, toAscii } from '../ascii.ts';
import { type DateOrder, parseTime } from '../time-text.ts';
import { plainNumberText, simpleNumber } from './number-text.ts';
import type { Cell, DecimalMark, FileOptions, RowCursor, RowSource } from './source.ts';
import { fileError } from './source.ts';
import type { Span } from './span.ts';

/** A search for evidence goes at least this far, to notice a file that mixes both ways. */
const SURVEY_ROWS = 10_000;
const UTC = Zone.named('UTC');

/** Thrown when a value can be read only after a look through the file. `forEachRow` handles it. */
class Unsettled {
  constructor(readonly settle: () => Promise<void>) {}
}

/** `visit` may be interrupted and called again for the same row, so it must keep its effects for last. */
export async function forEachRow(
  source: RowSource,
  visit: (row: RowCursor) => void,
  hooks: { onBytes?: (done: number) => void; isDone?: () => boolean } = {},
): Promise<void> {
  for await (const row of source.chunks(hooks.onBytes)) {
    for (let more = row.next(); more; ) {
      try {
        do visit(row);
        while (row.next());
        more = false;
      } catch (error) {
        if (!(error instanceof Unsettled)) throw error;
        await error.settle();
      }
    }
    if (hooks.isDone?.()) return;
  }
}

/** The one way in which the text can be read; undefined for none or both. */
function onlyWay<Way>(ways: readonly Way[], reads: (way: Way) => boolean): Way | undefined {
  const possible = ways.filter(reads);
  return possible.length === 1 ? possible[0] : undefined;
}

const markShownBy = (text: string) =>
  onlyWay<DecimalMark>(['.', ','], (mark) => plainNumberText(text, mark) !== undefined);
const orderShownBy = (text: string) =>
  onlyWay<DateOrder>(['dmy', 'mdy'], (order) => !Number.isNaN(parseTime(text, UTC, order)));
/** Days since 1900, from 1954 to 2119. As epoch seconds they would all fall on 1 January 1970. */
const isDaySerial = (text: string) => /^[2-7]\d{4}(\.\d+)?$/.test(text);

export class Spelling {
  private mark: DecimalMark | undefined;
  private order: DateOrder | undefined;
  private isMarkUnknown = false;
  private hasRealTimes = false;

  constructor(
    private readonly source: RowSource,
    private readonly column: string,
    private readonly options: FileOptions,
    private readonly zone: Zone,
    /** What becomes of a number that nothing settles. */
    private readonly doubtfulNumber: 'refused' | 'text' = 'refused',
  ) {}

  /** These two read only the usual spellings. NaN says that `number` or `time` has to be asked. */
  usualNumber({ bytes, from, to }: Span): number {
    return simpleNumber(bytes, from, to, this.options.decimal);
  }

  usualTime(span: Span): number {
    return span.usualTime(this.zone);
  }

  /** NaN when the text is no number. */
  number(text: string, line: number): number {
    const simple = simpleNumber(ascii, 0, toAscii(text), this.options.decimal);
    return Number.isNaN(simple) ? Number(this.plainNumber(text, line)) : simple;
  }

  /** The number as JavaScript spells it, with every digit kept. */
  plainNumber(text: string, line: number): string | undefined {
    if (this.options.decimal) return plainNumberText(text, this.options.decimal);
    const byPoint = plainNumberText(text, '.');
    const byComma = plainNumberText(text, ',');
    if (byPoint === undefined || byComma === undefined || byPoint === byComma) return byPoint ?? byComma;
    if (this.mark) return this.mark === '.' ? byPoint : byComma;
    if (this.isMarkUnknown) return undefined;
    throw new Unsettled(async () => {
      // Where commas part the cells, or JSON is the format, a point is decimal unless the column says otherwise.
      const usual = (this.source.delimiter ?? ',') === ',' && text.includes('.') ? '.' : undefined;
      this.mark = await this.survey(markShownBy, usual);
      this.isMarkUnknown = !this.mark;
      if (this.mark || this.doubtfulNumber === 'text') return;
      const doubt = `could be ${Number(byPoint)} or ${Number(byComma)}`;
      throw this.ambiguous(text, line, `${doubt}. Set file.decimal to "." or ",".`);
    });
  }

  /** Epoch milliseconds; NaN when the cell is no time. */
  time(cell: Cell, line: number): number {
    if (typeof cell === 'object' || typeof cell === 'boolean') return Number.NaN;
    const text = String(cell);
    const epochMs = parseTime(text, this.zone, this.options.dateOrder);
    if (epochMs < DAY_MS && !this.hasRealTimes && isDaySerial(text)) this.refuseDaySerials(text, line);
    if (!Number.isNaN(epochMs) || this.options.dateOrder) return epochMs;
    if (this.order) return parseTime(text, this.zone, this.order);
    if (Number.isNaN(parseTime(text, UTC, 'dmy'))) return Number.NaN;
    throw new Unsettled(async () => {
      this.order = await this.survey(orderShownBy);
      if (this.order) return;
      throw this.ambiguous(
        text,
        line,
        'could have the day or the month first. Set file.dateOrder to dmy or mdy.',
      );
    });
  }

  /** One such number among real times is only a bad time. */
  private refuseDaySerials(text: string, line: number): never {
    throw new Unsettled(async () => {
      const kindOf = (other: string) =>
        isDaySerial(other) ? 'serial' : Number.isNaN(parseTime(other, UTC, 'dmy')) ? undefined : 'time';
      this.hasRealTimes = (await this.survey(kindOf, 'time')) === 'time';
      if (this.hasRealTimes) return;
      const advice = 'Format the column as a date and save the file again.';
      throw this.ambiguous(text, line, `looks like a spreadsheet's day number. ${advice}`);
    });
  }

  /** What this column's other values agree on; when they show nothing, `usual` or the other columns. */
  private async survey<Way>(
    shownBy: (text: string) => Way | undefined,
    usual?: Way,
  ): Promise<Way | undefined> {
    const { source } = this;
    const field = source.locate(this.column);
    const others = usual ? [] : source.columns.map((column) => source.locate(column));
    // Only a refusal is worth reading a whole file to avoid.
    const isBrief = usual !== undefined || this.doubtfulNumber === 'text';
    const here = new Set<Way>();
    const elsewhere = new Set<Way>();
    function note(ways: Set<Way>, cell: Cell): void {
      const way = typeof cell === 'object' ? undefined : shownBy(String(cell));
      if (way) ways.add(way);
    }
    let rows = 0;
    reading: for await (const row of source.chunks()) {
      while (row.next()) {
        if (row.fault) continue;
        note(here, row.cell(field));
        if (++rows > SURVEY_ROWS && (isBrief || here.size > 0)) break reading;
        if (rows * others.length <= SURVEY_ROWS * 10)
          for (const other of others) note(elsewhere, row.cell(other));
      }
    }
    const ways = [...(here.size > 0 ? here : elsewhere)];
    return ways.length === 1 ? ways[0] : usual;
  }

  private ambiguous(text: string, line: number, problem: string): Error {
    return fileError(this.source, line, `"${text}" in column ${this.column} ${problem}`);
  }
}
