/** The powers that a double holds exactly, so that one division gives the nearest double. */
export const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const EXACT_DIGITS = 15;
/** Anything this short is finite. */
const LONGEST_CHARS = 300;

/** The number that text such as -12.50 spells. NaN for all else, such as 007, 1e3, +1, .5 or 5. */
export function plainDecimal(bytes: Buffer, from: number, to: number): number {
  const first = bytes[from] === MINUS ? from + 1 : from;
  if (first >= to || to - from > LONGEST_CHARS) return Number.NaN;
  let digits = 0;
  let point = to;
  for (let at = first; at < to; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >>> 0 <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === POINT && point === to && at > first && at < to - 1) point = at;
    else return Number.NaN;
  }
  if (bytes[first] === ZERO && point > first + 1) return Number.NaN;
  if (to - first > EXACT_DIGITS) return Number(bytes.toString('latin1', from, to));
  const size = point === to ? digits : digits / POWERS_OF_TEN[to - point - 1];
  return first > from ? -size : size;
}
