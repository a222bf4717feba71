/**
 * How all durable state is stored: a JSON header, gzipped if long, and a binary payload, cut into records that a broker accepts.
 *
 *   record: format:u8 part:u32 parts:u32 bytes      blob: headerLength:u32 header payload
 */
import { gunzipSync, gzipSync } from 'node:zlib';
import type { LogRecord } from '../../codecs/record-batch.ts';
import { SentinelError } from '../../core/errors.ts';

export const STATE_FORMAT = 1;
const PREFIX_BYTES = 9;
const PART_BYTES = 480 * 1024;
/** Setting up gzip costs more than it saves on a header shorter than this. */
const PLAIN_HEADER_LENGTH = 4096;
const GZIP_MAGIC = 0x1f;

/** `header` is JSON text. Returns the values of the blob's records. */
export function packBlob(header: string, payload: readonly ArrayBufferView[] = []): Buffer[] {
  const packed = header.length < PLAIN_HEADER_LENGTH ? Buffer.from(header) : gzipSync(header, { level: 1 });
  const length = Buffer.allocUnsafe(4);
  length.writeUInt32BE(packed.length);
  const views = payload.map((view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  const pieces = [length, packed, ...views];
  const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const parts = Math.ceil(size / PART_BYTES);
  let next = 0;
  return Array.from({ length: parts }, (_, part) => {
    const record = Buffer.allocUnsafe(PREFIX_BYTES + Math.min(PART_BYTES, size - part * PART_BYTES));
    record[0] = STATE_FORMAT;
    record.writeUInt32BE(part, 1);
    record.writeUInt32BE(parts, 5);
    for (let at = PREFIX_BYTES; at < record.length; ) {
      const taken = pieces[next].subarray(0, record.length - at);
      record.set(taken, at);
      at += taken.length;
      if (taken.length === pieces[next].length) next++;
      else pieces[next] = pieces[next].subarray(taken.length);
    }
    return record;
  });
}

/** Decoded only on demand, since a reader of a compacted topic passes over most of them. */
export class Blob {
  private whole: Buffer | undefined;

  constructor(
    private readonly place: string,
    private readonly parts: readonly Buffer[],
    /** The offset after its last record. */
    readonly next: number,
  ) {}

  header<Header>(): Header {
    try {
      const packed = this.bytes.subarray(4, this.payloadAt);
      return JSON.parse((packed[0] === GZIP_MAGIC ? gunzipSync(packed) : packed).toString());
    } catch (cause) {
      throw foreignRecord(this.place, cause);
    }
  }

  /** A copy, so that typed arrays can be laid over it. */
  payload(): ArrayBuffer {
    return new Uint8Array(this.bytes.subarray(this.payloadAt)).buffer;
  }

  private get bytes(): Buffer {
    this.whole ??= this.parts.length === 1 ? this.parts[0] : Buffer.concat(this.parts);
    return this.whole;
  }

  private get payloadAt(): number {
    return 4 + this.bytes.readUInt32BE(0);
  }
}

/** Joins records into blobs. Parts that compaction has parted from their first one are dropped. */
export class BlobAssembler {
  private parts: Buffer[] = [];

  constructor(private readonly topic: string) {}

  add({ value, offset }: LogRecord): Blob | undefined {
    if (!value) return undefined;
    const place = `Topic ${this.topic}, offset ${offset}`;
    if (value.length <= PREFIX_BYTES || value[0] !== STATE_FORMAT) throw foreignRecord(place);
    const part = value.readUInt32BE(1);
    if (part !== this.parts.length) this.parts = [];
    if (part === this.parts.length) this.parts.push(value.subarray(PREFIX_BYTES));
    if (this.parts.length < value.readUInt32BE(5)) return undefined;
    const blob = new Blob(place, this.parts, offset + 1);
    this.parts = [];
    return blob;
  }
}

export function foreignRecord(place: string, cause?: unknown): SentinelError {
  return new SentinelError(
    'corrupt',
    `${place}: this is not state in format ${STATE_FORMAT}. If a newer release wrote it, upgrade. ` +
      'If another program did, give the contract a new name to start afresh.',
    { cause },
  );
}
