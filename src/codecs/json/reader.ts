/**
 * Reads JSON in place. Records of one topic mostly list the same fields in the same order, so each name is
 * first compared with the one that came next before, and is decoded only when that guess fails.
 */
import type { RowShape } from '../../core/rows.ts';
import { type Column, clearEntry } from '../avro/block-writer.ts';
import type { AvroType } from '../avro/model.ts';
import { leavesOf } from '../avro/shape.ts';
import { viewOf } from '../view.ts';
import { type Place, Places, startPlace } from './places.ts';
import {
  CLOSE_OBJECT,
  COMMA,
  irregular,
  LIMITS,
  nameAt,
  OBJECT,
  PROBLEM,
  PROBLEM_TEXT,
  QUOTE,
  STRING,
  skipName,
  skipPlainText,
  skipSpace,
  skipValue,
  TOKENS,
  unexpected,
} from './syntax.ts';

const SPACE = 0x20;

export class JsonReader {
  readonly places: Places;
  /** Counts the records that have been read. */
  record = 0;
  /** These describe the last one. Its shape shows neither a repeated name nor an empty object. */
  hasRepeat = false;
  hasEmptyObject = false;
  /** The places of its outermost fields. */
  readonly members: Place[] = [];
  memberCount = 0;
  private readonly steps = new Int32Array(LIMITS.shapeFields);
  private stepCount = 0;
  /** Counts objects too, and fields outside the shape. Past the limit, the row has no shape. */
  private fieldCount = 0;

  /** `schema` tells how to read numbers that are times, and text that is base64. */
  constructor(columns: readonly Column[], schema: AvroType | undefined, shapePrefix: string) {
    this.places = new Places(columns, schema ? leavesOf(schema).types : new Map(), shapePrefix);
  }

  /** Fills one row from a value that starts at `from`, and returns why it is undecodable if it is. */
  read(bytes: Buffer, from: number, to: number, row: number): string | undefined {
    this.places.trim();
    this.stepCount = 0;
    this.fieldCount = 0;
    this.record++;
    this.hasRepeat = this.hasEmptyObject = false;
    this.memberCount = 0;
    const at = this.value(bytes, from, to, row, this.places.root, 0);
    if (at < 0) return PROBLEM_TEXT[-at];
    return skipSpace(bytes, at, to) === to ? undefined : PROBLEM_TEXT[PROBLEM.trailing];
  }

  /** Of the object that was last read. */
  shape(): RowShape | undefined {
    return this.fieldCount > LIMITS.shapeFields ? undefined : this.places.shapeOf(this.steps, this.stepCount);
  }

  private value(bytes: Buffer, from: number, end: number, row: number, place: Place, depth: number): number {
    if (from >= end) return -PROBLEM.truncated;
    const token = TOKENS[bytes[from]];
    const to =
      token === OBJECT
        ? this.object(bytes, from, end, row, place, depth)
        : skipValue(bytes, from, end, depth);
    if (to >= 0) this.note(bytes, from, to, row, place, token);
    return to;
  }

  private note(bytes: Buffer, from: number, to: number, row: number, place: Place, token: number): void {
    place.from = from;
    place.to = to;
    place.irregular = irregular[0];
    if (token !== OBJECT && place.code >= 0 && this.stepCount < LIMITS.shapeFields) {
      this.steps[this.stepCount++] = place.code + token;
    }
    const { stores } = place;
    for (let index = 0; index < stores.length; index++) stores[index][token](bytes, from, to, row);
  }

  private object(
    bytes: Buffer,
    from: number,
    end: number,
    row: number,
    parent: Place,
    depth: number,
  ): number {
    if (depth >= LIMITS.depth) return -PROBLEM.depth;
    let at = skipSpace(bytes, from + 1, end);
    if (at < end && bytes[at] === CLOSE_OBJECT) {
      this.hasEmptyObject = true;
      return at + 1;
    }
    const view = viewOf(bytes);
    parent.start ??= startPlace();
    for (let previous = parent.start; ; ) {
      let place = previous.next;
      if (place !== undefined && isSpelledAt(place, view, at, end)) at += place.spellingBytes;
      else {
        const start = skipSpace(bytes, at, end);
        place = guess(previous, view, start, end);
        at = place ? start + place.spellingBytes : skipName(bytes, start, end);
        if (at < 0) return at;
        place ??= this.meet(bytes, start, at, parent, previous);
      }
      this.fieldCount++;
      if (at < end && bytes[at] <= SPACE) at = skipSpace(bytes, at, end);
      if (place === undefined) at = skipValue(bytes, at, end, depth + 1);
      else {
        if (place.metIn === this.record) this.repeat(place, row);
        place.metIn = this.record;
        previous = place;
        if (depth === 0) this.members[this.memberCount++] = place;
        // Most values are strings with no escape, which are worth reading without a call.
        const quoteAt = at < end && bytes[at] === QUOTE ? skipPlainText(view, at + 1, end) : end;
        if (quoteAt < end && bytes[quoteAt] === QUOTE) {
          irregular[0] = 0;
          this.note(bytes, at, quoteAt + 1, row, place, STRING);
          at = quoteAt + 1;
        } else at = this.value(bytes, at, end, row, place, depth + 1);
      }
      if (at < 0) return at;
      if (at >= end || bytes[at] !== COMMA) {
        at = skipSpace(bytes, at, end);
        if (at < end && bytes[at] === CLOSE_OBJECT) return at + 1;
        if (at >= end || bytes[at] !== COMMA) return unexpected(at, end);
      }
      if (++at < end && bytes[at] === SPACE) at++;
    }
  }

  /** The last of a repeated name counts. */
  private repeat(place: Place, row: number): void {
    this.hasRepeat = true;
    for (const column of place.columns) clearEntry(column, row);
  }

  /** Finds a field by its name, and expects it here from now on. */
  private meet(bytes: Buffer, from: number, to: number, parent: Place, previous: Place): Place | undefined {
    const place = this.places.child(parent, nameAt(bytes, from, to), this.fieldCount > LIMITS.shapeFields);
    if (!place) {
      this.fieldCount = Math.max(this.fieldCount, LIMITS.shapeFields);
      return undefined;
    }
    if (to - from < 4 || to - from > 2 * LIMITS.pathChars) return place;
    if (place.spellingBytes !== to - from || !isSpelledAt(place, viewOf(bytes), from, to)) {
      place.spellingBytes = to - from;
      place.spelling = new Int32Array(Math.ceil((to - from) / 4)).map((_, index) =>
        bytes.readInt32LE(Math.min(from + 4 * index, to - 4)),
      );
    }
    previous.otherNext = previous.next;
    previous.next = place;
    return place;
  }
}

function guess({ next, otherNext }: Place, view: DataView, at: number, end: number): Place | undefined {
  if (next !== undefined && isSpelledAt(next, view, at, end)) return next;
  return otherNext !== undefined && isSpelledAt(otherNext, view, at, end) ? otherNext : undefined;
}

function isSpelledAt({ spelling, spellingBytes }: Place, view: DataView, from: number, end: number): boolean {
  const lastAt = from + spellingBytes - 4;
  if (lastAt + 4 > end) return false;
  let index = 0;
  for (let at = from; at < lastAt; at += 4) if (view.getInt32(at, true) !== spelling[index++]) return false;
  return view.getInt32(lastAt, true) === spelling[index];
}
