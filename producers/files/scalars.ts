/** Converts a cell to each Avro type that has no parts. Nothing is rounded, bar a float and a time's unit. */
import type { EnumType, FixedType, Logical, PrimitiveType } from '../../src/codecs/avro/model.ts';
import { type ByteWriter, isInt64, twosComplement } from '../../src/codecs/files/byte-writer.ts';
import { cellText } from '../../src/codecs/files/cells.ts';
import type { Cell } from '../../src/codecs/files/source.ts';
import { parseTime } from '../../src/codecs/time-text.ts';
import { DAY_MS, Zone } from '../../src/core/time/zone.ts';
import type { Place } from './place.ts';

/** False when the cell does not fit; whatever it wrote is then to be undone. */
export type WriteCell = (cell: Cell, line: number) => boolean;
type Whole = number | bigint | undefined;

const BOOLEANS = new Map(
  [
    ['false', 'f', 'no', 'n', '0'],
    ['true', 't', 'yes', 'y', '1'],
  ].flatMap((words, value) => words.map((word) => [word, value])),
);
const LONGEST_DIGITS = 1000;
/** Smaller whole numbers in a date field are already days since 1970; larger ones are such as 20240315. */
const LARGEST_DAY = 1_000_000;

export function scalarWriter(
  type: PrimitiveType | FixedType | EnumType,
  place: Place,
  out: ByteWriter,
): WriteCell {
  switch (type.kind) {
    case 'null':
      return (cell) => cell === null;
    case 'boolean':
      return writing(
        (cell) => BOOLEANS.get(cellText(cell).trim().toLowerCase()),
        (value) => out.byte(value),
      );
    case 'int':
    case 'long':
      return integerWriter(type, place, out);
    case 'float':
    case 'double':
      return (cell, line) => {
        const number = numberOf(cell, place, line);
        if (type.kind === 'double') out.double(number);
        else out.float(number);
        const overflows =
          type.kind === 'float' && Number.isFinite(number) && !Number.isFinite(Math.fround(number));
        return !Number.isNaN(number) && !overflows;
      };
    case 'string':
      return (cell) => {
        out.string(cellText(cell));
        return true;
      };
    case 'enum': {
      const indexes = new Map(type.symbols.map((symbol, index) => [symbol, index]));
      return writing(
        (cell) => indexes.get(cellText(cell)),
        (index) => out.long(index),
      );
    }
    default:
      return writing(bytesConverter(type, place), (bytes) => {
        if (type.kind === 'bytes') out.long(bytes.length);
        out.copy(bytes);
      });
  }
}

function writing<T>(
  convert: (cell: Cell, line: number) => T | undefined,
  write: (value: T) => void,
): WriteCell {
  return (cell, line) => {
    const value = convert(cell, line);
    if (value !== undefined) write(value);
    return value !== undefined;
  };
}

function numberOf(cell: Cell, place: Place, line: number): number {
  if (typeof cell === 'string') return place.spelling.number(cell, line);
  return typeof cell === 'number' || typeof cell === 'bigint' ? Number(cell) : Number.NaN;
}

/** The cell times ten to the power of `scale`, if that is whole. */
function scaledOf(cell: Cell, place: Place, line: number, scale: number): bigint | undefined {
  const plain = typeof cell === 'string' ? place.spelling.plainNumber(cell, line) : cellText(cell);
  const match = /^(-?\d+)(?:\.(\d+))?(?:e([-+]?\d+))?$/i.exec(plain ?? '');
  if (!match) return undefined;
  const [, whole, fraction = '', exponent = '0'] = match;
  const shift = scale + Number(exponent) - fraction.length;
  if (Math.abs(shift) > LONGEST_DIGITS) return undefined;
  const digits = BigInt(whole + fraction);
  const power = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? digits * power : digits % power === 0n ? digits / power : undefined;
}

