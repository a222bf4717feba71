/**
 * Reads JSON in place. Records of one topic mostly list the same fields in the same order, so each name is
 * first compared with the one that came next before, and is decoded only when that guess fails.
 */
import type { RowShape } from '../../core/rows.ts';
import { type Column, clearEntry } from '../avro/block-writer.ts';
import type { AvroType } from '../avro/model.ts';
import { leavesOf } from '../avro/shape.ts';
import { startsWith } from '../avro/wire.ts';
import { type Place, Places, startPlace } from './places.ts';
import {
  CLOSE_OBJECT,
  COMMA,
  LIMITS,
  nameAt,
  OBJECT,
  PROBLEM,
  PROBLEM_TEXT,
  skipName,
  skipSpace,
  skipValue,
  TOKENS,
  unexpected,
} from './syntax.ts';

export class JsonReader {
  private readonly places: Places;
  private readonly steps = new Int32Array(LIMITS.shapeFields);
  private stepCount = 0;
  /** Counts objects too, and fields outside the shape. Past the limit, the row has no shape. */
  private fieldCount = 0;
  private record = 0;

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
    if (to < 0) return to;
    if (token !== OBJECT && place.code >= 0 && this.stepCount < LIMITS.shapeFields) {
      this.steps[this.stepCount++] = place.code + token;
    }
    const { stores } = place;
    for (let index = 0; index < stores.length; index++) stores[index][token](bytes, from, to, row);
    return to;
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
    if (at < end && bytes[at] === CLOSE_OBJECT) return at + 1;
    parent.start ??= startPlace();
    for (let previous = parent.start; ; ) {
      let place = guess(previous, bytes, at, end);
      if (place !== undefined) at += place.spelling.length;
      else {
        const nameEnd = skipName(bytes, at, end);
        if (nameEnd < 0) return nameEnd;
        place = this.meet(bytes, at, nameEnd, parent, previous);
        at = nameEnd;
      }
      at = skipSpace(bytes, at, end);
      this.fieldCount++;
      if (place === undefined) at = skipValue(bytes, at, end, depth + 1);
      else {
        // The last of a repeated name counts.
        if (place.metIn === this.record) for (const column of place.columns) clearEntry(column, row);
        place.metIn = this.record;
        previous = place;
        at = this.value(bytes, at, end, row, place, depth + 1);
      }
      if (at < 0) return at;
      at = skipSpace(bytes, at, end);
      if (at < end && bytes[at] === CLOSE_OBJECT) return at + 1;
      if (at >= end || bytes[at] !== COMMA) return unexpected(at, end);
      at = skipSpace(bytes, at + 1, end);
    }
  }

  /** Finds a field by its name, and expects it here from now on. */
  private meet(bytes: Buffer, from: number, to: number, parent: Place, previous: Place): Place | undefined {
    const place = this.places.child(parent, nameAt(bytes, from, to), this.fieldCount > LIMITS.shapeFields);
    if (!place) {
      this.fieldCount = Math.max(this.fieldCount, LIMITS.shapeFields);
      return undefined;
    }
    if (to - from > 2 * LIMITS.pathChars) return place;
    if (place.spelling.length !== to - from || !startsWith(bytes, from, place.spelling)) {
      place.spelling = new Uint8Array(bytes.subarray(from, to));
    }
    previous.otherNext = previous.next;
    previous.next = place;
    return place;
  }
}

function guess({ next, otherNext }: Place, bytes: Buffer, at: number, end: number): Place | undefined {
  if (next !== undefined && isSpelledAt(next, bytes, at, end)) return next;
  return otherNext !== undefined && isSpelledAt(otherNext, bytes, at, end) ? otherNext : undefined;
}

function isSpelledAt({ spelling }: Place, bytes: Buffer, at: number, end: number): boolean {
  const { length } = spelling;
  if (length > end - at) return false;
  for (let index = 0; index < length; index++) if (bytes[at + index] !== spelling[index]) return false;
  return true;
}
