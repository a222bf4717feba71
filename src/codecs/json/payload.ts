import type { RowShape } from '../../core/rows.ts';
import { type Column, clearRow } from '../avro/block-writer.ts';
import type { AvroType } from '../avro/model.ts';
import { connectType, wrapperAt } from './connect.ts';
import { JsonReader } from './reader.ts';
import {
  CLOSE_OBJECT,
  LIMITS,
  NULL_TOKEN,
  OBJECT,
  PROBLEM,
  PROBLEM_TEXT,
  skipLead,
  TOKENS,
} from './syntax.ts';

/** The schemas of wrappers are remembered up to this many, and this much text. */
const KEPT_SCHEMAS = 64;
const KEPT_SCHEMA_CHARS = 16 * 1024 * 1024;

/** Reads a record's JSON key or value, inside Kafka Connect's wrapper if it has one. */
export class JsonPayload {
  private readonly bare: JsonReader;
  private readonly bySchema = new Map<string, JsonReader | undefined>();
  private schemaChars = 0;
  /** Most wrappers are the same as the last, up to where the payload starts. */
  private lastWrapper: { head: Buffer; reader: JsonReader } | undefined;
  private reader: JsonReader;
  private token = NULL_TOKEN;

  constructor(
    private readonly columns: readonly Column[],
    declared: AvroType | undefined,
    private readonly shapePrefix = '',
  ) {
    this.bare = new JsonReader(columns, declared, shapePrefix);
    this.reader = this.bare;
  }

  /** Fills one row, and returns why it is undecodable if it is. */
  read(bytes: Buffer, from: number, to: number, row: number): string | undefined {
    if (to - from > LIMITS.bytes) return PROBLEM_TEXT[PROBLEM.size];
    const start = skipLead(bytes, from, to);
    if (this.lastWrapper && bytes[to - 1] === CLOSE_OBJECT) {
      const { head, reader } = this.lastWrapper;
      const payloadAt = start + head.length;
      if (payloadAt < to && head.compare(bytes, start, payloadAt) === 0) {
        if (this.readWith(reader, bytes, payloadAt, to - 1, row) === undefined) return undefined;
        clearRow(this.columns, row);
      }
    }
    const wrapper = wrapperAt(bytes, start, to);
    const reader = wrapper && this.readerFor(bytes.toString('utf8', wrapper.schema.from, wrapper.schema.to));
    if (!reader) return this.readWith(this.bare, bytes, start, to, row);
    const { schema, payload } = wrapper;
    if (schema.from < payload.from)
      this.lastWrapper = { head: Buffer.from(bytes.subarray(start, payload.from)), reader };
    return this.readWith(reader, bytes, payload.from, payload.to, row);
  }

  /** These three describe what was last read, if it was sound. */
  isObject(): boolean {
    return this.token === OBJECT;
  }

  /** How some versions of Connect write a tombstone. */
  isWrappedNull(): boolean {
    return this.token === NULL_TOKEN && this.reader !== this.bare;
  }

  shape(): RowShape | undefined {
    return this.reader.shape();
  }

  private readWith(
    reader: JsonReader,
    bytes: Buffer,
    from: number,
    to: number,
    row: number,
  ): string | undefined {
    this.reader = reader;
    this.token = TOKENS[bytes[from]];
    return reader.read(bytes, from, to, row);
  }

  private readerFor(schema: string): JsonReader | undefined {
    if (this.bySchema.has(schema)) return this.bySchema.get(schema);
    this.schemaChars += schema.length;
    if (this.bySchema.size >= KEPT_SCHEMAS || this.schemaChars > KEPT_SCHEMA_CHARS) {
      this.bySchema.clear();
      this.schemaChars = schema.length;
    }
    const type = connectType(schema);
    const reader = type && new JsonReader(this.columns, type, this.shapePrefix);
    this.bySchema.set(schema, reader);
    return reader;
  }
}
