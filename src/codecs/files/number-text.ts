import type { DecimalMark } from './source.ts';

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

/** Without what a spreadsheet's cell format adds. */
function undecorated(text: string): string {
  return text
    .replace(/[\uff01-\uff5e]+/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .trim()
    .replace(CURRENCY, '$1')
    .replace(ACCOUNTING_MINUS, '-$1$2');
}

/**
 * The common case without a pattern: a minus, up to 15 digits and a decimal point. NaN for anything else,
 * and for a point before exactly three digits, which may mark thousands.
 */
export function simpleNumber(text: string, allowPoint: boolean): number {
  const first = text.charCodeAt(0) === 0x2d ? 1 : 0;
  const { length } = text;
  if (length === first || length - first > 15) return Number.NaN;
  let digits = 0;
  let scale = 0;
  for (let at = first; at < length; at++) {
    const digit = text.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      scale *= 10;
    } else if (digit === -2 && allowPoint && scale === 0 && at > first) scale = 1;
    else return Number.NaN;
  }
  if (scale === 1000) return Number.NaN;
  // Both terms are exact, so the quotient is rounded as Number() would round it.
  const size = scale === 0 ? digits : digits / scale;
  return first ? -size : size;
}
