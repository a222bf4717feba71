import { POWERS_OF_TEN } from '../plain-decimal.ts';
import type { DecimalMark } from './source.ts';
import type { Span } from './span.ts';

const EXACT_DIGITS = 15;
const LONGEST_NUMBER_CHARS = 400;
/** Digits may be grouped in threes, or in the Indian way. */
const SPELLINGS: Record<DecimalMark, RegExp> = {
  '.': /^([-+−]?)(\d*|[1-9]\d{0,2}([,'’\s])(?:\d{2,3}\3)*\d{3})(?:\.(\d*))?([eE][-+]?\d+)?$/,
  ',': /^([-+−]?)(\d*|[1-9]\d{0,2}([.'’\s])(?:\d{3}\3)*\d{3})(?:,(\d+))?([eE][-+]?\d+)?$/,
};

const CURRENCY = /^([-+−(]?)\p{Sc} ?| ?\p{Sc}(?=[-)]?$)/u;
const ACCOUNTING_MINUS = /^\(([\d.].*)\)$|^([\d.].*)-$/;

/** The number as JavaScript spells it, with every digit kept. Undefined when the text is no number. */
export function plainNumberText(text: string, mark: DecimalMark): string | undefined {
  if (text.length > LONGEST_NUMBER_CHARS) return undefined;
  const match = SPELLINGS[mark].exec(text) ?? SPELLINGS[mark].exec(undecorated(text));
  if (!match) return undefined;
  const [, sign, whole, grouping, fraction, exponent = ''] = match;
  if (!whole && !fraction) return undefined;
  const digits = grouping ? whole.replaceAll(grouping, '') : whole || '0';
  return `${sign === '' || sign === '+' ? '' : '-'}${digits}${fraction ? `.${fraction}` : ''}${exponent}`;
}

/** A cell is tried with each mark in turn. */
const latest = { text: '', bare: '' };

/** Without what a spreadsheet's cell format adds. */
function undecorated(text: string): string {
  if (text === latest.text) return latest.bare;
  latest.text = text;
  latest.bare = text
    .replace(/[\uff01-\uff5e]+/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .trim()
    .replace(CURRENCY, '$1')
    .replace(ACCOUNTING_MINUS, '-$1$2');
  return latest.bare;
}

/**
 * The common case without a pattern: a minus, digits and a decimal mark. NaN for anything else, for a whole
 * number of over 15 digits, and for a mark that may part thousands. With no `mark`, either will do.
 */
export function simpleNumber(bytes: Buffer, from: number, to: number, mark?: DecimalMark | 'none'): number {
  const first = bytes[from] === 0x2d ? from + 1 : from;
  if (first >= to || to - from > LONGEST_NUMBER_CHARS) return Number.NaN;
  let digits = 0;
  let point = to;
  for (let at = first; at < to; at++) {
    const digit = bytes[at] - 0x30;
    if (digit >>> 0 <= 9) digits = digits * 10 + digit;
    else if (point === to && at > first && isMark(bytes[at], mark, at === to - 1)) point = at;
    else return Number.NaN;
  }
  if (to - point === 4 && point - first <= 3 && bytes[first] !== 0x30) return Number.NaN;
  if (to - first > EXACT_DIGITS)
    return point === to ? Number.NaN : Number(bytes.toString('latin1', from, to));
  // Both terms are exact, so the quotient is rounded as Number() would round it.
  const size = point === to ? digits : digits / POWERS_OF_TEN[to - point - 1];
  return first > from ? -size : size;
}

function isMark(byte: number, mark: DecimalMark | 'none' | undefined, isLast: boolean): boolean {
  return byte === 0x2e ? (mark ?? '.') === '.' : byte === 0x2c && !isLast && (mark ?? ',') === ',';
}

/** The number, if it is up to 15 plain digits with at most a minus and is not padded with zeros. Else NaN. */
export function plainInteger({ bytes, from, to }: Span): number {
  const isPadded = bytes[bytes[from] === 0x2d ? from + 1 : from] === 0x30 && to - from > 1;
  return isPadded ? Number.NaN : simpleNumber(bytes, from, to, 'none');
}
