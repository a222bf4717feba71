/**
 * Kafka's record-batch format (magic 2), read in place and written without an object per record.
 *
 *   batch:  baseOffset:i64 length:i32 leaderEpoch:i32 magic:i8 crc:u32 attributes:i16 lastOffsetDelta:i32
 *           baseTimestamp:i64 maxTimestamp:i64 producerId:i64 producerEpoch:i16 baseSequence:i32 count:i32
 *   record: length attributes:i8 timestampDelta offsetDelta keyLength key valueLength value
 *           headerCount (nameLength name valueLength value)*            unsized fields are zigzag varints
 */
import { crc32c } from '@node-rs/crc32';
import { SentinelError } from '../core/errors.ts';

/** Byte positions in a batch's header. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;

export const ATTRIBUTE = {
  compression: 0x07,
  logAppendTime: 0x08,
  transactional: 0x10,
  control: 0x20,
} as const;

export interface RecordBatch {
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly baseTimestamp: number;
  readonly maxTimestamp: number;
  readonly attributes: number;
  readonly producerId: number;
  readonly count: number;
  /** The records, decompressed. */
  readonly records: Buffer;
}

export type Header = readonly [name: string, value: Uint8Array | null];

export interface LogRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly Header[];
}

export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}

export function writeInt64(bytes: Buffer, at: number, value: number): void {
  bytes.writeInt32BE(Math.floor(value / 2 ** 32), at);
  bytes.writeUInt32BE(value >>> 0, at + 4);
}

/** Call after changing any header field from `attributes` on. */
export function sealBatch(batch: Buffer): void {
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc);
}

/** The whole batches in `bytes`. A fetch may end with part of one, which is left out. */
export function splitBatches(bytes: Buffer): Buffer[] {
  const batches: Buffer[] = [];
  for (let at = 0; at + AT.records <= bytes.length; ) {
    const end = at + AT.leaderEpoch + bytes.readInt32BE(at + AT.length);
    if (end < at + AT.records) throw corrupt(readInt64(bytes, at), 'is shorter than a batch header');
    if (end > bytes.length) break;
    batches.push(bytes.subarray(at, end));
    at = end;
  }
  return batches;
}

export function parseBatch(batch: Buffer): RecordBatch {
  const baseOffset = readInt64(batch, AT.baseOffset);
  if (batch[AT.magic] !== 2) throw corrupt(baseOffset, `has format ${batch[AT.magic]}, not 2`);
  if (crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.crc)) {
    throw corrupt(baseOffset, 'fails its checksum');
  }
  return {
    baseOffset,
    lastOffset: baseOffset + batch.readInt32BE(AT.lastOffsetDelta),
    baseTimestamp: readInt64(batch, AT.baseTimestamp),
    maxTimestamp: readInt64(batch, AT.maxTimestamp),
    attributes: batch.readInt16BE(AT.attributes),
    producerId: readInt64(batch, AT.producerId),
    count: batch.readInt32BE(AT.count),
    records: batch.subarray(AT.records),
  };
}

function corrupt(offset: number, problem: string): SentinelError {
  return new SentinelError('corrupt', `The record batch at offset ${offset} ${problem}.`);
}

/** Walks a batch's records in place. A key or value that is null has length -1. */
export class RecordCursor {
  readonly bytes: Buffer;
  offset: number;
  timestamp = 0;
  keyStart = 0;
  keyLength = 0;
  valueStart = 0;
  valueLength = 0;
  /** The value of the header that `findHeader` last found. */
  headerStart = 0;
  headerLength = 0;
  /** Where the current record's key, with its length before it, starts; and where the record ends. */
  bodyStart = 0;
  end = 0;
  private at = 0;
  private left: number;

  constructor(private readonly batch: RecordBatch) {
    this.bytes = batch.records;
    this.left = batch.count;
    this.offset = batch.baseOffset;
  }

