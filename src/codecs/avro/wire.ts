/**
 * Avro's binary encoding. Each function takes a position and the record's end, and returns the next
 * position or minus a problem. None looks past the end, so a record's neighbours cannot affect it.
 */
import { LIMITS } from './model.ts';

export const PROBLEM = {
  truncated: 1,
  varint: 2,
  length: 3,
  branch: 4,
  symbol: 5,
  boolean: 6,
  count: 7,
  blockSize: 8,
  depth: 9,
} as const;

export const PROBLEM_TEXT: Readonly<Record<number, string>> = {
  [PROBLEM.truncated]: 'the record ends early',
  [PROBLEM.varint]: 'an integer is too long for its type',
  [PROBLEM.length]: 'a length is negative or runs past the end of the record',
  [PROBLEM.branch]: 'a union index is out of range',
  [PROBLEM.symbol]: 'an enum index is out of range',
  [PROBLEM.boolean]: 'a boolean is neither 0 nor 1',
  [PROBLEM.count]: 'an item count is too large',
  [PROBLEM.blockSize]: 'a block of items differs from its stated size',
  [PROBLEM.depth]: `values nest deeper than ${LIMITS.valueDepth} levels`,
};

/** What was last read. A typed array, since returning a pair or a double would allocate. */
export const last = new Int32Array(3);
export const HIGH = 0;
export const LOW = 1;
export const BLOCK_BYTES = 2;

/** Stands for a size that is negative or huge. It fails whichever range check follows. */
const TOO_LARGE = 0x7fffffff;

export function skipInt(bytes: Uint8Array, from: number, end: number): number {
  for (let at = from; at < end; ) {
    const byte = bytes[at++];
    if (at - from === 5) return byte > 0x0f ? -PROBLEM.varint : at;
    if (byte < 0x80) return at;
  }
  return -PROBLEM.truncated;
}

export function skipLong(bytes: Uint8Array, from: number, end: number): number {
  for (let at = from; at < end; ) {
    const byte = bytes[at++];
    if (at - from === 10) return byte > 1 ? -PROBLEM.varint : at;
    if (byte < 0x80) return at;
  }
  return -PROBLEM.truncated;
}

/** Leaves the value in `last[HIGH]` and `last[LOW]`. */
export function readLong(bytes: Uint8Array, from: number, end: number): number {
  let low = 0;
  let high = 0;
  for (let at = from, shift = 0; at < end; shift += 7) {
    const byte = bytes[at++];
    const bits = byte & 0x7f;
    if (shift < 28) low |= bits << shift;
    else if (shift === 28) {
      low |= bits << 28;
      high = bits >> 4;
    } else if (shift === 63 && byte > 1) return -PROBLEM.varint;
    else high |= bits << (shift - 32);
    if (byte < 0x80) {
      const sign = -(low & 1);
      last[HIGH] = (high >>> 1) ^ sign;
      last[LOW] = ((low >>> 1) | (high << 31)) ^ sign;
      return at;
    }
  }
  return -PROBLEM.truncated;
}

export function readInt(bytes: Uint8Array, from: number, end: number): number {
  const at = readLong(bytes, from, end);
  return at - from > 5 || (at > 0 && last[HIGH] !== last[LOW] >> 31) ? -PROBLEM.varint : at;
}

/** A length or an index, left in `last[LOW]`. */
export function readSize(bytes: Uint8Array, from: number, end: number): number {
  const at = readLong(bytes, from, end);
  if (last[HIGH] !== 0 || last[LOW] < 0) last[LOW] = TOO_LARGE;
  return at;
}

/** The head of a block of items: their count in `last[LOW]`, and their size or -1 in `last[BLOCK_BYTES]`. */
export function readBlockHead(bytes: Uint8Array, from: number, end: number): number {
  let at = readLong(bytes, from, end);
  if (at < 0) return at;
  const count = Math.min(Math.abs(lastLong()), TOO_LARGE);
  last[BLOCK_BYTES] = -1;
  if (last[HIGH] < 0) {
    at = readSize(bytes, at, end);
    last[BLOCK_BYTES] = last[LOW];
  }
  last[LOW] = count;
  return at;
}

/** The nearest double to the last int or long. */
export function lastLong(): number {
  return last[HIGH] * 2 ** 32 + (last[LOW] >>> 0);
}

export function startsWith(bytes: Uint8Array, from: number, expected: Uint8Array): boolean {
  for (let i = 0; i < expected.length; i++) if (bytes[from + i] !== expected[i]) return false;
  return true;
}

export function int32At(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}

const floats = new DataView(new ArrayBuffer(8));

export function floatAt(bytes: Uint8Array, at: number): number {
  floats.setInt32(0, int32At(bytes, at), true);
  return floats.getFloat32(0, true);
}

export function doubleAt(bytes: Uint8Array, at: number): number {
  floats.setInt32(0, int32At(bytes, at), true);
  floats.setInt32(4, int32At(bytes, at + 4), true);
  return floats.getFloat64(0, true);
}
