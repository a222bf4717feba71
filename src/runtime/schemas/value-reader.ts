import type { Column } from '../../codecs/avro/block-writer.ts';
import { shapeOf } from '../../codecs/avro/shape.ts';
import { JsonPayload } from '../../codecs/json/payload.ts';
import { CLOSE_OBJECT, startsAsObject } from '../../codecs/json/syntax.ts';
import type { RecordCursor } from '../../codecs/record-batch.ts';
import { DECODED, type RowBlock, type RowShape, TOMBSTONE, UNDECODABLE } from '../../core/rows.ts';
import { APICURIO_BYTES, CONFLUENT_BYTES } from './framing.ts';
import type { PayloadSettings } from './payload-settings.ts';
import { type Misses, type Writer, type WriterSources, Writers } from './writers.ts';

/** The state of a record whose schema has to be looked up first. */
export const UNKNOWN_SCHEMA = -1;
/** Both start with a zero, which JSON never does. */
const ID_PREFIX_BYTES = [CONFLUENT_BYTES, APICURIO_BYTES];

/** Where a JSON object starts, past any schema id; -1 if none does. */
export function objectStart(bytes: Buffer, from: number, to: number): number {
  if (bytes[from] !== 0) return startsAsObject(bytes, from, to) ? from : -1;
  for (const size of ID_PREFIX_BYTES) if (startsAsObject(bytes, from + size, to)) return from + size;
  return -1;
}

/** Reads the values of a topic's records, as Avro or as JSON. */
export class ValueReader {
  readonly writers: Writers;
  private readonly json: JsonPayload;
  private readonly shapes = new WeakMap<Writer, RowShape>();
  private lastWriter: Writer | undefined;
  private lastShape: RowShape | undefined;

  constructor(
    sources: WriterSources,
    columns: readonly Column[],
    private readonly format: PayloadSettings['format'],
    /** Shapes list the fields whose paths start with this. */
    private readonly shapePrefix: string,
  ) {
    this.writers = new Writers(sources, columns);
    this.json = new JsonPayload(columns, sources.declared, shapePrefix);
  }

  /** Fills a row's vectors, and its shape or its fault, from a value that is not null. Returns its state. */
  read(cursor: RecordCursor, misses: Misses, block: RowBlock, row: number): number {
    const { bytes, valueStart: start } = cursor;
    const end = start + cursor.valueLength;
    if (this.format === 'json') {
      return this.readJson(bytes, Math.max(start, objectStart(bytes, start, end)), end, block, row);
    }
    const writer = this.writers.find(cursor, misses);
    if (writer === undefined) return UNKNOWN_SCHEMA;
    if (writer.schema === undefined && this.format !== 'avro') {
      const unnamedStart = writer.format === 'unnamed' ? objectStart(bytes, start, end) : -1;
      const jsonStart = writer.format === 'json' ? start + writer.prefixBytes : unnamedStart;
      if (jsonStart >= 0) return this.readJson(bytes, jsonStart, end, block, row);
    }
    const reason = writer.read(bytes, start + writer.prefixBytes, end, row);
    if (reason === undefined) {
      block.shapes[row] = writer === this.lastWriter ? this.lastShape : this.shapeOf(writer);
      return DECODED;
    }
    const isJson = writer.schema && bytes[end - 1] === CLOSE_OBJECT && startsAsObject(bytes, start, end);
    const explained = this.writers.explain(reason, writer, bytes, start, end);
    block.faults.set(row, isJson ? `${explained}; if these rows are JSON, set \`format: json\`` : explained);
    return UNDECODABLE;
  }

  private readJson(bytes: Buffer, from: number, to: number, block: RowBlock, row: number): number {
    const { json } = this;
    const reason = json.read(bytes, from, to, row);
    if (reason === undefined && json.isObject()) {
      block.shapes[row] = json.shape();
      return DECODED;
    }
    if (reason === undefined && json.isWrappedNull()) return TOMBSTONE;
    block.faults.set(row, reason ?? 'the JSON is not an object');
    return UNDECODABLE;
  }

  private shapeOf(writer: Writer): RowShape | undefined {
    if (writer.schema && !this.shapes.has(writer)) {
      this.shapes.set(writer, shapeOf(writer.version, writer.schema, writer.declared, this.shapePrefix));
    }
    this.lastWriter = writer;
    this.lastShape = this.shapes.get(writer);
    return this.lastShape;
  }
}
