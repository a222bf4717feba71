/**
 * JSON's grammar on bytes. Each function takes a position and the record's end, and returns the next
 * position or minus a problem. As in files, Python's NaN and Infinity are taken for numbers.
 */
import { LIMITS as AVRO_LIMITS } from '../avro/model.ts';
import { startsWith } from '../avro/wire.ts';
import { viewOf } from '../view.ts';

export const LIMITS = {
  bytes: 16 * 1024 * 1024,
  depth: AVRO_LIMITS.valueDepth,
  /** A row with more fields, or with a longer path, is read but has no shape. */
  shapeFields: 2000,
  pathChars: 1000,
} as const;

export const PROBLEM = {
  truncated: 1,
  syntax: 2,
  string: 3,
  number: 4,
  depth: 5,
  trailing: 6,
  size: 7,
} as const;

export const PROBLEM_TEXT: Readonly<Record<number, string>> = {
  [PROBLEM.truncated]: 'the JSON ends early',
  [PROBLEM.syntax]: 'the JSON has a character out of place',
  [PROBLEM.string]: 'a JSON string holds a control character or a bad escape',
  [PROBLEM.number]: 'a JSON number is malformed',
  [PROBLEM.depth]: `the JSON nests deeper than ${LIMITS.depth} levels`,
  [PROBLEM.trailing]: 'text is left over after the JSON',
  [PROBLEM.size]: `the JSON is longer than ${LIMITS.bytes} bytes, the limit`,
};

export const QUOTE = 0x22;
export const COMMA = 0x2c;
const COLON = 0x3a;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const ZERO = 0x30;

/** Up to ARRAY, these are also the types of a coded shape. */
export const NULL_TOKEN = 0;
export const STRING = 1;
export const NUMBER = 2;
export const BOOLEAN = 3;
export const ARRAY = 4;
export const OBJECT = 5;

/** A value's kind, by its first byte. NaN is null. */
export const TOKENS = new Uint8Array(256).fill(NUMBER);
for (const [first, token] of Object.entries({
  n: NULL_TOKEN,
  N: NULL_TOKEN,
  '"': STRING,
  t: BOOLEAN,
  f: BOOLEAN,
  '[': ARRAY,
  '{': OBJECT,
})) {
  TOKENS[first.charCodeAt(0)] = token;
}

/** Of the last string or number: 1 if it had an escape, or was more than a minus and digits. */
export const irregular = new Uint8Array(1);

const ENDS_RUN = Uint8Array.from(
  { length: 256 },
  (_, byte) => +(byte < 0x20 || byte === QUOTE || byte === BACKSLASH),
);
const ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from('0123456789abcdefABCDEF'));
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const WORDS = new Array<Buffer | undefined>(256).fill(undefined);
for (const word of ['null', 'true', 'false', 'NaN', 'Infinity'])
  WORDS[word.charCodeAt(0)] = Buffer.from(word);

export function isSpace(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);
}

export function skipSpace(bytes: Buffer, from: number, end: number): number {
  let at = from;
  while (at < end && isSpace(bytes[at])) at++;
  return at;
}

/** Where the first value starts. */
export function skipLead(bytes: Buffer, from: number, end: number): number {
  const hasMark =
    bytes[from] === BYTE_ORDER_MARK[0] && end - from >= 3 && startsWith(bytes, from, BYTE_ORDER_MARK);
  return skipSpace(bytes, hasMark ? from + 3 : from, end);
}

export function startsAsObject(bytes: Buffer, from: number, end: number): boolean {
  const at = skipLead(bytes, from, end);
  return at < end && bytes[at] === OPEN_OBJECT;
}

export function unexpected(at: number, end: number): number {
  return at < end ? -PROBLEM.syntax : -PROBLEM.truncated;
}

