/** How a record names its schema. */
export type Framing = 'auto' | 'none' | 'single-object' | 'confluent' | 'apicurio';

/** A topic, and how its schemas are found. */
export interface SchemaSource {
  readonly topic: string;
  /** An .avsc file, or a folder of them. */
  readonly schemaFile?: string;
  /** The same for earlier versions. */
  readonly olderSchemaFiles?: readonly string[];
  readonly framing?: Framing;
}

/** A zero byte, then the registry's id for the schema, big-endian. */
export const CONFLUENT_BYTES = 5;
/** A zero byte, then an id of eight bytes, as Apicurio 2 writes it. */
export const APICURIO_BYTES = 9;
/** `C3 01`, then the schema's CRC-64-AVRO fingerprint. */
export const SINGLE_OBJECT_BYTES = 10;

export function hasConfluentPrefix(bytes: Buffer, from: number, to: number): boolean {
  return to - from >= CONFLUENT_BYTES && bytes[from] === 0;
}

export function confluentId(bytes: Buffer, from: number): number {
  return (bytes[from + 1] << 24) | (bytes[from + 2] << 16) | (bytes[from + 3] << 8) | bytes[from + 4];
}

export function confluentPrefix(id: number): Buffer {
  const prefix = Buffer.alloc(CONFLUENT_BYTES);
  prefix.writeInt32BE(id, 1);
  return prefix;
}

export function hasSingleObjectPrefix(bytes: Buffer, from: number, to: number): boolean {
  return to - from >= SINGLE_OBJECT_BYTES && bytes[from] === 0xc3 && bytes[from + 1] === 0x01;
}

export function singleObjectPrefix(fingerprint: string): Buffer {
  return Buffer.from(`c301${fingerprint}`, 'hex');
}

/** What a registry knows a schema by: Confluent's id or GUID, or Apicurio's global or content id. */
export interface SchemaName {
  readonly kind: 'id' | 'guid' | 'global' | 'content';
  readonly id: string;
}

const KIND_WORDS = { id: '', guid: '', global: 'with global id ', content: 'with content id ' };

export function labelOf({ kind, id }: SchemaName): string {
  return `schema ${KIND_WORDS[kind]}${id}`;
}

/** A record header that names the schema of a payload with no prefix. */
export interface SchemaHeader {
  readonly name: Buffer;
  /** Undefined when the value is malformed. */
  read(value: Buffer): SchemaName | undefined;
}

export function confluentHeader(part: 'key' | 'value'): SchemaHeader {
  return {
    name: Buffer.from(`__${part}_schema_id`),
    read(value) {
      if (value.length === 17 && value[0] === 1) {
        return {
          kind: 'guid',
          id: value.toString('hex', 1).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
        };
      }
      const id = hasConfluentPrefix(value, 0, value.length) ? confluentId(value, 0) : -1;
      return id < 0 ? undefined : { kind: 'id', id: String(id) };
    },
  };
}

export function apicurioHeaders(part: 'key' | 'value'): SchemaHeader[] {
  return (['content', 'global'] as const).map((kind) => ({
    name: Buffer.from(`apicurio.${part}.${kind}Id`),
    read: (value) =>
      value.length === 8 && value[0] < 0x80 ? { kind, id: String(value.readBigInt64BE()) } : undefined,
  }));
}
