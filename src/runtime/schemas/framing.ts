/** What stands before the Avro body in a record's value. */
export type Framing = 'auto' | 'none' | 'single-object' | 'confluent';

/** A topic, and how its schemas are found. */
export interface SchemaSource {
  readonly topic: string;
  readonly schemaFile?: string;
  readonly framing?: Framing;
}

/** A zero byte, then the registry's id for the schema, big-endian. */
export const CONFLUENT_BYTES = 5;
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
