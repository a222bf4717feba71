/**
 * 64-bit key fingerprints, written as two words at `out[at]` and `out[at + 1]`. A whole number has one
 * fingerprint whether it came as an int, a long, a double or text. Fingerprints are stored, so a change
 * here is a change of the state format.
 */

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const INT64_DIGITS = 19;

function avalanche(word: number): number {
  let mixed = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
  return mixed ^ (mixed >>> 16);
}

/** A two's-complement 64-bit integer. The rounds are reversible, so no two integers collide. */
export function fingerprintInt64(high: number, low: number, out: Int32Array, at: number): void {
  const first = high ^ avalanche(low ^ 0x9e3779b9);
  const second = low ^ avalanche(first);
  out[at] = first ^ avalanche(second);
  out[at + 1] = second;
}

export function fingerprintNumber(value: number, out: Int32Array, at: number): void {
  if (!Number.isInteger(value)) {
    fingerprintText(String(value), out, at);
  } else if (value >= -(2 ** 63) && value < 2 ** 63) {
    fingerprintInt64(Math.floor(value / 2 ** 32), value | 0, out, at);
  } else {
    fingerprintText(String(BigInt(value)), out, at);
  }
}

let scratch = Buffer.allocUnsafe(256);

export function fingerprintText(text: string, out: Int32Array, at: number): void {
  if (scratch.length < text.length * 3) scratch = Buffer.allocUnsafe(text.length * 3);
  let length = 0;
  // Most keys are short ASCII, which a loop copies faster than a call into the encoder.
  for (; length < text.length && text.charCodeAt(length) < 0x80; length++) {
    scratch[length] = text.charCodeAt(length);
  }
  fingerprintUtf8(scratch, 0, length < text.length ? scratch.write(text) : length, out, at);
}

/** Text. "42" and "42.0" are the number 42; "042" and "4.2e1" stay text. */
export function fingerprintUtf8(
  bytes: Uint8Array,
  from: number,
  to: number,
  out: Int32Array,
  at: number,
): void {
  if (bytes[from] > ZERO + 9 || !fingerprintDigits(bytes, from, to, out, at)) {
    fingerprintBytes(bytes, from, to, out, at);
  }
}

export function fingerprintBytes(
  bytes: Uint8Array,
  from: number,
  to: number,
  out: Int32Array,
  at: number,
): void {
  let high = 0x243f6a88;
  let low = 0x13198a2e;
  let next = from;
  for (; next + 4 <= to; next += 4) {
    const word = bytes[next] | (bytes[next + 1] << 8) | (bytes[next + 2] << 16) | (bytes[next + 3] << 24);
    // Reversible, so keys that have come apart stay apart through any suffix that they share.
    const mixed = avalanche(low ^ word);
    low = (high + mixed) | 0;
    high = mixed;
  }
  let tail = 0;
  for (; next < to; next++) tail = (tail << 8) | bytes[next];
  fingerprintInt64(high ^ Math.imul(to - from, 0x9e3779b1), low ^ tail, out, at);
}

/** Folds one more part into a composite key. The order of parts matters. */
export function extendFingerprint(out: Int32Array, at: number, high: number, low: number): void {
  fingerprintInt64(Math.imul(out[at], 0x2c1b3c6d) + high, Math.imul(out[at + 1], 0x297a2d39) + low, out, at);
}

function fingerprintDigits(
  bytes: Uint8Array,
  from: number,
  to: number,
  out: Int32Array,
  at: number,
): boolean {
  const negative = bytes[from] === MINUS;
  const first = negative ? from + 1 : from;
  let next = first;
  while (next < to && (bytes[next] - ZERO) >>> 0 <= 9) next++;
  const digits = next - first;
  if (digits === 0 || digits > INT64_DIGITS || (digits > 1 && bytes[first] === ZERO)) return false;
  // Data frames write an integer column that has nulls as 42.0.
  if (next < to && !(next + 2 === to && bytes[next] === POINT && bytes[next + 1] === ZERO)) return false;
  // The low word is exact in 32-bit arithmetic. A double's error is far too small to move the high one.
  const split = Math.max(first, next - 9);
  const upper =
    digitsAt(bytes, Math.max(first, split - 9), split) + (digits > 18 ? (bytes[first] - ZERO) * 1e9 : 0);
  const lower = digitsAt(bytes, split, next);
  const low = (Math.imul(upper, 1e9) + lower) >>> 0;
  const high = Math.round((upper * 1e9 + lower - low) / 2 ** 32);
  if (high >= 2 ** 31 && !(negative && high === 2 ** 31 && low === 0)) return false;
  if (negative) fingerprintInt64(low === 0 ? -high : ~high, -low | 0, out, at);
  else fingerprintInt64(high, low | 0, out, at);
  return true;
}

/** Up to nine digits. */
function digitsAt(bytes: Uint8Array, from: number, to: number): number {
  let value = 0;
  for (let at = from; at < to; at++) value = (value * 10 + bytes[at] - ZERO) | 0;
  return value;
}
