/** Avro decimals: a big-endian two's-complement integer, divided by ten to the power of the scale. */
import { fingerprintNumber, fingerprintText } from '../../core/fingerprint.ts';
import { POWERS_OF_TEN } from '../plain-decimal.ts';

/** Exact when the result is a safe integer. */
function unscaled(bytes: Buffer, from: number, to: number): number {
  let value = from < to && bytes[from] > 0x7f ? -1 : 0;
  for (let at = from; at < to; at++) value = value * 256 + bytes[at];
  return value;
}

function isShort(digits: number, scale: number): boolean {
  return Math.abs(digits) < 2 ** 52 && scale >= 0 && scale < POWERS_OF_TEN.length;
}

/** Without trailing zeros, so that the scale does not change the text. */
export function decimalText(bytes: Buffer, from: number, to: number, scale: number): string {
  const value = BigInt.asIntN((to - from) * 8, BigInt(`0x0${bytes.toString('hex', from, to)}`));
  if (scale < 0) return String(value * 10n ** BigInt(-scale));
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
  const point = digits.length - scale;
  let end = digits.length;
  while (end > point && digits[end - 1] === '0') end--;
  return `${value < 0n ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`;
}

export function decimalNumber(bytes: Buffer, from: number, to: number, scale: number): number {
  const digits = unscaled(bytes, from, to);
  return isShort(digits, scale) ? digits / POWERS_OF_TEN[scale] : Number(decimalText(bytes, from, to, scale));
}

export function fingerprintDecimal(
  bytes: Buffer,
  from: number,
  to: number,
  scale: number,
  out: Int32Array,
  at: number,
): void {
  const digits = unscaled(bytes, from, to);
  if (isShort(digits, scale) && digits % POWERS_OF_TEN[scale] === 0) {
    fingerprintNumber(digits / POWERS_OF_TEN[scale], out, at);
  } else {
    fingerprintText(decimalText(bytes, from, to, scale), out, at);
  }
}
