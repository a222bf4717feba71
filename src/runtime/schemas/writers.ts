/** Finds the schema that wrote each record of one topic, from the record's own bytes alone. */
import type { Column } from '../../codecs/avro/block-writer.ts';
import { canonicalForm, crc64 } from '../../codecs/avro/canonical.ts';
import { compileReader, type RowReader } from '../../codecs/avro/compile.ts';
import type { AvroType } from '../../codecs/avro/model.ts';
import { int32At } from '../../codecs/avro/wire.ts';
import type { RecordCursor } from '../../codecs/record-batch.ts';
import {
  CONFLUENT_BYTES,
  confluentId,
  type Framing,
  hasConfluentPrefix,
  hasSingleObjectPrefix,
  SINGLE_OBJECT_BYTES,
} from './framing.ts';
import { JSON_SCHEMA, type Registry } from './registry.ts';
import type { SchemaTopic } from './schema-topic.ts';

export interface Writer {
  /**
   * - `json`: the record names a registered JSON schema, and JSON text follows the prefix.
   * - `unnamed`: the record names no schema, and none is declared.
   * - `unreadable`: it names one that cannot be found or used.
   */
  readonly format: 'avro' | 'json' | 'unnamed' | 'unreadable';
  /** Such as "schema 12". */
  readonly version: string;
  /** Defined for `avro` alone. For the others, `read` only says why the record is no Avro. */
  readonly schema: AvroType | undefined;
  readonly prefixBytes: number;
  readonly read: RowReader;
}

/**
 * What one scan has found to be missing. A schema is published before its rows, so a miss holds for all the
 * records in hand. It does not hold for later ones: a garbage id may become a real one.
 */
export class Misses {
  schemaTopicRead = false;
  readonly ids = new Set<number>();
  /** Once listed, every other id is a miss. */
  registeredIds: ReadonlySet<number> | undefined;
}

export interface WriterSources {
  readonly topic: string;
  readonly framing: Framing;
  readonly declared: AvroType | undefined;
  readonly registry: Registry | undefined;
  readonly schemaTopic: SchemaTopic;
}

const MISSES_BEFORE_LISTING = 32;
const CACHED_READERS = 1000;
const SET_SCHEMA = 'set `schema` to an .avsc file';
const CONFLUENT_HINT = '; if these rows have a Confluent prefix, set `framing: confluent` or `registry`';

const NO_SCHEMA = unnamed(`no schema is known for this record: ${SET_SCHEMA}, or set \`registry\``);
const NO_SCHEMA_FILE = unnamed(`the record names no schema: ${SET_SCHEMA}`);
const NOT_CONFLUENT = unreadable('the record has no Confluent prefix: check `framing`');
const NOT_SINGLE_OBJECT = unreadable('the record has no single-object header: check `framing`');

function unreadable(reason: string): Writer {
  return {
    format: 'unreadable',
    version: 'no schema',
    schema: undefined,
    prefixBytes: 0,
    read: () => reason,
  };
}

function unnamed(reason: string): Writer {
  return { ...unreadable(reason), format: 'unnamed' };
}

export class Writers {
  private readonly byId = new Map<number, Writer>();
  /** By the fingerprint's first word, then its second. */
  private readonly byFingerprint = new Map<number, Map<number, Writer>>();
  private readonly declaredFingerprint: string | undefined;
  /** For records whose prefix, if any, leads to no schema. */
  private readonly fromFile: Writer;
  /** Nearly every record has the same prefix as the one before it. */
  private lastId = -1;
  private lastWriter = NO_SCHEMA;
  private lastFingerprint: { first: number; second: number; writer: Writer } | undefined;

  constructor(
    private readonly sources: WriterSources,
    private readonly columns: readonly Column[],
    /** The part of each record to read, which must not be null. */
    private readonly part: 'value' | 'key' = 'value',
  ) {
    const { declared, framing, registry } = sources;
    this.declaredFingerprint = declared && crc64(canonicalForm(declared));
    if (!declared) this.fromFile = registry || framing === 'none' ? NO_SCHEMA_FILE : NO_SCHEMA;
    else
      this.fromFile = this.compile(
        declared,
        framing === 'confluent' ? CONFLUENT_BYTES : 0,
        'the schema file',
      );
  }

  /** Undefined when `lookUp` has to be awaited first. */
  find(cursor: RecordCursor, misses: Misses): Writer | undefined {
    const { bytes } = cursor;
    const from = this.startOf(cursor);
    const to = this.endOf(cursor);
    const { framing, registry } = this.sources;
    if (framing === 'none') return this.fromFile;
    if (framing !== 'confluent' && hasSingleObjectPrefix(bytes, from, to)) {
      return this.findByFingerprint(bytes, from + 2, misses);
    }
    if (framing === 'single-object') return NOT_SINGLE_OBJECT;
    if (!hasConfluentPrefix(bytes, from, to)) return framing === 'confluent' ? NOT_CONFLUENT : this.fromFile;
    return registry ? this.findById(confluentId(bytes, from), misses) : this.fromFile;
  }

