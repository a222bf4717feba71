/** Avro values as cells, for whatever needs more of a row than the checks do. The bytes must be known to be sound. */
import { isUtf8 } from 'node:buffer';
import { DAY_MS } from '../../core/time/zone.ts';
import { decimalText } from '../avro/decimal.ts';
import {
  type AvroType,
  type FixedType,
  type Logical,
  type PrimitiveType,
  takesNoBytes,
} from '../avro/model.ts';
import { HIGH, LOW, last, lastLong, readBlockHead, readLong } from '../avro/wire.ts';
import type { Cell } from './source.ts';

export class CellDecoder {
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;

  decode(type: AvroType, bytes: Buffer, from: number): Cell {
    this.bytes = bytes;
    this.at = from;
    return this.value(type);
  }

  private value(type: AvroType): Cell {
    switch (type.kind) {
      case 'null':
        return null;
      case 'boolean':
        return this.bytes[this.at++] === 1;
      case 'int':
      case 'long':
        return wholeCell(this.whole(), type.logical);
      case 'float':
      case 'double': {
        const number = type.kind === 'float' ? this.take(4).readFloatLE() : this.take(8).readDoubleLE();
        return Number.isNaN(number) ? null : number;
      }
      case 'string':
        return this.text();
      case 'enum':
        return type.symbols[this.long()];
      case 'union':
        return this.value(type.branches[this.long()]);
      case 'record':
        // Records that take no bytes could nest into exponential work.
        if (takesNoBytes(type)) return {};
        return Object.fromEntries(type.fields.map((field) => [field.column, this.value(field.type)]));
      case 'array':
        return this.items(() => this.value(type.items));
      case 'map':
        return Object.fromEntries(this.items(() => [this.text(), this.value(type.values)]));
      default:
        return bytesCell(this.take(type.kind === 'fixed' ? type.size : this.long()), type);
    }
  }

  private items<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (;;) {
      this.at = readBlockHead(this.bytes, this.at, this.bytes.length);
      if (last[LOW] === 0) return items;
      for (let count = last[LOW]; count > 0; count--) items.push(read());
    }
  }

  private long(): number {
    this.at = readLong(this.bytes, this.at, this.bytes.length);
    return lastLong();
  }

  private whole(): number | bigint {
    const number = this.long();
    return Number.isSafeInteger(number) ? number : (BigInt(last[HIGH]) << 32n) + BigInt(last[LOW] >>> 0);
  }

  private text(): string {
    const length = this.long();
    this.at += length;
    return this.bytes.toString('utf8', this.at - length, this.at);
  }

  private take(length: number): Buffer {
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }
}

/** Dates and timestamps are ISO 8601 with every digit, which leaves no doubt of the unit. */
function wholeCell(whole: number | bigint, logical: Logical | undefined): Cell {
  if (logical?.name === 'date') return isoOf(Number(whole) * DAY_MS)?.slice(0, -13) ?? whole;
  if (logical?.name !== 'timestamp') return whole;
  const perMs = BigInt(logical.unitsPerMs);
  const rest = ((BigInt(whole) % perMs) + perMs) % perMs;
  const text = isoOf(Number((BigInt(whole) - rest) / perMs));
  return text === undefined ? whole : `${text}${String(perMs + rest).slice(1)}${logical.local ? '' : 'Z'}`;
}

function isoOf(epochMs: number): string | undefined {
  return (new Date(epochMs).toJSON() as string | null)?.slice(0, -1);
}

function bytesCell(bytes: Buffer, { logical }: PrimitiveType | FixedType): Cell {
  if (logical?.name === 'uuid')
    return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  if (logical?.name !== 'decimal') return bytes.toString(isUtf8(bytes) ? 'utf8' : 'hex');
  const text = decimalText(bytes, 0, bytes.length, logical.scale);
  return String(Number(text)) === text ? Number(text) : text;
}
