import { SentinelError } from '../core/errors.ts';
import { AT, type Header, type RecordCursor, sealBatch, writeInt64 } from './record-batch.ts';

/** Well under a broker's default limit of 1 MB a batch. */
const BATCH_BYTES = 512 * 1024;
/** Twice this still fits a double exactly, as zigzag encoding needs. */
const MAX_DELTA_MS = 2 ** 52;
const NO_HEADERS: readonly Header[] = [];
/** Below this, a loop beats the fixed cost of a native copy. */
const SHORT_COPY_BYTES = 24;
/** The same for a part of a buffer, whose native copy needs a view made first. */
const SHORT_RANGE_BYTES = 200;
const LENGTH_BYTES = 5;
/** The most that stands before a record's key. */
const RECORD_HEAD_BYTES = 32;

/** Packs the records of one partition into batches. */
export class BatchBuilder {
  private batches: Buffer[] = [];
  private bytes: Buffer = Buffer.allocUnsafe(1024);
  private words = wordsOf(this.bytes);
  private at: number = AT.records;
  private count = 0;
  private baseTimestamp = 0;
  private maxTimestamp = 0;
  private source: Buffer | undefined;
  private sourceWords = this.words;

  /** Copies the bytes, so the caller may reuse them. A fraction of a millisecond is dropped. */
  add(key: Uint8Array | null, value: Uint8Array | null, timeMs: number, headers = NO_HEADERS): void {
    let payload = sizedLength(key) + sizedLength(value) + varintLength(headers.length);
    for (const [name, bytes] of headers) payload += sizedLength(encodedName(name)) + sizedLength(bytes);
    this.beginRecord(timeMs, payload);
    this.sized(key);
    this.sized(value);
    this.varint(headers.length);
    for (const [name, bytes] of headers) {
      this.sized(encodedName(name));
      this.sized(bytes);
    }
  }

  /**
   * Copies the cursor's record up to `cutAt`, then `tail`, which is from `encodeHeaders`. The copy has
   * `added` more headers than the record. Returns its size, roughly.
   */
  addCopy(cursor: RecordCursor, tail: Uint8Array, added: number, cutAt = cursor.end): number {
    const { bytes, bodyStart, headersStart } = cursor;
    const headers = cursor.countHeaders() + added;
    const { headerStart } = cursor;
    const payload = headersStart - bodyStart + varintLength(headers) + cutAt - headerStart + tail.length;
    this.beginRecord(cursor.timestamp, payload);
    this.copy(bytes, bodyStart, headersStart);
    this.varint(headers);
    this.copy(bytes, headerStart, cutAt);
    this.bytes.set(tail, this.at);
    this.at += tail.length;
    return payload;
  }

  /** The batches since the last call. */
  finish(): Buffer[] {
    if (this.count > 0) this.endBatch();
    const batches = this.batches;
    this.batches = [];
    return batches;
  }

  /** Writes what stands before a record's key, and makes room for the `payload` bytes from there on. */
  private beginRecord(timeMs: number, payload: number): void {
    const timestampMs = Math.floor(timeMs);
    if (!(Math.abs(timestampMs) < 2 ** 63)) throw badTimestamp(timeMs);
    const fits =
      this.at + payload <= BATCH_BYTES && Math.abs(timestampMs - this.baseTimestamp) < MAX_DELTA_MS;
    if (this.count > 0 && !fits) this.endBatch();
    if (this.count === 0) this.baseTimestamp = this.maxTimestamp = timestampMs;
    else if (timestampMs > this.maxTimestamp) this.maxTimestamp = timestampMs;

    const delta = timestampMs - this.baseTimestamp;
    const length = 1 + varintLength(delta) + varintLength(this.count) + payload;
    if (this.at + LENGTH_BYTES + length > this.bytes.length) this.grow(LENGTH_BYTES + length);
    this.varint(length);
    this.bytes[this.at++] = 0;
    this.varint(delta);
    this.varint(this.count++);
  }

  private endBatch(): void {
    // A buffer that is nearly full is handed over, which spares a copy.
    const full = this.bytes.length > BATCH_BYTES / 2 && this.at > this.bytes.length * 0.9;
    const batch = full ? this.bytes.subarray(0, this.at) : Buffer.from(this.bytes.subarray(0, this.at));
    if (full) this.use(Buffer.allocUnsafe(BATCH_BYTES + RECORD_HEAD_BYTES));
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

  private grow(length: number): void {
    const larger = Buffer.allocUnsafe(
      Math.max(this.at + length, Math.min(this.bytes.length * 4, BATCH_BYTES + RECORD_HEAD_BYTES)),
    );
    this.bytes.copy(larger, 0, 0, this.at);
    this.use(larger);
  }

  private use(bytes: Buffer): void {
    this.bytes = bytes;
    this.words = wordsOf(bytes);
  }

  private copy(source: Buffer, from: number, to: number): void {
    const { bytes, words } = this;
    let { at } = this;
    this.at += to - from;
    if (to - from > SHORT_RANGE_BYTES) {
      bytes.set(source.subarray(from, to), at);
      return;
    }
    if (source !== this.source) [this.source, this.sourceWords] = [source, wordsOf(source)];
    const { sourceWords } = this;
    let next = from;
    for (; next + 4 <= to; next += 4, at += 4) words.setInt32(at, sourceWords.getInt32(next, true), true);
    for (; next < to; next++) bytes[at++] = source[next];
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
    this.at = writeVarint(this.bytes, this.at, value);
  }
}

/** Headers as a record holds them, without their count. */
export function encodeHeaders(headers: readonly Header[]): Buffer {
  const parts = headers.flatMap(([name, value]) => [encodedName(name), value]);
  const bytes = Buffer.alloc(parts.reduce((sum, part) => sum + sizedLength(part), 0));
  let at = 0;
  for (const part of parts) {
    at = writeVarint(bytes, at, part ? part.length : -1);
    bytes.set(part ?? [], at);
    at += part?.length ?? 0;
  }
  return bytes;
}

function wordsOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function badTimestamp(timeMs: number): SentinelError {
  return new SentinelError('usage', `A record cannot have the timestamp ${timeMs}. Give epoch milliseconds.`);
}

function writeVarint(bytes: Buffer, from: number, value: number): number {
  let at = from;
  let large = zigzag(value);
  for (; large > 0x3fffffff; large = Math.floor(large / 128)) bytes[at++] = (large & 0x7f) | 0x80;
  let rest = large | 0;
  for (; rest > 0x7f; rest >>= 7) bytes[at++] = rest | 0x80;
  bytes[at++] = rest;
  return at;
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