/** Up to the next quote, backslash or control character, or the end. It tests four bytes at a time. */
export function skipPlainText(view: DataView, from: number, end: number): number {
  let at = from;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    // A byte borrows, and so sets its top bit, when it is below a space or has been cancelled to zero.
    const borrows =
      (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    const found = borrows & ~word & 0x80808080;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  while (at < end && ENDS_RUN[view.getUint8(at)] === 0) at++;
  return at;
}

/** From its opening quote. */
function skipString(bytes: Buffer, from: number, end: number): number {
  const view = viewOf(bytes);
  irregular[0] = 0;
  for (let at = skipPlainText(view, from + 1, end); at < end; at = skipPlainText(view, at + 1, end)) {
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (byte !== BACKSLASH) return -PROBLEM.string;
    irregular[0] = 1;
    if (++at < end && !ESCAPES.has(bytes[at])) {
      if (bytes[at] !== 0x75) return -PROBLEM.string;
      for (let left = 4; left > 0 && ++at < end; left--)
        if (!HEX_DIGITS.has(bytes[at])) return -PROBLEM.string;
    }
  }
  return -PROBLEM.truncated;
}

/** Of a sound string, from quote to quote. */
export function stringAt(bytes: Buffer, from: number, to: number): string {
  return JSON.parse(bytes.toString('utf8', from, to));
}

/** One digit or more. */
function skipDigits(bytes: Buffer, from: number, end: number): number {
  let at = from;
  while (at < end && (bytes[at] - ZERO) >>> 0 <= 9) at++;
  return at > from ? at : at < end ? -PROBLEM.number : -PROBLEM.truncated;
}

function skipWord(bytes: Buffer, from: number, end: number): number {
  const word = WORDS[bytes[from]];
  irregular[0] = 1;
  if (!word) return -PROBLEM.syntax;
  if (end - from < word.length) return -PROBLEM.truncated;
  return startsWith(bytes, from, word) ? from + word.length : -PROBLEM.syntax;
}

function skipNumber(bytes: Buffer, from: number, end: number): number {
  const first = bytes[from] === MINUS ? from + 1 : from;
  if (first < end && bytes[first] === 0x49) return skipWord(bytes, first, end);
  let at = skipDigits(bytes, first, end);
  if (at > first + 1 && bytes[first] === ZERO) return -PROBLEM.number;
  const wholeEnd = at;
  if (at > 0 && at < end && bytes[at] === 0x2e) at = skipDigits(bytes, at + 1, end);
  if (at > 0 && at < end && (bytes[at] | 0x20) === 0x65) {
    const isSigned = at + 1 < end && (bytes[at + 1] === MINUS || bytes[at + 1] === 0x2b);
    at = skipDigits(bytes, isSigned ? at + 2 : at + 1, end);
  }
  irregular[0] = +(at !== wholeEnd);
  return at;
}

/** From an object's name, past the colon after it. */
export function skipName(bytes: Buffer, from: number, end: number): number {
  if (from >= end || bytes[from] !== QUOTE) return unexpected(from, end);
  const nameEnd = skipString(bytes, from, end);
  if (nameEnd < 0) return nameEnd;
  const at = skipSpace(bytes, nameEnd, end);
  return at < end && bytes[at] === COLON ? at + 1 : unexpected(at, end);
}

/** Of a sound name, which `skipName` has passed. */
export function nameAt(bytes: Buffer, from: number, end: number): string {
  const to = skipString(bytes, from, end);
  return irregular[0] ? stringAt(bytes, from, to) : bytes.toString('utf8', from + 1, to - 1);
}

/** `depth` counts the objects and arrays around it. */
export function skipValue(bytes: Buffer, from: number, end: number, depth: number): number {
  if (from >= end) return -PROBLEM.truncated;
  const first = bytes[from];
  if (first === QUOTE) return skipString(bytes, from, end);
  if ((first - ZERO) >>> 0 <= 9 || first === MINUS) return skipNumber(bytes, from, end);
  if (first === OPEN_OBJECT || first === OPEN_ARRAY) return skipContainer(bytes, from, end, depth);
  return skipWord(bytes, from, end);
}

function skipContainer(bytes: Buffer, from: number, end: number, depth: number): number {
  if (depth >= LIMITS.depth) return -PROBLEM.depth;
  const close = bytes[from] === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  let at = skipSpace(bytes, from + 1, end);
  if (at < end && bytes[at] === close) return at + 1;
  for (;;) {
    if (close === CLOSE_OBJECT) at = skipName(bytes, at, end);
    if (at >= 0) at = skipValue(bytes, skipSpace(bytes, at, end), end, depth + 1);
    if (at < 0) return at;
    at = skipSpace(bytes, at, end);
    if (at < end && bytes[at] === close) return at + 1;
    if (at >= end || bytes[at] !== COMMA) return unexpected(at, end);
    at = skipSpace(bytes, at + 1, end);
  }
}
