/** How each Avro type becomes a column entry, under each reading. */
import {
  fingerprintBytes,
  fingerprintInt64,
  fingerprintNumber,
  fingerprintUtf8,
} from '../../core/fingerprint.ts';
import { LABEL, NUMERIC_TEXT, PRESENT, TIME_TEXT } from '../../core/rows.ts';
import { DAY_MS, type Zone } from '../../core/time/zone.ts';
import { plainDecimal } from '../plain-decimal.ts';
import { epochFromNumber, instantAt, timeAt } from '../time-text.ts';
import { type Column, clearEntry, type ValueColumn } from './block-writer.ts';
import { decimalNumber, fingerprintDecimal } from './decimal.ts';
import { type AvroType, LIMITS, type Logical, UNITS_PER_MS } from './model.ts';
import { doubleAt, floatAt, HIGH, LOW, last, lastLong, readInt, readSize, startsWith } from './wire.ts';

/**
 * Stores a value that has been walked and found sound. Its content lies between `from` and `to`, except
 * that an int, a long, or the index of a symbol or boolean is in `last`.
 */
export type Store = (bytes: Buffer, from: number, to: number, row: number) => void;
type ReadNumber = (bytes: Buffer, from: number, to: number) => number;

const MAX_DATE_MS = 8.64e15;
/** From here on, a bare number is in nanoseconds. */
const SMALLEST_NANOS = 1e17;
/** Drivers write an infinite timestamp as a long at or near its limit, which nanoseconds would put in 2262. */
const INFINITE_TIME = 9.2233720368e18;
/** What Debezium writes in an update for a large value that has not changed. */
export const PLACEHOLDER = Buffer.from('__debezium_unavailable_value');

/** Whether `presence` has to look at the value. */
export function mayBeNaN({ kind }: AvroType): boolean {
  return kind === 'float' || kind === 'double';
}

/** For a type that is neither null nor a union. */
export function storeFor(type: AvroType, column: Column): Store {
  switch (type.kind) {
    case 'int':
    case 'long':
      return integerStore(type.logical, column);
    case 'float':
      return numberStore(floatAt, column);
    case 'double':
      return numberStore(doubleAt, column);
    case 'boolean':
      return symbolStore(['false', 'true'], column);
    case 'enum':
      return symbolStore(type.symbols, column);
    case 'string':
      return skipPlaceholder(stringStore(column), column);
    case 'bytes':
    case 'fixed':
      if (type.logical?.name === 'decimal') return decimalStore(type.logical, column);
      return type.logical?.name === 'uuid' ? uuidStore(column) : skipPlaceholder(bytesStore(column), column);
    case 'record':
      return type.isDecimal ? variableDecimalStore(column) : containerStore(column);
    default:
      return containerStore(column);
  }
}

/** Undoes a store, for a map that repeats a key. */
export function clearStore(column: Column): Store {
  return (_bytes, _from, _to, row) => clearEntry(column, row);
}

/** The value is there, but is not known: it is no key and no category. */
export function skipPlaceholder(store: Store, { as, hasPlaceholders }: Column, text = PLACEHOLDER): Store {
  if (!hasPlaceholders || as === 'presence' || as === 'time') return store;
  return (bytes, from, to, row) => {
    if (to - from !== text.length || !startsWith(bytes, from, text)) store(bytes, from, to, row);
  };
}

function presentStore({ kinds }: Column): Store {
  return (_bytes, _from, _to, row) => {
    kinds[row] = PRESENT;
  };
}

function keyStore({ kinds, keys }: Column, fingerprint: typeof fingerprintBytes): Store {
  return (bytes, from, to, row) => {
    kinds[row] = PRESENT;
    fingerprint(bytes, from, to, keys, row * 2);
  };
}

function wholeMs(epochMs: number): number {
  return Math.abs(epochMs) <= MAX_DATE_MS ? Math.floor(epochMs) : Number.NaN;
}