  next(): boolean {
    if (this.left <= 0) return false;
    this.left--;
    const batch = this.batch;
    this.at = this.end;
    const length = this.varint();
    this.end = this.at + length;
    this.at++;
    const delta = this.varint();
    this.timestamp =
      batch.attributes & ATTRIBUTE.logAppendTime ? batch.maxTimestamp : batch.baseTimestamp + delta;
    const previous = this.offset;
    this.offset = batch.baseOffset + this.varint();
    this.bodyStart = this.at;
    this.keyLength = this.varint();
    this.keyStart = this.at;
    if (this.keyLength > 0) this.at += this.keyLength;
    this.valueLength = this.varint();
    this.valueStart = this.at;
    if (this.valueLength > 0) this.at += this.valueLength;
    if (!(this.at < this.end && this.end <= this.bytes.length)) {
      throw corrupt(batch.baseOffset, 'has a record that overruns its length');
    }
    // Readers pass over records outside the offsets they asked for, so this one could vanish or come twice.
    if (!(this.offset >= previous && this.offset <= batch.lastOffset)) {
      throw corrupt(batch.baseOffset, 'has a record whose offset is out of order');
    }
    return true;
  }

  /** Where the count of headers stands. */
  get headersStart(): number {
    return this.at;
  }

  /** Returns how many headers the record has, and leaves where they start in `headerStart`. */
  countHeaders(): number {
    const headersAt = this.at;
    const count = this.varint();
    this.headerStart = this.at;
    this.at = headersAt;
    if (count < 0 || this.headerStart > this.end)
      throw corrupt(this.batch.baseOffset, 'has headers that overrun their record');
    return count;
  }

  get hasHeaders(): boolean {
    return this.bytes[this.at] !== 0;
  }

  /** Looks for the current record's last header of this name, without allocating. */
  findHeader(name: Uint8Array): boolean {
    const { bytes, at: headersAt } = this;
    let found = false;
    for (let left = this.varint(); left > 0; left--) {
      const nameLength = this.varint();
      let same = nameLength === name.length;
      // Names tend to share their beginnings.
      for (let index = nameLength - 1; same && index >= 0; index--) {
        same = bytes[this.at + index] === name[index];
      }
      this.at += Math.max(nameLength, 0);
      const length = this.varint();
      if (same) {
        found = true;
        this.headerStart = this.at;
        this.headerLength = length;
      }
      this.at += Math.max(length, 0);
      if (!(this.at <= this.end))
        throw corrupt(this.batch.baseOffset, 'has headers that overrun their record');
    }
    this.at = headersAt;
    return found;
  }

  /** The current record as an object, for paths that are not hot. */
  record(): LogRecord {
    const headersAt = this.at;
    const headers: Header[] = [];
    for (let left = this.varint(); left > 0; left--) {
      headers.push([this.sized()?.toString() ?? '', this.sized()]);
      if (this.at > this.end) throw corrupt(this.batch.baseOffset, 'has headers that overrun their record');
    }
    this.at = headersAt;
    return {
      offset: this.offset,
      timestamp: this.timestamp,
      key: this.slice(this.keyStart, this.keyLength),
      value: this.slice(this.valueStart, this.valueLength),
      headers,
    };
  }

  private sized(): Buffer | null {
    const length = this.varint();
    const start = this.at;
    this.at += Math.max(length, 0);
    return this.slice(start, length);
  }

  private slice(start: number, length: number): Buffer | null {
    return length < 0 ? null : this.bytes.subarray(start, start + length);
  }

  private varint(): number {
    const bytes = this.bytes;
    let byte = bytes[this.at++];
    let low = byte & 0x7f;
    for (let shift = 7; byte > 0x7f && shift < 28; shift += 7) {
      byte = bytes[this.at++];
      low |= (byte & 0x7f) << shift;
    }
    if (!(byte > 0x7f)) return (low >>> 1) ^ -(low & 1);
    let half = low >>> 1;
    for (let scale = 2 ** 27; byte > 0x7f; scale *= 128) {
      if (scale > 2 ** 62) throw corrupt(this.batch.baseOffset, 'has a number of more than ten bytes');
      byte = bytes[this.at++];
      half += (byte & 0x7f) * scale;
    }
    return low & 1 ? -half - 1 : half;
  }
}

/** The records at or after `from`, as objects. */
export function* recordsOf(batches: readonly RecordBatch[], from = 0): Generator<LogRecord> {
  for (const batch of batches) {
    for (const cursor = new RecordCursor(batch); cursor.next(); ) {
      if (cursor.offset >= from) yield cursor.record();
    }
  }
}

/** The same in place. It stops when `visit` returns false. */
export function visitRecords(
  batches: readonly RecordBatch[],
  from: number,
  visit: (cursor: RecordCursor) => unknown,
): void {
  for (const batch of batches) {
    for (const cursor = new RecordCursor(batch); cursor.next(); ) {
      if (cursor.offset >= from && visit(cursor) === false) return;
    }
  }
}
