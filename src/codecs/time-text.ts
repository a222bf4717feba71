/** Times written as text or as bare numbers. Results are whole epoch milliseconds, rounded down, or NaN. */
import { DateTime } from 'luxon';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, Zone } from '../core/time/zone.ts';
import { ascii, toAscii } from './ascii.ts';
import { plainDecimal } from './plain-decimal.ts';

export type DateOrder = 'dmy' | 'mdy';

const LONGEST_TIME_CHARS = 80;
const CACHED_DATES = 20_000;
/** The range of a JavaScript date. */
const LARGEST_MS = 8.64e15;
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

const DASH = 0x2d;
const COLON = 0x3a;
/** Stands for a pair that is not digits, and fails whichever range check follows. */
const NOT_DIGITS = 1_000_000;

const EPOCH = /^-?\d+(\.\d+)?(e\+?\d+)?$/i;
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:[T _-]?(\d\d)(\d\d)(\d\d(?:\.\d+)?)?(Z|[+-][\d:]+)?)?$/;
const CLOCK =
  /[\sT,:_](?:at )?(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*(?:([ap])\.?m\b\.?)?\s*(Z|UTC|GMT)?\s*([+-]\d\d(?::?\d\d)?)?(?: ?(?:UTC|\(.*\))|\s*\[?(\w+\/[\w/+-]+)\]?)?/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const NUMERIC_DATE = /^(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DATE_FORMATS = ['yyyy M d', 'yyyy M', 'yyyy MMM d', 'd MMM yy', 'MMM d yy', 'MMM yyyy', "kkkk 'W'WW c"];

/** Seconds, milliseconds, microseconds or nanoseconds: whichever lands before the year 5138. */
export function epochFromNumber(value: number): number {
  const size = Math.abs(value);
  // Rounding to microseconds first keeps 1700000000.123 from falling a millisecond short.
  if (size < 1e11) return Number.isInteger(value) ? value * 1e3 : Math.floor(Math.round(value * 1e6) / 1e3);
  const epochMs = Math.floor(size < 1e14 ? value : size < 1e17 ? value / 1e3 : value / 1e6);
  return Math.abs(epochMs) <= LARGEST_MS ? epochMs : Number.NaN;
}

/** A time without a zone is read in `zone`. Without `order`, a date such as 01/02/2024 is NaN. */
export function parseTime(text: string, zone: Zone, order?: DateOrder): number {
  const epochMs = parseIso(text, zone);
  if (!Number.isNaN(epochMs) || text.length > LONGEST_TIME_CHARS) return epochMs;
  const trimmed = text.trim();
  const compact = COMPACT.exec(trimmed);
  if (compact) {
    const [, year, month, day, hour = '00', minute = '00', second = '00', offset = ''] = compact;
    return parseIso(`${year}-${month}-${day}T${hour}:${minute}:${second}${offset}`, zone);
  }
  // A double cannot hold nanoseconds, and rounding up could cross into the next window.
  if (/^\d{18,19}$/.test(trimmed)) return Number(trimmed.slice(0, -6));
  return EPOCH.test(trimmed) ? epochFromNumber(Number(trimmed)) : parseSpelled(trimmed, zone, order);
}

/** `parseTime` for UTF-8. The usual spellings make no string. */
export function timeAt(bytes: Buffer, from: number, to: number, zone: Zone): number {
  const epochMs = usualTimeAt(bytes, from, to, zone);
  return Number.isNaN(epochMs) ? parseTime(bytes.toString('utf8', from, to), zone) : epochMs;
}

/** ISO 8601, or this era's epoch seconds, ms or µs. NaN says only that `parseTime` has to be asked. */
export function usualTimeAt(bytes: Buffer, from: number, to: number, zone: Zone): number {
  if (bytes[from + 4] === DASH) return isoAt(bytes, from, to, zone);
  const length = to - from;
  const number = length === 10 || length === 13 || length === 16 ? plainDecimal(bytes, from, to) : Number.NaN;
  return Number.isInteger(number) && number >= 1e9 ? epochFromNumber(number) : Number.NaN;
}

/** ISO 8601 alone, keeping the fraction of a millisecond. */
export function instantAt(bytes: Buffer, from: number, to: number, zone: Zone): number {
  const epochMs = isoAt(bytes, from, to, zone);
  if (bytes[from + 19] !== 0x2e) return epochMs;
  let end = from + 20;
  while (end < to && (bytes[end] - 48) >>> 0 <= 9) end++;
  let fraction = 0;
  while (--end >= from + 23) fraction = (fraction + bytes[end] - 48) / 10;
  return epochMs + fraction;
}

function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - 48;
  const ones = bytes[at + 1] - 48;
  return (tens | ones | (9 - tens) | (9 - ones)) < 0 ? NOT_DIGITS : tens * 10 + ones;
}

function parseIso(text: string, zone: Zone): number {
  return text[4] === '-' ? isoAt(ascii, 0, toAscii(text), zone) : Number.NaN;
}

/** Rows mostly have the date of the row before. */
const lastDate = { digits: 19700101, ms: 0 };

function isoAt(bytes: Buffer, from: number, to: number, zone: Zone): number {
  const length = to - from;
  if (length < 10 || bytes[from + 4] !== DASH || bytes[from + 7] !== DASH) return Number.NaN;
  const year = twoDigits(bytes, from) * 100 + twoDigits(bytes, from + 2);
  const month = twoDigits(bytes, from + 5);
  const day = twoDigits(bytes, from + 8);
  if ((year | month | day) >= NOT_DIGITS) return Number.NaN;
  const digits = year * 10_000 + month * 100 + day;
  if (digits !== lastDate.digits) {
    lastDate.digits = digits;
    lastDate.ms = dateMs(year, month, day);
  }
  if (length === 10) return inZone(lastDate.ms, zone);
  const mark = bytes[from + 10];
  if (length < 16 || (mark !== 0x54 && mark !== 0x20) || bytes[from + 13] !== COLON) return Number.NaN;
  let at = from + 16;
  let second = 0;
  let millisecond = 0;
  if (length >= 19 && bytes[at] === COLON) {
    second = twoDigits(bytes, at + 1);
    at += 3;
    if (length > 20 && (bytes[at] === 0x2e || bytes[at] === 0x2c)) {
      for (let scale = 100; ++at < to; scale = (scale / 10) | 0) {
        const digit = bytes[at] - 48;
        if (digit < 0 || digit > 9) break;
        millisecond += digit * scale;
      }
    }
  }
  const wallMs =
    lastDate.ms + clockMs(twoDigits(bytes, from + 11), twoDigits(bytes, from + 14), second, millisecond);
  if (at === to) return inZone(wallMs, zone);
  return at === to - 1 && bytes[at] === 0x5a ? wallMs : wallMs - offsetMs(bytes, at, to);
}

function inZone(wallMs: number, zone: Zone): number {
  return Number.isNaN(wallMs) ? wallMs : zone.toEpoch(wallMs);
}

/** +01, +0100 or +01:00. */
function offsetMs(bytes: Buffer, from: number, to: number): number {
  const length = to - from;
  const hasMinutes = length === 5 || (length === 6 && bytes[from + 3] === COLON);
  if (!hasMinutes && length !== 3) return Number.NaN;
  const sign = bytes[from] === 0x2b ? 1 : bytes[from] === DASH ? -1 : Number.NaN;
  return sign * clockMs(twoDigits(bytes, from + 1), hasMinutes ? twoDigits(bytes, to - 2) : 0, 0, 0);
}

/** Arithmetic, since Date.UTC is several times slower and rolls 30 February over into March. */
function dateMs(year: number, month: number, day: number): number {
  const isLeapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  if (!(year >= 1 && day >= 1 && (day <= MONTH_DAYS[month - 1] || isLeapDay))) return Number.NaN;
  // Years that start in March put the leap day last.
  const years = month <= 2 ? year - 1 : year;
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0);
  const dayOfYear = (((153 * ((month + 9) % 12) + 2) / 5) | 0) + day - 1;
  return (years * 365 + leapDays + dayOfYear - 719_468) * DAY_MS;
}