function integerStore(logical: Logical | undefined, column: Column): Store {
  const { kinds, keys, numbers } = column;
  if (column.as === 'time') {
    if (logical) return logicalTimeStore(logical, column);
    return (_bytes, _from, _to, row) => {
      const value = lastLong();
      const size = Math.abs(value);
      kinds[row] = PRESENT;
      if (size < SMALLEST_NANOS) numbers[row] = epochFromNumber(value);
      else if (size < INFINITE_TIME) numbers[row] = floorLastLong(UNITS_PER_MS.nanos);
    };
  }
  if (column.as === 'key') {
    return (_bytes, _from, _to, row) => {
      kinds[row] = PRESENT;
      fingerprintInt64(last[HIGH], last[LOW], keys, row * 2);
    };
  }
  if (column.as !== 'value') return numberStore(lastLong, column);
  return (_bytes, _from, _to, row) => {
    kinds[row] = PRESENT;
    numbers[row] = lastLong();
  };
}

function logicalTimeStore(logical: Logical, column: Column): Store {
  if (logical.name !== 'date' && logical.name !== 'timestamp') return presentStore(column);
  const { kinds, numbers } = column;
  const zone: Zone | undefined = logical.name !== 'timestamp' || logical.local ? column.zone : undefined;
  const unitsPerMs = logical.name === 'timestamp' ? logical.unitsPerMs : 1;
  const msPerUnit = logical.name === 'date' ? DAY_MS : 1;
  return (_bytes, _from, _to, row) => {
    const value = lastLong();
    kinds[row] = PRESENT;
    if (Math.abs(value) >= INFINITE_TIME) return;
    const ms = wholeMs(unitsPerMs === 1 ? value * msPerUnit : floorLastLong(unitsPerMs));
    numbers[row] = zone && !Number.isNaN(ms) ? zone.toEpoch(ms) : ms;
  };
}

/** Long division, a word at a time: as one double, nanoseconds could round into the next millisecond. */
function floorLastLong(divisor: number): number {
  const high = Math.floor(last[HIGH] / divisor);
  const rest = (last[HIGH] - high * divisor) * 2 ** 32 + (last[LOW] >>> 0);
  return high * 2 ** 32 + Math.floor(rest / divisor);
}

export function numberStore(read: ReadNumber, { as, kinds, keys, numbers }: Column): Store {
  return (bytes, from, to, row) => {
    const value = read(bytes, from, to);
    if (Number.isNaN(value)) return;
    kinds[row] = PRESENT;
    if (as === 'value') numbers[row] = value;
    else if (as === 'key') fingerprintNumber(value, keys, row * 2);
    else if (as === 'time') numbers[row] = wholeMs(epochFromNumber(value));
  };
}

/** `scale` is read anew for each value. */
export function decimalStore(unit: { readonly scale: number }, column: Column): Store {
  const plain = bytesStore(column);
  const decimal =
    column.as === 'key'
      ? keyStore(column, (bytes, from, to, out, at) =>
          fingerprintDecimal(bytes as Buffer, from, to, unit.scale, out, at),
        )
      : numberStore((bytes, from, to) => decimalNumber(bytes, from, to, unit.scale), column);
  return (bytes, from, to, row) => {
    const fits = to - from <= LIMITS.decimalBytes && Math.abs(unit.scale) <= LIMITS.decimalScale;
    if (fits) decimal(bytes, from, to, row);
    else plain(bytes, from, to, row);
  };
}

function variableDecimalStore(column: Column): Store {
  const unit = { scale: 0 };
  const store = decimalStore(unit, column);
  return (bytes, from, to, row) => {
    const sizeAt = readInt(bytes, from, to);
    unit.scale = last[LOW];
    store(bytes, readSize(bytes, sizeAt, to), to, row);
  };
}

