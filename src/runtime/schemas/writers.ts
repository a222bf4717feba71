/** Finds the schema that wrote each record of one topic, from the record's own bytes and headers alone. */
import type { Column } from '../../codecs/avro/block-writer.ts';
import { canonicalForm, crc64 } from '../../codecs/avro/canonical.ts';
import { compileReader } from '../../codecs/avro/compile.ts';
import type { AvroType } from '../../codecs/avro/model.ts';
import { int32At } from '../../codecs/avro/wire.ts';
import type { RecordCursor } from '../../codecs/record-batch.ts';
import { withLaterFields } from './evolution.ts';
import {
  APICURIO_BYTES,
  CONFLUENT_BYTES,
  type Framing,
  hasConfluentPrefix,
  hasSingleObjectPrefix,
  SINGLE_OBJECT_BYTES,
} from './framing.ts';
import { keyPathOf } from './payload-settings.ts';
import type { Registry } from './registry.ts';
import { RegistryWriters, type Wanted } from './registry-writers.ts';
import type { SchemaTopic } from './schema-topic.ts';
import { CACHED_READERS, Misses, unnamed, unreadable, type Writer } from './writer.ts';

export { Misses, type Writer };

export interface WriterSources {
  readonly topic: string;
  readonly framing: Framing;
  readonly declared: AvroType | undefined;
  /** Earlier versions of `declared`. */
  readonly older?: readonly AvroType[];
  readonly registry: Registry | undefined;
  readonly schemaTopic: SchemaTopic;
}

const SET_SCHEMA = 'set `schema` to an .avsc file';
const CONFLUENT_HINT = '; if these rows have a Confluent prefix, set `framing: confluent` or `registry`';
const ID_BYTES: Partial<Record<Framing, number>> = { confluent: CONFLUENT_BYTES, apicurio: APICURIO_BYTES };

const NO_SCHEMA = unnamed(`no schema is known for this record: ${SET_SCHEMA}, or set \`registry\``);
const NO_SCHEMA_FILE = unnamed(`the record names no schema: ${SET_SCHEMA}`);
const NOT_CONFLUENT = unreadable('the record has no Confluent prefix: check `framing`');
const NOT_APICURIO = unreadable('the record has no Apicurio prefix: check `framing`');
const NOT_SINGLE_OBJECT = unreadable('the record has no single-object header: check `framing`');

export class Writers {
  private readonly registered: RegistryWriters | undefined;
  /** By the fingerprint's first word, then its second. */
  private readonly byFingerprint = new Map<number, Map<number, Writer>>();
  private readonly filesByFingerprint: ReadonlyMap<string, AvroType>;
  /** For records whose prefix, if any, leads to no schema. */
  private readonly fromFile: Writer;
  /** The length of the prefix that `framing` demands, or 0. */
  private readonly idBytes: number;
  private readonly isKey: boolean;
  private prefixed: { walk: Writer['read']; writer: Writer } | undefined;
  private lastFingerprint: { first: number; second: number; writer: Writer } | undefined;

  constructor(
    private readonly sources: WriterSources,
    private readonly columns: readonly Column[],
    /** The part of each record to read, which must not be null. */
    private readonly part: 'value' | 'key' = 'value',
  ) {
    const { declared, older = [], framing, registry } = sources;
    const files = declared ? [...older, declared] : [];
    this.filesByFingerprint = new Map(files.map((schema) => [crc64(canonicalForm(schema)), schema]));
    this.idBytes = ID_BYTES[framing] ?? 0;
    this.isKey = part === 'key';
    if (!declared) this.fromFile = registry || framing === 'none' ? NO_SCHEMA_FILE : NO_SCHEMA;
    else this.fromFile = this.compile(declared, this.idBytes, 'the schema file');
    this.registered =
      registry && framing !== 'single-object'
        ? new RegistryWriters(registry, framing, part, async (schema, prefixBytes, version) =>
            this.compile(schema, prefixBytes, version, declared ?? (await this.evolved(registry, schema))),
          )
        : undefined;
  }

  /** Undefined when `lookUp` has to be awaited first. */
  find(cursor: RecordCursor, misses: Misses): Writer | undefined {
    const found = this.locate(cursor, misses);
    return found?.format === 'wanted' ? undefined : found;
  }

  async lookUp(cursor: RecordCursor, misses: Misses): Promise<void> {
    const found = this.locate(cursor, misses);
    if (found?.format === 'wanted') await this.registered?.lookUp(found, misses);
    if (found) return;
    await this.sources.schemaTopic.refresh();
    misses.schemaTopicRead = true;
  }

  /** Adds advice to the reason where a setting is the likely cause. */
  explain(reason: string, writer: Writer, bytes: Buffer, from: number, to: number): string {
    if (this.sources.framing !== 'auto' || !writer.schema || writer !== this.fromFile) return reason;
    if (hasConfluentPrefix(bytes, from, to)) return reason + CONFLUENT_HINT;
    if (!hasSingleObjectPrefix(bytes, from, to)) return reason;
    return `${reason}; it may be single-object encoded with a schema other than \`schema\``;
  }

  /** Undefined when the schema topic has to be read. */
  private locate(cursor: RecordCursor, misses: Misses): Writer | Wanted | undefined {
    const { framing } = this.sources;
    if (framing === 'none') return this.fromFile;
    const { registered, idBytes } = this;
    const named = registered && cursor.hasHeaders ? registered.byHeaders(cursor, misses) : undefined;
    if (named) return named;
    const { bytes } = cursor;
    const from = this.isKey ? cursor.keyStart : cursor.valueStart;
    const to = from + (this.isKey ? cursor.keyLength : cursor.valueLength);
    if (idBytes === 0 && hasSingleObjectPrefix(bytes, from, to)) {
      return this.findByFingerprint(bytes, from + 2, misses);
    }
    if (framing === 'single-object') return NOT_SINGLE_OBJECT;
    if (hasConfluentPrefix(bytes, from, to) && to - from >= idBytes) {
      return registered ? registered.byPrefixAt(bytes, from, to, misses) : this.unregistered(bytes, from, to);
    }
    if (idBytes === 0) return this.fromFile;
    return framing === 'confluent' ? NOT_CONFLUENT : NOT_APICURIO;
  }

  /** With no registry to ask, a zero byte starts a prefix only if the row fits the schema file no other way. */
  private unregistered(bytes: Buffer, from: number, to: number): Writer {
    const { declared } = this.sources;
    if (!declared || this.idBytes > 0 || bytes[from + 1] !== 0) return this.fromFile;
    this.prefixed ??= {
      walk: compileReader(declared, []),
      writer: this.compile(declared, CONFLUENT_BYTES, this.fromFile.version),
    };
    const { walk, writer } = this.prefixed;
    const fits = (start: number): boolean => walk(bytes, start, to, 0) === undefined;
    return !fits(from) && fits(from + CONFLUENT_BYTES) ? writer : this.fromFile;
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
    const schema = schemaTopic.find(topic, fingerprint) ?? this.filesByFingerprint.get(fingerprint);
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

  private evolved(registry: Registry, schema: AvroType): Promise<AvroType | undefined> {
    const paths = this.columns.flatMap(({ path }) => (path && keyPathOf(path) === undefined ? path : []));
    return withLaterFields(schema, paths, registry.versionsOf(`${this.sources.topic}-${this.part}`));
  }

  private compile(
    schema: AvroType,
    prefixBytes: number,
    version: string,
    declared = this.sources.declared,
  ): Writer {
    const read = compileReader(schema, this.columns, declared);
    return { format: 'avro', version, schema, declared, prefixBytes, read };
  }
}