/** 24:00 is the end of the day. A leap second stays in its minute. */
function clockMs(hour: number, minute: number, second: number, millisecond: number): number {
  if (hour === 24 && minute + second + millisecond === 0) return DAY_MS;
  if (!(hour < 24 && minute < 60 && second <= 60)) return Number.NaN;
  return hour * HOUR_MS + minute * MINUTE_MS + Math.min(second * SECOND_MS + millisecond, MINUTE_MS - 1);
}

/** The clock is cut out and read here, so that luxon sees each distinct date only once. */
function parseSpelled(text: string, zone: Zone, order: DateOrder | undefined): number {
  const clock = CLOCK.exec(text);
  if (!clock) return inZone(cachedDateMs(text, order), zone);
  const [whole, hours, minutes, seconds = '0', fraction = '.0', half, utc, offset, zoneName] = clock;
  const date = `${text.slice(0, clock.index)} ${text.slice(clock.index + whole.length)}`;
  let hour = Number(hours);
  if (half) hour = hour > 12 ? Number.NaN : (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  const millisecond = Number(fraction.slice(1, 4).padEnd(3, '0'));
  const wallMs = cachedDateMs(date, order) + clockMs(hour, Number(minutes), Number(seconds), millisecond);
  if (offset || utc) return offset ? wallMs - offsetMs(ascii, 0, toAscii(offset)) : wallMs;
  if (!zoneName) return inZone(wallMs, zone);
  const named = remember(zones, zoneName, () => (Zone.isValid(zoneName) ? Zone.named(zoneName) : null));
  return named ? inZone(wallMs, named) : Number.NaN;
}

const zones = new Map<string, Zone | null>();
const dates = {
  dmy: new Map<string, number>(),
  mdy: new Map<string, number>(),
  either: new Map<string, number>(),
};

function remember<T>(cache: Map<string, T>, key: string, compute: () => T): T {
  let value = cache.get(key);
  if (value === undefined) {
    if (cache.size >= CACHED_DATES) cache.clear();
    value = compute();
    cache.set(key, value);
  }
  return value;
}

function cachedDateMs(text: string, order: DateOrder | undefined): number {
  return remember(dates[order ?? 'either'], text, () =>
    spelledDateMs(text.replace(WEEKDAY, '').replace(/^\s+|[\s,]+$/g, ''), order),
  );
}

function spelledDateMs(text: string, order: DateOrder | undefined): number {
  const numeric = NUMERIC_DATE.exec(text);
  if (numeric) {
    const [, first, mark, second, year] = numeric;
    const dayFirst = luxonDateMs(`${first} ${second} ${year}`, ['d M yy']);
    const monthFirst = luxonDateMs(`${first} ${second} ${year}`, ['M d yy']);
    if (order) return order === 'dmy' ? dayFirst : monthFirst;
    // 24-03-15 may as well begin with the year.
    if (mark === '-' && year.length === 2) return Number.NaN;
    // Countries that write dates with dots put the day first.
    if (mark === '.' || Number.isNaN(monthFirst) || dayFirst === monthFirst) return dayFirst;
    return Number.isNaN(dayFirst) ? monthFirst : Number.NaN;
  }
  const words = text
    .replace(/(\d)(st|nd|rd|th)\b/i, '$1')
    .replace(
      /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t|t?ember|ober)?/i,
      ' $1 ',
    )
    .replace(/[\s,./年月日-]+/g, ' ')
    .trim();
  return /\d\d/.test(words) && words.includes(' ') ? luxonDateMs(words, DATE_FORMATS) : Number.NaN;
}

const parsers = new Map<string, ReturnType<typeof DateTime.buildFormatParser>>();

function luxonDateMs(words: string, formats: readonly string[]): number {
  for (const format of formats) {
    const parser = remember(parsers, format, () => DateTime.buildFormatParser(format, { locale: 'en-US' }));
    const date = DateTime.fromFormatParser(words, parser, { zone: 'utc', locale: 'en-US' });
    if (date.isValid) return date.toMillis();
  }
  return Number.NaN;
}
