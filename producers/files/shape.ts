/** What kinds of value a table's files hold at each place. The inferred schema follows from it. */

import { isInt64 } from '../../src/codecs/files/byte-writer.ts';
import { cellText } from '../../src/codecs/files/cells.ts';
import { plainInteger } from '../../src/codecs/files/number-text.ts';
import type { Cell, CellRecord, RowCursor } from '../../src/codecs/files/source.ts';
import { fileError } from '../../src/codecs/files/source.ts';
import { NOTHING, NUMERAL, type Span, TEXT, WHOLE } from '../../src/codecs/files/span.ts';
import { plainDecimal } from '../../src/codecs/plain-decimal.ts';
import { parseTime } from '../../src/codecs/time-text.ts';
import type { Place } from './place.ts';

export const KIND = {
  boolean: 1,
  long: 2,
  /** A long that a double would round. */
  bigLong: 4,
  double: 8,
  string: 16,
  timestamp: 32,
  /** CSV text that must be kept as written, and so must the rest of its column. */
  verbatim: 64,
  /** CSV's true and false, which stay text beside anything else. */
  booleanText: 128,
} as const;

/** A nested object with more distinct keys than this is a map. */
const RECORD_FIELDS = 200;
const COLUMNS = 10_000;

/** No plus, leading zero, space or bare E: those make phone numbers, postcodes and part numbers. */
const UNADORNED_NUMBER = /^-?(0|[1-9]\d*)(([.,]\d+)+([eE][-+]?\d+)?|[eE][-+]\d+)?$/;
const DIGITS = /^-?\d+$/;
const SHORT_WHOLE = /^(0|-?[1-9]\d{0,14})$/;
const POINT = 0x2e;

export class Shape {
  kinds = 0;
  items: Shape | undefined;
  fields: Map<string, Shape> | undefined;
  values: Shape | undefined;

  /** Returns what to call for each row of the file. Calling it twice for one row does no harm. */
  observer(root: Place): (row: RowCursor) => void {
    const { source, isNull } = root.file;
    const { nesting } = source;
    const fields = this.ownFields();
    if (nesting) {
      const byField: { place: Place; shape: Shape }[] = [];
      return (row) => {
        const members = row.members?.();
        if (!members) this.observeFields(row.cell(nesting.root) as CellRecord, root, row.line);
        for (const { key, field } of members ?? []) {
          byField[field] ??= {
            place: root.child(root.respell(key), row.line),
            shape: this.field(root.respell(key)),
          };
          const { place, shape } = byField[field];
          const found = row.find(field);
          const usual = usualJsonKind(found, row.span, place);
          shape.kinds |= usual;
          if (usual === 0 && found !== NOTHING) shape.observe(row.cell(field), place, row.line);
        }
        if (fields.size <= COLUMNS) return;
        throw fileError(source, row.line, `there are over ${COLUMNS} columns, the limit. Nest the keys.`);
      };
    }
    const columns = source.columns.map((name) => ({
      field: source.locate(name),
      place: root.child(name, 1),
      shape: this.field(name),
    }));
    return (row) => {
      for (const { field, place, shape } of columns) {
        if (shape.kinds & KIND.verbatim) continue;
        const found = row.find(field);
        const usual = found === TEXT ? usualKind(row.span, place) : 0;
        shape.kinds |= usual;
        if (usual !== 0 || found === NOTHING) continue;
        const text = row.cell(field) as string;
        if (isNull(text)) continue;
        shape.kinds |= place.isTime ? timeKind(text, place, row.line) : textKind(text, place, row.line);
      }
    };
  }

  private ownFields(): Map<string, Shape> {
    this.fields ??= new Map();
    return this.fields;
  }

  private field(name: string): Shape {
    const fields = this.ownFields();
    const shape = fields.get(name) ?? new Shape();
    fields.set(name, shape);
    return shape;
  }

  private observe(cell: Cell, place: Place, line: number): void {
    if (cell === null || place.file.isNull(cell)) return;
    if (place.isTime) this.kinds |= timeKind(cell, place, line);
    else if (typeof cell !== 'object') this.kinds |= scalarKind(cell, place);
    // The checks take it for one value, which is its JSON text.
    else if ((place.isKey || place.isValue) && !place.hasParts) this.kinds |= KIND.string;
    else if (Array.isArray(cell)) {
      this.items ??= new Shape();
      for (const item of cell) this.items.observe(item, place.item(line), line);
    } else if (this.values) {
      for (const value of Object.values(cell)) this.values.observe(value, place.item(line), line);
    } else {
      this.observeFields(cell, place, line);
      if (this.ownFields().size > RECORD_FIELDS) this.becomeMap();
    }
  }

  private observeFields(record: CellRecord, place: Place, line: number): void {
    for (const key of Object.keys(record)) {
      const name = place.respell(key);
      this.field(name).observe(record[key], place.child(name, line), line);
    }
  }

