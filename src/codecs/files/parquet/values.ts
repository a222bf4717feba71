/** Each Parquet type as an Avro type that holds it exactly, and how to write one value. */
import type { DecodedArray, SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { type ByteWriter, twosComplement } from '../byte-writer.ts';
import { ByteArrays, type Leaf } from './pages.ts';

export interface Part {
  /** Avro JSON. */
  readonly type: unknown;
  /** Writes the next value. */
  write(): void;
}

const JULIAN_DAY_OF_EPOCH = 2_440_588n;
const MICROS_PER_DAY = 86_400_000_000n;

export function isText({ type, logical_type: logical, converted_type: converted }: SchemaElement): boolean {
  return (
    type === 'BYTE_ARRAY' && ['STRING', 'UTF8', 'ENUM', 'JSON'].includes(logical?.type ?? converted ?? '')
  );
}

export function valuePart(leaf: Leaf, out: ByteWriter, nameType: (wish: string) => string): Part {
  const { element } = leaf;
  const { logical_type: logical, converted_type: converted = '' } = element;
  const next = () => {
    const at = leaf.take();
    return (leaf.values as DecodedArray)[at];
  };
  const writeBytes = () => {
    const at = leaf.take();
    if (leaf.values instanceof ByteArrays) leaf.values.writeTo(out, at);
    else out.sized(leaf.values[at]);
  };
  const part = (type: unknown, write: () => void): Part => ({ type, write });
  const writeDecimal = (unscaled: bigint) => out.sized(twosComplement(unscaled));

  if (logical?.type === 'DECIMAL' || converted === 'DECIMAL') {
    const { precision, scale = 0 } = logical?.type === 'DECIMAL' ? logical : element;
    const isWhole = element.type === 'INT32' || element.type === 'INT64';
    const type = { type: 'bytes', logicalType: 'decimal', precision, scale };
    return part(type, isWhole ? () => writeDecimal(BigInt(next())) : writeBytes);
  }
  const isUnsigned = logical?.type === 'INTEGER' ? !logical.isSigned : converted.startsWith('UINT');
  switch (element.type) {
    case 'BOOLEAN':
      return part('boolean', () => out.byte(next() ? 1 : 0));
    case 'INT32':
      return isUnsigned
        ? part('long', () => out.long(next() >>> 0))
        : part(intType(element), () => out.long(next()));
    case 'INT64':
      if (isUnsigned) {
        const type = { type: 'bytes', logicalType: 'decimal', precision: 20, scale: 0 };
        return part(type, () => writeDecimal(BigInt.asUintN(64, next())));
      }
      return part(longType(element), () => {
        const at = leaf.take() * 2;
        out.longWords(leaf.words[at + 1], leaf.words[at]);
      });
    case 'INT96':
      // In nanoseconds, the years 1 and 9999 that warehouses use for "always" would not fit.
      return part({ type: 'long', logicalType: 'timestamp-micros' }, () => out.bigLong(microsOf(next())));
    case 'FLOAT':
      return part('float', () => out.float(next()));
    case 'DOUBLE':
      return part('double', () => out.double(next()));
  }
  if (logical?.type === 'FLOAT16') return part('float', () => out.float(parseFloat16(next()) ?? Number.NaN));
  if (logical?.type === 'UUID' && element.type_length === 16) {
    return part({ type: 'fixed', name: nameType('uuid'), size: 16, logicalType: 'uuid' }, () =>
      out.copy(next()),
    );
  }
  return part(isText(element) ? 'string' : 'bytes', writeBytes);
}

function intType({ logical_type: logical, converted_type: converted }: SchemaElement): unknown {
  const name = logical?.type ?? converted;
  if (name === 'DATE') return { type: 'int', logicalType: 'date' };
  return name === 'TIME' || name === 'TIME_MILLIS' ? { type: 'int', logicalType: 'time-millis' } : 'int';
}

function longType({ logical_type: logical, converted_type: converted }: SchemaElement): unknown {
  if (logical?.type === 'TIMESTAMP') {
    const logicalType = `${logical.isAdjustedToUTC ? '' : 'local-'}timestamp-${logical.unit.toLowerCase()}`;
    return { type: 'long', logicalType };
  }
  const name = logical?.type === 'TIME' ? `TIME_${logical.unit}` : (converted ?? '');
  if (!/^TIME(STAMP)?_M/.test(name)) return 'long';
  return { type: 'long', logicalType: name.toLowerCase().replace('_', '-') };
}

/** A Julian day in the high 32 bits, and the nanoseconds of that day below. */
function microsOf(int96: bigint): bigint {
  const days = (int96 >> 64n) - JULIAN_DAY_OF_EPOCH;
  return BigInt.asIntN(64, days * MICROS_PER_DAY + BigInt.asIntN(64, int96) / 1000n);
}
