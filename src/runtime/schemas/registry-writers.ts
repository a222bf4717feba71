/** The writers of records that name a schema in a registry, by a header or a prefix. */
import type { AvroType } from '../../codecs/avro/model.ts';
import { type RecordCursor, readInt64 } from '../../codecs/record-batch.ts';
import {
  APICURIO_BYTES,
  apicurioHeaders,
  CONFLUENT_BYTES,
  confluentHeader,
  confluentId,
  type Framing,
  labelOf,
  type SchemaHeader,
  type SchemaName,
} from './framing.ts';
import type { Registry } from './registry.ts';
import { CACHED_READERS, type Misses, unreadable, type Writer, withoutLength } from './writer.ts';

const MISSES_BEFORE_LISTING = 32;
const UNFRAMED_HINT = '; if these rows are unframed, set `framing: none`';
const BAD_ID = unreadable(`the record's prefix holds no schema id${UNFRAMED_HINT}`);

/** A schema that has to be looked up, and how many bytes of the payload named it. */
export interface Wanted {
  readonly format: 'wanted';
  readonly name: SchemaName;
  readonly prefixBytes: number;
}

export class RegistryWriters {
  private readonly headers: readonly SchemaHeader[];
  private readonly mayBeWide: boolean;
  private readonly known = new Map<string, Writer>();
  /** Spare each record the making of a name. A prefix of nine bytes has the negative of its id. */
  private readonly byPrefix = new Map<number, Writer>();
  private readonly byHeader = new Map<number, { header: SchemaHeader; value: Buffer; writer: Writer }>();
  /** Nearly every record has the same prefix as the one before it. */
  private lastId = -1;
  private lastWriter = BAD_ID;

  constructor(
    private readonly registry: Registry,
    private readonly framing: Framing,
    part: 'key' | 'value',
    private readonly compile: (schema: AvroType, prefixBytes: number, version: string) => Promise<Writer>,
  ) {
    this.headers = [confluentHeader(part), ...(registry.isApicurio ? apicurioHeaders(part) : [])];
    this.mayBeWide = registry.isApicurio && framing === 'auto';
  }

  /** Undefined when no header names a schema. */
  byHeaders(cursor: RecordCursor, misses: Misses): Writer | Wanted | undefined {
    for (const header of this.headers) {
      if (cursor.findHeader(header.name) && cursor.headerLength >= 0)
        return this.fromHeader(header, cursor, misses);
    }
    return undefined;
  }

  byPrefixAt(bytes: Buffer, from: number, to: number, misses: Misses): Writer | Wanted {
    const id = confluentId(bytes, from);
    if (id < 0) return BAD_ID;
    if (id === this.lastId) return this.lastWriter;
    // Apicurio's ids start at 1, so four zero bytes begin one of eight.
    if (this.framing === 'apicurio' || (id === 0 && this.mayBeWide)) {
      const wideId = to - from >= APICURIO_BYTES ? readInt64(bytes, from + 1) : 0;
      if (wideId === 0 || !Number.isSafeInteger(wideId)) return BAD_ID;
      return this.byPrefix.get(-wideId) ?? this.fromPrefix(-wideId, 'global', APICURIO_BYTES, misses);
    }
    const writer = this.byPrefix.get(id);
    if (!writer) return this.fromPrefix(id, 'id', CONFLUENT_BYTES, misses);
    this.lastId = id;
    this.lastWriter = writer;
    return writer;
  }

  async lookUp({ name, prefixBytes }: Wanted, misses: Misses): Promise<void> {
    const version = labelOf(name);
    const found = await this.registry.find(name);
    if (!found) {
      const many = misses.schemas.add(version).size === MISSES_BEFORE_LISTING;
      if (many) misses.registeredIds = await this.registry.allIds();
      return;
    }
    let writer: Writer;
    if (found.format === 'unreadable') writer = unreadable(`${version} ${found.problem}`);
    else if (found.format === 'json') {
      writer = { ...unreadable(`${version} is JSON, not Avro`), format: 'json', version, prefixBytes };
    } else {
      writer = await this.compile(found.schema, prefixBytes, version);
      const isBare = found.schema.kind === 'bytes' && (name.kind === 'id' || name.kind === 'guid');
      if (isBare) writer = { ...writer, read: withoutLength(writer.read) };
    }
    if (this.known.size >= CACHED_READERS) {
      for (const cache of [this.known, this.byPrefix, this.byHeader]) cache.clear();
    }
    this.known.set(`${prefixBytes} ${version}`, writer);
  }

  private fromPrefix(
    key: number,
    usual: SchemaName['kind'],
    prefixBytes: number,
    misses: Misses,
  ): Writer | Wanted {
    const name = { kind: this.registry.apicurioIds ?? usual, id: String(Math.abs(key)) };
    return this.resolve(name, prefixBytes, misses, (writer) => this.byPrefix.set(key, writer));
  }

  private fromHeader(header: SchemaHeader, cursor: RecordCursor, misses: Misses): Writer | Wanted {
    const { bytes, headerStart: start, headerLength: length } = cursor;
    let hash = header.name.length;
    for (let at = start; at < start + length; at++) hash = (hash * 31 + bytes[at]) & 0xffffff;
    const seen = this.byHeader.get(hash);
    if (seen?.header === header && holds(bytes, start, length, seen.value)) return seen.writer;
    const value = Buffer.from(bytes.subarray(start, start + length));
    const name = header.read(value);
    if (!name) return unreadable(`the header ${header.name} holds no schema id`);
    return this.resolve(name, 0, misses, (writer) => {
      if (this.byHeader.size < CACHED_READERS) this.byHeader.set(hash, { header, value, writer });
    });
  }

  private resolve(
    name: SchemaName,
    prefixBytes: number,
    misses: Misses,
    keep: (writer: Writer) => void,
  ): Writer | Wanted {
    const version = labelOf(name);
    const writer = this.known.get(`${prefixBytes} ${version}`);
    if (writer) {
      keep(writer);
      return writer;
    }
    const unlisted = name.kind === 'id' && misses.registeredIds?.has(name.id) === false;
    if (!unlisted && !misses.schemas.has(version)) return { format: 'wanted', name, prefixBytes };
    return unreadable(`the registry has no ${version}${prefixBytes > 0 ? UNFRAMED_HINT : ''}`);
  }
}

/** For a few bytes, a loop is several times quicker than `Buffer.compare`. */
function holds(bytes: Buffer, start: number, length: number, value: Buffer): boolean {
  let same = length === value.length;
  for (let at = 0; same && at < length; at++) same = bytes[start + at] === value[at];
  return same;
}