  async lookUp(cursor: RecordCursor, misses: Misses): Promise<void> {
    const [bytes, from, to] = [cursor.bytes, this.startOf(cursor), this.endOf(cursor)];
    const { registry, schemaTopic } = this.sources;
    if (!registry || !hasConfluentPrefix(bytes, from, to)) {
      await schemaTopic.refresh();
      misses.schemaTopicRead = true;
      return;
    }
    const id = confluentId(bytes, from);
    const schema = await registry.byId(id);
    if (schema === undefined) {
      if (misses.ids.add(id).size === MISSES_BEFORE_LISTING) misses.registeredIds = await registry.allIds();
      return;
    }
    if (this.byId.size >= CACHED_READERS) this.byId.clear();
    const version = `schema ${id}`;
    if (typeof schema === 'string') this.byId.set(id, unreadable(schema));
    else if (schema !== JSON_SCHEMA) this.byId.set(id, this.compile(schema, CONFLUENT_BYTES, version));
    else {
      const notAvro = unreadable(`${version} is JSON, not Avro`);
      this.byId.set(id, { ...notAvro, format: 'json', version, prefixBytes: CONFLUENT_BYTES });
    }
  }

  /** Adds advice to the reason where a setting is the likely cause. */
  explain(reason: string, writer: Writer, bytes: Buffer, from: number, to: number): string {
    if (this.sources.framing !== 'auto' || !writer.schema || writer.prefixBytes > 0) return reason;
    if (hasConfluentPrefix(bytes, from, to)) return reason + CONFLUENT_HINT;
    if (!hasSingleObjectPrefix(bytes, from, to)) return reason;
    return `${reason}; it may be single-object encoded with a schema other than \`schema\``;
  }

  private startOf(cursor: RecordCursor): number {
    return this.part === 'key' ? cursor.keyStart : cursor.valueStart;
  }

  private endOf(cursor: RecordCursor): number {
    return this.startOf(cursor) + (this.part === 'key' ? cursor.keyLength : cursor.valueLength);
  }

  private findById(id: number, misses: Misses): Writer | undefined {
    if (id < 0) return NOT_CONFLUENT;
    if (id === this.lastId) return this.lastWriter;
    const writer = this.byId.get(id);
    if (writer) {
      this.lastId = id;
      this.lastWriter = writer;
      return writer;
    }
    if (!misses.ids.has(id) && misses.registeredIds?.has(id) !== false) return undefined;
    return unreadable(`the registry has no schema ${id}; if these rows are unframed, set \`framing: none\``);
  }

  private findByFingerprint(bytes: Buffer, at: number, misses: Misses): Writer | undefined {
    const first = int32At(bytes, at);
    const second = int32At(bytes, at + 4);
    const last = this.lastFingerprint;
    if (last && last.first === first && last.second === second) return last.writer;
    const writer = this.byFingerprint.get(first)?.get(second);
    if (!writer) return misses.schemaTopicRead ? this.firstMeeting(bytes, at) : undefined;
    this.lastFingerprint = { first, second, writer };
    return writer;
  }

  private firstMeeting(bytes: Buffer, at: number): Writer {
    const { topic, framing, declared, schemaTopic } = this.sources;
    const fingerprint = bytes.toString('hex', at, at + 8);
    // The stored schema comes first: it has the writer's own logical types.
    const schema =
      schemaTopic.find(topic, fingerprint) ??
      (fingerprint === this.declaredFingerprint ? declared : undefined);
    if (!schema) {
      if (declared && framing === 'auto') return this.fromFile;
      return unreadable(
        `${schemaTopic.name} has no schema with fingerprint ${fingerprint}: ${SET_SCHEMA} that has it`,
      );
    }
    const writer = this.compile(schema, SINGLE_OBJECT_BYTES, `schema ${fingerprint}`);
    const first = int32At(bytes, at);
    if (this.byFingerprint.size >= CACHED_READERS) this.byFingerprint.clear();
    const known = this.byFingerprint.get(first) ?? new Map<number, Writer>();
    this.byFingerprint.set(first, known.set(int32At(bytes, at + 4), writer));
    return writer;
  }

  private compile(schema: AvroType, prefixBytes: number, version: string): Writer {
    return {
      format: 'avro',
      version,
      schema,
      prefixBytes,
      read: compileReader(schema, this.columns, this.sources.declared),
    };
  }
}