  private becomeMap(): void {
    this.values ??= new Shape();
    for (const shape of this.fields?.values() ?? []) this.values.absorb(shape);
    this.fields = undefined;
  }

  private absorb(other: Shape): void {
    // A map's values share one type, so a time among them stays as it was written.
    const asWritten = other.kinds & KIND.timestamp ? KIND.string : 0;
    this.kinds |= (other.kinds & ~KIND.timestamp) | asWritten;
    for (const part of ['items', 'values'] as const) {
      if (!other[part]) continue;
      this[part] ??= new Shape();
      this[part].absorb(other[part]);
    }
    if (other.fields) this.ownFields();
    for (const [name, shape] of other.fields ?? []) this.field(name).absorb(shape);
    if (this.values || (this.fields?.size ?? 0) > RECORD_FIELDS) this.becomeMap();
  }
}

function scalarKind(cell: string | number | bigint | boolean, place: Place): number {
  if (typeof cell === 'string') return KIND.string;
  if (typeof cell === 'boolean') return KIND.boolean;
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? KIND.long : KIND.double;
  return isInt64(cell) ? KIND.bigLong : place.isValue ? KIND.double : KIND.string;
}

/** A time that is also a key stays text, so that it keeps its fingerprint and every digit. */
function timeKind(cell: Cell, place: Place, line: number): number {
  const epochMs = place.spelling.time(cell, line);
  if (Number.isNaN(epochMs)) {
    // As text in a topic, which has no order of day and month, it would be a sound time.
    if (typeof cell === 'string' && !Number.isNaN(parseTime(cell, place.file.zone))) {
      const problem = `"${cell}" in column ${place.column} has the day and the month the other way round from`;
      const basis = place.file.options.dateOrder ? 'file.dateOrder' : "the file's other dates";
      throw fileError(place.file.source, line, `${problem} ${basis}. Correct the row or set file.dateOrder.`);
    }
    return KIND.string;
  }
  const staysText = place.isKey && parseTime(cellText(cell), place.file.zone) === epochMs;
  return staysText ? KIND.string : KIND.timestamp;
}

/** What `timeKind` or `textKind` gives for the usual spellings, found with no string. 0 for any other. */
function usualKind(span: Span, place: Place): number {
  if (place.isTime) {
    if (Number.isNaN(place.spelling.usualTime(span))) return 0;
    return place.isKey ? KIND.string : KIND.timestamp;
  }
  if (!Number.isNaN(plainInteger(span))) return KIND.long;
  const { bytes, from, to } = span;
  if (span.isWord()) {
    const mayBeBoolean = bytes[to - 1] === 0x65 && (bytes[from] === 0x74 || bytes[from] === 0x66);
    return place.isValue && !mayBeBoolean ? KIND.string : 0;
  }
  const first = bytes[from] === 0x2d ? from + 1 : from;
  const isUnadorned = bytes[to - 1] !== POINT && (bytes[first] !== 0x30 || bytes[first + 1] === POINT);
  return !place.isKey && isUnadorned && Number.isFinite(place.spelling.usualNumber(span)) ? KIND.double : 0;
}

/** The same for `scalarKind`. */
function usualJsonKind(found: number, span: Span, place: Place): number {
  if (place.isTime) return found === TEXT ? usualKind(span, place) : 0;
  if (found === TEXT) return KIND.string;
  if (found !== WHOLE && found !== NUMERAL) return 0;
  const number = plainDecimal(span.bytes, span.from, span.to);
  if (!(Math.abs(number) <= Number.MAX_SAFE_INTEGER)) return 0;
  return Number.isInteger(number) ? KIND.long : KIND.double;
}

function textKind(text: string, place: Place, line: number): number {
  if (SHORT_WHOLE.test(text)) return KIND.long;
  const { isKey, isValue } = place;
  if (isKey || isValue ? text === 'true' || text === 'false' : /^(true|false)$/i.test(text)) {
    return KIND.booleanText;
  }
  const plain = isValue || UNADORNED_NUMBER.test(text) ? place.spelling.plainNumber(text, line) : undefined;
  if (plain === undefined) return isValue ? KIND.string : KIND.verbatim;
  if (!DIGITS.test(plain)) {
    const number = Number(plain);
    const keepsFingerprint =
      text === cellText(number) + (Number.isInteger(number) ? '.0' : '') && Math.abs(number) < 2 ** 53;
    return isValue || (isKey ? keepsFingerprint : Number.isFinite(number)) ? KIND.double : KIND.verbatim;
  }
  const whole = BigInt(plain);
  if (isKey && text !== String(whole)) return KIND.verbatim;
  if (isInt64(whole)) return Number.isSafeInteger(Number(whole)) ? KIND.long : KIND.bigLong;
  return isValue && !isKey ? KIND.double : KIND.verbatim;
}
