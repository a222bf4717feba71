/** How each JSON value becomes a column entry. Wherever it can be, that is as the like Avro value does. */
import { JSONParse, JSONStringify } from 'json-with-bigint';
import { fingerprintText, fingerprintUtf8 } from '../../core/fingerprint.ts';
import { PRESENT } from '../../core/rows.ts';
import type { Column } from '../avro/block-writer.ts';
import { type AvroType, isJsonObject } from '../avro/model.ts';
import {
  decimalStore,
  numberStore,
  PLACEHOLDER,
  type Store,
  skipPlaceholder,
  storeFor,
} from '../avro/readings.ts';
import { HIGH, LOW, last } from '../avro/wire.ts';
import { plainDecimal } from '../plain-decimal.ts';
import { ARRAY, BOOLEAN, irregular, NULL_TOKEN, NUMBER, OBJECT, STRING, stringAt } from './syntax.ts';

const BASE64_PLACEHOLDER = Buffer.from(PLACEHOLDER.toString('base64'));
/** Of 20240131, 202401312359 and 20240131235959, which files read as dates too. */
const COMPACT_TIME_DIGITS = [8, 12, 14];
const LONGEST_LONG_CHARS = 20;
const EXACT_CHARS = 15;

/**
 * A store for each kind of token, which is given the whole token just after it has been passed. `type` is
 * what a schema says of the place, if anything.
 */
export function storesFor(column: Column, type: AvroType | undefined): Store[] {
  const stores = new Array<Store>(OBJECT + 1);
  stores[NULL_TOKEN] = () => {};
  stores[STRING] = type?.kind === 'bytes' ? base64Store(column, type) : quotedStore(column);
  stores[NUMBER] = numeralStore(column, type);
  stores[BOOLEAN] = storeFor({ kind: 'string' }, column);
  stores[ARRAY] = containerStore(column);
  stores[OBJECT] = type?.kind === 'record' && type.isDecimal ? variableDecimalStore(column) : stores[ARRAY];
  return stores;
}

function quotedStore(column: Column): Store {
  const store = skipPlaceholder(storeFor({ kind: 'string' }, column), column, BASE64_PLACEHOLDER);
  const isTextNeeded = column.as !== 'presence';
  return (bytes, from, to, row) => {
    if (!irregular[0] || !isTextNeeded) return store(bytes, from + 1, to - 1, row);
    const text = Buffer.from(stringAt(bytes, from, to));
    store(text, 0, text.length, row);
  };
}

function base64Store(column: Column, type: AvroType): Store {
  const store = storeFor(type, column);
  const asText = quotedStore(column);
  return (bytes, from, to, row) => {
    const text = stringAt(bytes, from, to);
    const decoded = Buffer.from(text, 'base64');
    // Node passes over what is not base64, and would make a wrong number of "12.50".
    if (decoded.toString('base64') === text) store(decoded, 0, decoded.length, row);
    else asText(bytes, from, to, row);
  };
}

function numberAt(bytes: Buffer, from: number, to: number): number {
  const plain = plainDecimal(bytes, from, to);
  return Number.isNaN(plain) ? Number(bytes.toString('latin1', from, to)) : plain;
}

function numeralStore(column: Column, type: AvroType | undefined): Store {
  const { as, kinds, keys } = column;
  if (as === 'presence') return storeFor({ kind: 'string' }, column);
  const asDouble = numberStore(numberAt, column);
  if (as === 'value') return asDouble;
  if (as === 'time') return timeStore(column, type, asDouble);
  return (bytes, from, to, row) => {
    if (irregular[0]) return asDouble(bytes, from, to, row);
    kinds[row] = PRESENT;
    fingerprintUtf8(bytes, from, to, keys, row * 2);
  };
}

function timeStore(column: Column, type: AvroType | undefined, asDouble: Store): Store {
  const logical = type?.kind === 'int' || type?.kind === 'long' ? type.logical : undefined;
  const asLong = storeFor({ kind: 'long', logical }, column);
  const asText = storeFor({ kind: 'string' }, column);
  return (bytes, from, to, row) => {
    if (irregular[0] || !readLong(bytes, from, to)) asDouble(bytes, from, to, row);
    else if (!logical && COMPACT_TIME_DIGITS.includes(to - from)) asText(bytes, from, to, row);
    else asLong(bytes, from, to, row);
  };
}

/** Leaves an integer where Avro's stores expect it. False when it is too large for a long. */
function readLong(bytes: Buffer, from: number, to: number): boolean {
  if (to - from > LONGEST_LONG_CHARS) return false;
  // Two exact parts, since a double would round nanoseconds.
  const split = to - from > EXACT_CHARS ? to - 9 : to;
  let upper = plainDecimal(bytes, from, split);
  let lower = 0;
  for (let at = split; at < to; at++) lower = lower * 10 + bytes[at] - 0x30;
  if (upper < 0) lower = -lower;
  const low = (split === to ? upper : Math.imul(upper, 1e9) + lower) >>> 0;
  if (split < to) upper *= 1e9;
  const high = Math.round((upper + lower - low) / 2 ** 32);
  last[HIGH] = high;
  last[LOW] = low;
  return last[HIGH] === high;
}

/** As a key it is its compact text, as in files. */
function containerStore(column: Column): Store {
  const store = storeFor({ kind: 'array', items: { kind: 'null' } }, column);
  if (column.as !== 'key' || column.skipsContainers) return store;
  return (bytes, from, to, row) => {
    const text = bytes.toString('utf8', from, to);
    const parsed = parseOrNothing(text, JSONParse);
    column.kinds[row] = PRESENT;
    fingerprintText(parsed === undefined ? text : JSONStringify(parsed), column.keys, row * 2);
  };
}

function variableDecimalStore(column: Column): Store {
  const unit = { scale: 0 };
  const store = decimalStore(unit, column);
  const asContainer = containerStore(column);
  return (bytes, from, to, row) => {
    const parts = parseOrNothing(bytes.toString('utf8', from, to));
    if (!isJsonObject(parts) || !Number.isInteger(parts.scale) || typeof parts.value !== 'string') {
      return asContainer(bytes, from, to, row);
    }
    const unscaled = Buffer.from(parts.value, 'base64');
    unit.scale = Number(parts.scale);
    store(unscaled, 0, unscaled.length, row);
  };
}

/** Text that has been walked may still hold NaN or Infinity, which parsers refuse. */
export function parseOrNothing(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