function wholeOf(cell: Cell, place: Place, line: number): Whole {
  const number = numberOf(cell, place, line);
  if (!Number.isInteger(number)) return undefined;
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? cell : BigInt(cell);
  return Number.isSafeInteger(number) ? number : scaledOf(cell, place, line, 0);
}

function integerWriter({ kind, logical }: PrimitiveType, place: Place, out: ByteWriter): WriteCell {
  const isTime = logical !== undefined || (place.isTime && kind === 'long');
  const { spelling } = place;
  if (logical?.name === 'timestamp' && logical.unitsPerMs === 1 && !logical.local) {
    return (cell, line) => {
      const epochMs = spelling.time(cell, line);
      if (!Number.isNaN(epochMs)) out.long(epochMs);
      return !Number.isNaN(epochMs);
    };
  }
  return (cell, line) => {
    const whole = isTime ? timeOf(cell, place, line, kind, logical) : wholeOf(cell, place, line);
    if (whole === undefined || (kind === 'int' && (whole < -(2 ** 31) || whole >= 2 ** 31))) return false;
    if (typeof whole === 'number') out.long(whole);
    else if (isInt64(whole)) out.bigLong(whole);
    else return false;
    return true;
  };
}

function timeOf(cell: Cell, place: Place, line: number, kind: string, logical: Logical | undefined): Whole {
  const { zone } = place.file;
  const text = cellText(cell);
  const whole = /^-?\d+$/.test(text) ? BigInt(text) : undefined;
  if (logical?.name === 'time-of-day') {
    return (
      whole ?? inUnits(parseTime(`1970-01-01 ${text}`, Zone.named('UTC')), kind === 'int' ? 1 : 1e3, text)
    );
  }
  if (whole !== undefined && logical?.name === 'date' && !place.isTime && whole < LARGEST_DAY) return whole;
  const epochMs = place.spelling.time(cell, line);
  if (Number.isNaN(epochMs)) return undefined;
  if (logical?.name === 'date') {
    const wallDay = Math.floor(zone.toWall(epochMs) / DAY_MS);
    if (zone.toEpoch(wallDay * DAY_MS) === epochMs) return wallDay;
    return epochMs % DAY_MS === 0 ? epochMs / DAY_MS : undefined;
  }
  if (logical?.name !== 'timestamp') return whole ?? epochMs;
  const { unitsPerMs, local } = logical;
  if (whole !== undefined && !local && whole / BigInt(unitsPerMs) === BigInt(epochMs)) return whole;
  return inUnits(local ? zone.toWall(epochMs) : epochMs, unitsPerMs, text);
}

/** The digits below a millisecond come from the text. */
function inUnits(ms: number, unitsPerMs: number, text: string): Whole {
  if (Number.isNaN(ms)) return undefined;
  if (unitsPerMs === 1) return ms;
  const places = Math.round(Math.log10(unitsPerMs));
  const digits = /:\d\d[.,]\d{3}(\d+)/.exec(text)?.[1] ?? '';
  return BigInt(ms) * BigInt(unitsPerMs) + BigInt(digits.padEnd(places, '0').slice(0, places));
}

function bytesConverter(type: PrimitiveType | FixedType, place: Place) {
  const { logical } = type;
  const size = type.kind === 'fixed' ? type.size : undefined;
  return (cell: Cell, line: number): Buffer | undefined => {
    let bytes: Buffer | undefined;
    if (logical?.name === 'decimal') {
      const unscaled = scaledOf(cell, place, line, logical.scale);
      if (unscaled !== undefined) bytes = twosComplement(unscaled, size);
    } else if (logical?.name !== 'uuid') bytes = Buffer.from(cellText(cell));
    else if (/^[\da-f-]+$/i.test(cellText(cell)))
      bytes = Buffer.from(cellText(cell).replaceAll('-', ''), 'hex');
    return size === undefined || bytes?.length === size ? bytes : undefined;
  };
}