function stringStore(column: Column): Store {
  const asText = textStore(column);
  if (column.as !== 'value' || column.keepsText) return asText;
  const store: Store = !column.readsTimes
    ? asText
    : (bytes, from, to, row) => {
        if (!storeInstant(column, bytes, from, to, row)) asText(bytes, from, to, row);
      };
  const { kinds, numbers } = column;
  return (bytes, from, to, row) => {
    const number = plainDecimal(bytes, from, to);
    if (Number.isNaN(number)) return store(bytes, from, to, row);
    kinds[row] = NUMERIC_TEXT;
    numbers[row] = number;
  };
}

/** False if the text is no ISO 8601 time. */
export function storeInstant(
  { kinds, numbers, zone }: Column,
  bytes: Buffer,
  from: number,
  to: number,
  row: number,
): boolean {
  numbers[row] = instantAt(bytes, from, to, zone);
  if (Number.isNaN(numbers[row])) return false;
  kinds[row] = TIME_TEXT;
  return true;
}

function textStore(column: Column): Store {
  if (column.as === 'key') return keyStore(column, fingerprintUtf8);
  const { kinds, numbers, zone } = column;
  if (column.as === 'value') {
    const { dictionary } = column;
    return (bytes, from, to, row) => {
      kinds[row] = LABEL;
      numbers[row] = dictionary.ofUtf8(bytes, from, to, row);
    };
  }
  if (column.as === 'presence') return presentStore(column);
  return (bytes, from, to, row) => {
    kinds[row] = PRESENT;
    numbers[row] = wholeMs(timeAt(bytes, from, to, zone));
  };
}

function symbolStore(symbols: readonly string[], column: Column): Store {
  if (column.as === 'value') return symbolLabelStore(symbols, column);
  const store = textStore(column);
  const texts = symbols.map((symbol) => Buffer.from(symbol));
  return (_bytes, _from, _to, row) => {
    const text = texts[last[LOW]];
    store(text, 0, text.length, row);
  };
}

/** A symbol keeps its label's index for as long as the block does, which spares hashing its text for each row. */
function symbolLabelStore(
  symbols: readonly string[],
  { kinds, numbers, labels, dictionary }: ValueColumn,
): Store {
  const indexes = new Int32Array(symbols.length);
  const given: (string | undefined)[] = symbols.map(() => undefined);
  return (_bytes, _from, _to, row) => {
    const symbol = last[LOW];
    if (indexes[symbol] >= labels.length || labels[indexes[symbol]] !== given[symbol]) {
      indexes[symbol] = dictionary.ofText(symbols[symbol], row);
      given[symbol] = labels[indexes[symbol]];
    }
    kinds[row] = LABEL;
    numbers[row] = indexes[symbol];
  };
}

const HEX_DIGITS = Buffer.from('0123456789abcdef');
const UUID_PLACES = Uint8Array.of(0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34);
const uuidText = Buffer.alloc(36, '-');

function uuidStore(column: Column): Store {
  const store = textStore(column);
  return (bytes, from, _to, row) => {
    for (let i = 0; i < UUID_PLACES.length; i++) {
      uuidText[UUID_PLACES[i]] = HEX_DIGITS[bytes[from + i] >> 4];
      uuidText[UUID_PLACES[i] + 1] = HEX_DIGITS[bytes[from + i] & 0x0f];
    }
    store(uuidText, 0, uuidText.length, row);
  };
}

function bytesStore(column: Column): Store {
  // Avro lets a field change between string and bytes, so the two must give the same key.
  if (column.as === 'key') return textStore(column);
  return column.as === 'value' ? hexLabelStore(column) : presentStore(column);
}

function hexLabelStore({ kinds, numbers, dictionary }: ValueColumn): Store {
  return (bytes, from, to, row) => {
    kinds[row] = LABEL;
    numbers[row] = dictionary.ofText(bytes.toString('hex', from, to), row);
  };
}

/** A record, array or map is neither a number nor a category, so it has no `value`. */
function containerStore(column: Column): Store {
  if (column.skipsContainers) return () => {};
  if (column.as === 'key') return keyStore(column, fingerprintBytes);
  return column.as === 'value' ? clearStore(column) : presentStore(column);
}
