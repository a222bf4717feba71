import { SentinelError } from '../core/errors.ts';
import { AT, type Header, sealBatch, writeInt64 } from './record-batch.ts';

/** Well under a broker's default limit of 1 MB a batch. */
const BATCH_BYTES = 512 * 1024;
/** Twice this still fits a double exactly, as zigzag encoding needs. */
const MAX_DELTA_MS = 2 ** 52;
const NO_HEADERS: readonly Header[] = [];
/** Below this, a loop beats the fixed cost of a native copy. */
const SHORT_COPY_BYTES = 24;

/** Packs the records of one partition into batches. */
export class BatchBuilder {
  private batches: Buffer[] = [];
  private bytes = Buffer.allocUnsafe(1024);
  private at: number = AT.records;
  private count = 0;
  private baseTimestamp = 0;
  private maxTimestamp = 0;

  /** Copies the bytes, so the caller may reuse them. A fraction of a millisecond is dropped. */
  add(key: Uint8Array | null, value: Uint8Array | null, timeMs: number, headers = NO_HEADERS): void {
    const timestampMs = Math.floor(timeMs);
    if (!(Math.abs(timestampMs) < 2 ** 63)) {
      throw new SentinelError(
        'usage',
        `A record cannot have the timestamp ${timeMs}. Give epoch milliseconds.`,
      );
    }
    let payload = sizedLength(key) + sizedLength(value) + varintLength(headers.length);
    for (const [name, bytes] of headers) payload += sizedLength(encodedName(name)) + sizedLength(bytes);
    const fits =
      this.at + payload <= BATCH_BYTES && Math.abs(timestampMs - this.baseTimestamp) < MAX_DELTA_MS;
    if (this.count > 0 && !fits) this.endBatch();
    if (this.count === 0) this.baseTimestamp = this.maxTimestamp = timestampMs;
    else if (timestampMs > this.maxTimestamp) this.maxTimestamp = timestampMs;

    const delta = timestampMs - this.baseTimestamp;
    const length = 1 + varintLength(delta) + varintLength(this.count) + payload;
    this.reserve(varintLength(length) + length);
    this.varint(length);
    this.bytes[this.at++] = 0;
    this.varint(delta);
    this.varint(this.count++);
    this.sized(key);
    this.sized(value);
    this.varint(headers.length);
    for (const [name, bytes] of headers) {
      this.sized(encodedName(name));
      this.sized(bytes);
    }
  }

  /** The batches since the last call. */
  finish(): Buffer[] {
    if (this.count > 0) this.endBatch();
    const batches = this.batches;
    this.batches = [];
    return batches;
  }

  private endBatch(): void {
    const batch = Buffer.from(this.bytes.subarray(0, this.at));
    batch.fill(0, 0, AT.records).fill(0xff, AT.producerId, AT.count);
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
    batch.writeInt32BE(-1, AT.leaderEpoch);
    batch[AT.magic] = 2;
    batch.writeInt32BE(this.count - 1, AT.lastOffsetDelta);
    writeInt64(batch, AT.baseTimestamp, this.baseTimestamp);
    writeInt64(batch, AT.maxTimestamp, this.maxTimestamp);
    batch.writeInt32BE(this.count, AT.count);
    sealBatch(batch);
    this.batches.push(batch);
    this.at = AT.records;
    this.count = 0;
  }

  private reserve(length: number): void {
    if (this.at + length <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.at + length, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
  }

  private sized(source: Uint8Array | null): void {
    this.varint(source ? source.length : -1);
    if (!source) return;
    const { bytes, at } = this;
    if (source.length > SHORT_COPY_BYTES) bytes.set(source, at);
    else for (let i = 0; i < source.length; i++) bytes[at + i] = source[i];
    this.at += source.length;
  }

  private varint(value: number): void {
    let rest = zigzag(value);
    for (; rest > 0x7f; rest = Math.floor(rest / 128)) this.bytes[this.at++] = (rest & 0x7f) | 0x80;
    this.bytes[this.at++] = rest;
  }
}

function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

function varintLength(value: number): number {
  const encoded = zigzag(value);
  let length = 1;
  for (let limit = 128; encoded >= limit; limit *= 128) length++;
  return length;
}

function sizedLength(bytes: Uint8Array | null): number {
  return bytes ? varintLength(bytes.length) + bytes.length : 1;
}

const CACHED_NAMES = 1000;
const names = new Map<string, Buffer>();

/** Records repeat the same few header names, and encoding one costs more than copying the whole record. */
function encodedName(name: string): Buffer {
  let bytes = names.get(name);
  if (!bytes) {
    if (names.size >= CACHED_NAMES) names.clear();
    bytes = Buffer.from(name);
    names.set(name, bytes);
  }
  return bytes;
}
