/** How the records of one schema are read. */
import type { RowReader } from '../../codecs/avro/compile.ts';
import { sized } from '../../codecs/avro/defaults.ts';
import type { AvroType } from '../../codecs/avro/model.ts';

export const CACHED_READERS = 1000;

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
  /** Where defaults and aliases come from: the schema file, or `schema` with what later versions added. */
  readonly declared?: AvroType;
  readonly prefixBytes: number;
  readonly read: RowReader;
}

export function unreadable(reason: string): Writer {
  return {
    format: 'unreadable',
    version: 'no schema',
    schema: undefined,
    prefixBytes: 0,
    read: () => reason,
  };
}

export function unnamed(reason: string): Writer {
  return { ...unreadable(reason), format: 'unnamed' };
}

/** Confluent's serializers write a top-level `bytes` value without its length. */
export function withoutLength(read: RowReader): RowReader {
  return (bytes, from, to, row) => {
    const body = sized(bytes.subarray(from, to));
    return read(body, 0, body.length, row);
  };
}

/**
 * What one scan has found to be missing. A schema is published before its rows, so a miss holds for all the
 * records in hand. It does not hold for later ones: a garbage id may become a real one.
 */
export class Misses {
  schemaTopicRead = false;
  /** By label. */
  readonly schemas = new Set<string>();
  /** Once listed, every other id is a miss. */
  registeredIds: ReadonlySet<string> | undefined;
}
