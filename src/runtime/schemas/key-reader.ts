import { isUtf8 } from 'node:buffer';
import { type Column, clearRow } from '../../codecs/avro/block-writer.ts';
import { type Store, storeFor } from '../../codecs/avro/readings.ts';
import { HIGH, LOW, last } from '../../codecs/avro/wire.ts';
import { JsonPayload } from '../../codecs/json/payload.ts';
import { isSpace, QUOTE } from '../../codecs/json/syntax.ts';
import type { RecordCursor } from '../../codecs/record-batch.ts';
import type { PayloadSettings } from './payload-settings.ts';
import { objectStart } from './value-reader.ts';
import { type Misses, type Writer, type WriterSources, Writers } from './writers.ts';

const INT_BYTES = 4;
const LONG_BYTES = 8;
/** Registries count from 1, so these are a long below 2^24 and no Confluent prefix. */
const LEADING_ZEROS = 5;

/**
 * Reads record keys into columns. A key that cannot be read leaves them null and is no fault of the record:
 * a record's state must be the same for plans that read its key and plans that do not.
 */
export class KeyReader {
  readonly writers: Writers;
  private readonly json: JsonPayload;
  private readonly text: Store[];
  private readonly integer: Store[];
  private readonly binary: Store[];
  private readonly format: NonNullable<PayloadSettings['keyFormat']>;

  /** `sources.declared` is the key's schema, and a column whose path is '' takes the whole key. */
  constructor(
    sources: WriterSources,
    private readonly columns: readonly Column[],
    format: PayloadSettings['keyFormat'] = 'auto',
  ) {
    this.writers = new Writers(sources, columns, 'key');
    this.json = new JsonPayload(columns, sources.declared);
    this.format = format === 'auto' && sources.declared ? 'avro' : format;
    const whole = columns.filter(({ path }) => path === '');
    this.text = whole.map((column) => storeFor({ kind: 'string' }, column));
    this.integer = whole.map((column) => storeFor({ kind: 'long' }, column));
    this.binary = whole.map((column) => storeFor({ kind: 'bytes' }, column));
  }

  /** False, with nothing stored, when `writers.lookUp` has to be awaited first. */
  read(cursor: RecordCursor, misses: Misses, row: number): boolean {
    const { format } = this;
    const { bytes, keyStart: from, keyLength: length } = cursor;
    if (length < 0) return true;
    const to = from + length;
    if (format === 'avro' || (format === 'auto' && !isSmallLong(bytes, from, to))) {
      const writer = this.writers.find(cursor, misses);
      if (writer === undefined) return false;
      if (this.readNamed(writer, bytes, from, to, row)) return true;
      // Of keys that name a schema, only those of a long's size may be something else.
      if (writer.format !== 'unnamed' && writer.prefixBytes > 0 && length !== LONG_BYTES) return true;
    }
    if (format === 'auto') this.guess(bytes, from, to, row);
    else if (format === 'text') storeAll(this.text, bytes, from, to, row);
    else if (format === 'json') this.readJson(bytes, Math.max(from, objectStart(bytes, from, to)), to, row);
    else if (format !== 'avro' && length === (format === 'long' ? LONG_BYTES : INT_BYTES)) {
      this.readInteger(bytes, from, to, row);
    }
    return true;
  }

  private readNamed(writer: Writer, bytes: Buffer, from: number, to: number, row: number): boolean {
    if (writer.format === 'json') return this.readJson(bytes, from + writer.prefixBytes, to, row);
    return (
      writer.schema !== undefined && this.keep(writer.read(bytes, from + writer.prefixBytes, to, row), row)
    );
  }

  private guess(bytes: Buffer, from: number, to: number, row: number): void {
    const jsonStart = to > from && bytes[from] === QUOTE ? from : objectStart(bytes, from, to);
    const isInteger = to - from === LONG_BYTES || to - from === INT_BYTES;
    // A long whose last bytes happen to be {} is no JSON behind a prefix.
    if (jsonStart >= 0 && !(isInteger && jsonStart > from) && this.readJson(bytes, jsonStart, to, row))
      return;
    if (isText(bytes, from, to)) storeAll(this.text, bytes, from, to, row);
    else if (isInteger) this.readInteger(bytes, from, to, row);
    else storeAll(this.binary, bytes, from, to, row);
  }

  private readJson(bytes: Buffer, from: number, to: number, row: number): boolean {
    return this.keep(this.json.read(bytes, from, to, row), row);
  }

  private keep(fault: string | undefined, row: number): boolean {
    if (fault !== undefined) clearRow(this.columns, row);
    return fault === undefined;
  }

  /** Big-endian, as Java's serializers write it. */
  private readInteger(bytes: Buffer, from: number, to: number, row: number): void {
    last[LOW] = bytes.readInt32BE(to - INT_BYTES);
    last[HIGH] = to - from === LONG_BYTES ? bytes.readInt32BE(from) : last[LOW] >> 31;
    storeAll(this.integer, bytes, from, to, row);
  }
}

function storeAll(stores: readonly Store[], bytes: Buffer, from: number, to: number, row: number): void {
  for (const store of stores) store(bytes, from, to, row);
}

function isSmallLong(bytes: Buffer, from: number, to: number): boolean {
  return to - from === LONG_BYTES && bytes.readUIntBE(from, LEADING_ZEROS) === 0;
}

/** UTF-8 without control characters. */
function isText(bytes: Buffer, from: number, to: number): boolean {
  let all = 0;
  for (let at = from; at < to; at++) {
    if (bytes[at] < 0x20 && (!isSpace(bytes[at]) || at === from)) return false;
    all |= bytes[at];
  }
  return all < 0x80 || isUtf8(bytes.subarray(from, to));
}
