/** Steps through lines of JSON. The reader of topics walks each in place; a row is parsed only if it has to be. */
import { JSONParse } from 'json-with-bigint';
import type { RowShape } from '../../core/rows.ts';
import type { Place } from '../json/places.ts';
import { JsonReader } from '../json/reader.ts';
import { BOOLEAN, NULL_TOKEN, NUMBER, OPEN_OBJECT, STRING, skipSpace, TOKENS } from '../json/syntax.ts';
import { type Cell, type CellRecord, isRecord, type Member, type RowCursor } from './source.ts';
import { NOTHING, Span, UNSPANNED } from './span.ts';
import { Lines } from './text-file.ts';

const LONG_INTEGER = /[:,[\s-]\d{16}/;
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|Infinity/g;
const AS_JSON: Record<string, string | undefined> = { NaN: 'null', Infinity: '1e999' };

function parseWith(text: string, parse: (text: string) => Cell): Cell | undefined {
  try {
    return parse(text);
  } catch {
    // Python writes NaN and Infinity, which JSON lacks.
    const strict = text.replace(STRING_OR_NON_FINITE, (token) => AS_JSON[token] ?? token);
    return strict === text ? undefined : parseWith(strict, parse);
  }
}

/** The parser that keeps long integers is four times slower, so it runs only when it has to. */
function parse(text: string): Cell | undefined {
  const cell = parseWith(text, JSON.parse);
  return cell !== undefined && LONG_INTEGER.test(text) ? parseWith(text, JSONParse) : cell;
}

export class JsonCursor implements RowCursor {
  line = 0;
  fault: string | undefined;
  readonly span: Span;
  private lines = new Lines();
  private readonly reader = new JsonReader([], undefined, '');
  /** Whether the reader's places tell all about this row. */
  private isInPlace = false;
  private rowShape: RowShape | undefined;
  private parsed: CellRecord | undefined;
  private readonly parts: { line: number; cell: Cell }[] = [];
  /** By field, in the tree that has this root. */
  private places: (Place | undefined)[] = [];
  private root = this.reader.places.root;
  private readonly rowMembers: Member[] = [];
  private readonly shapesMet = new WeakSet<RowShape>();

  constructor(
    private readonly fields: readonly (readonly string[])[],
    private readonly member: (key: string) => Member,
    private readonly unit: string,
    nullValues?: readonly string[],
  ) {
    this.span = new Span(nullValues);
  }

  load(lines: Lines): this {
    this.lines = lines;
    this.span.bytes = lines.bytes;
    return this;
  }

  next(): boolean {
    const { lines } = this;
    while (lines.next()) {
      this.line = lines.number;
      this.fault = this.parsed = undefined;
      const isSound = this.walk(lines.bytes, lines.start, lines.end);
      this.isInPlace = isSound && this.rowShape !== undefined && !this.reader.hasRepeat;
      if (this.isInPlace) return true;
      const text = lines.current().trim();
      if (text === '') continue;
      const parsed = parse(text);
      if (isRecord(parsed)) this.parsed = parsed;
      else this.fault = `The ${this.unit} is not ${parsed === undefined ? 'valid JSON' : 'a JSON object'}.`;
      if (this.parsed) this.reshape(text, this.parsed);
      return true;
    }
    return false;
  }

  find(field: number): number {
    const place = this.placeOf(field);
    if (place === undefined) return UNSPANNED;
    if (place.metIn !== this.reader.record) return NOTHING;
    const { span } = this;
    const { from, to, irregular } = place;
    const token = TOKENS[span.bytes[from]];
    if (token === STRING) return irregular ? UNSPANNED : span.text(from + 1, to - 1);
    if (token === NUMBER) return span.number(from, to, !irregular);
    return token === NULL_TOKEN ? NOTHING : UNSPANNED;
  }

  cell(field: number): Cell {
    const place = this.placeOf(field);
    if (place === undefined) return this.lookUp(field);
    if (place.metIn !== this.reader.record) return null;
    const { lines } = this;
    const { from, to, irregular } = place;
    const token = TOKENS[lines.bytes[from]];
    if (token === NULL_TOKEN) return null;
    if (token === BOOLEAN) return to - from === 'true'.length;
    if (token === STRING && !irregular) return lines.text(from + 1, to - 1);
    const text = lines.text(from, to);
    if (token !== NUMBER) {
      // `produce` asks twice for each.
      if (this.parts[field]?.line !== this.line)
        this.parts[field] = { line: this.line, cell: parse(text) ?? null };
      return this.parts[field].cell;
    }
    const number = Number(text);
    return irregular || Number.isSafeInteger(number) ? number : BigInt(text);
  }

  members(): readonly Member[] | undefined {
    if (!this.isInPlace) return undefined;
    const { rowMembers } = this;
    const { members, memberCount } = this.reader;
    for (let at = 0; at < memberCount; at++) {
      const { name } = members[at];
      if (at >= rowMembers.length || rowMembers[at].key !== name) rowMembers[at] = this.member(name);
    }
    if (rowMembers.length !== memberCount) rowMembers.length = memberCount;
    return rowMembers;
  }

  record(): CellRecord {
    this.parsed ??= parse(this.lines.current()) as CellRecord;
    return this.parsed;
  }

  /** Whether this has been asked before of a row with the very same fields. */
  isLikeEarlier(): boolean {
    const { rowShape, shapesMet } = this;
    if (!this.isInPlace || !rowShape || this.reader.hasEmptyObject) return false;
    if (shapesMet.has(rowShape)) return true;
    shapesMet.add(rowShape);
    return false;
  }

  shape(): RowShape | undefined {
    return this.rowShape;
  }

  raw(): string {
    return this.unit === 'row' ? this.lines.current().trim() : this.lines.current();
  }

  /** The shape of a row that had more than JSON's own spaces around it, or whose repeated names hide values. */
  private reshape(text: string, record: CellRecord): void {
    const walkText = (json: string) => this.walk(Buffer.from(json), 0, Buffer.byteLength(json));
    if (!walkText(text) || !this.reader.hasRepeat) return;
    walkText(
      JSON.stringify(record, (_, cell) => (typeof cell === 'number' || typeof cell === 'bigint' ? 0 : cell)),
    );
  }

  private walk(bytes: Buffer, from: number, to: number): boolean {
    const { reader } = this;
    const start = skipSpace(bytes, from, to);
    const isSound =
      start < to && bytes[start] === OPEN_OBJECT && reader.read(bytes, start, to, 0) === undefined;
    this.rowShape = isSound ? reader.shape() : undefined;
    if (reader.places.root !== this.root) {
      this.root = reader.places.root;
      this.places = [];
    }
    return isSound;
  }

  /** Undefined where the parsed row has to be asked. */
  private placeOf(field: number): Place | undefined {
    return this.isInPlace ? (this.places[field] ?? this.locate(field)) : undefined;
  }

  private locate(field: number): Place | undefined {
    const keys = this.fields[field];
    let place = keys.length > 0 ? this.root : undefined;
    for (const key of keys) place &&= this.reader.places.child(place, key, false);
    this.places[field] = place;
    return place;
  }

  private lookUp(field: number): Cell {
    let cell: Cell = this.record();
    for (const key of this.fields[field]) {
      if (!isRecord(cell) || !Object.hasOwn(cell, key)) return null;
      cell = cell[key];
    }
    return cell;
  }
}
