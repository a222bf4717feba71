/** An event as a record's value: JSON, or Avro with the schemas in schemas/events. */
import { createRequire } from 'node:module';
import type avsc from 'avsc';
import { createAvroType } from '../codecs/avro/avsc-type.ts';
import { canonicalForm, crc64 } from '../codecs/avro/canonical.ts';
import { parseSchema } from '../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../codecs/avro/schema-file.ts';
import type { LogRecord } from '../codecs/record-batch.ts';
import type { Contract } from '../core/contract/contract.ts';
import { SentinelError } from '../core/errors.ts';
import type { SentinelEvent } from '../core/events.ts';
import { CONFLUENT_BYTES, hasConfluentPrefix, singleObjectPrefix } from './schemas/framing.ts';
import type { SchemaCatalog } from './schemas/index.ts';

/** Each kind of event, and the key under `topics` that names its topic. */
export const EVENT_TOPICS = {
  verdict: 'verdicts',
  alert: 'alert',
  quarantine: 'quarantine',
  notice: 'notices',
} as const;

type Kind = SentinelEvent['type'];
const KINDS = Object.keys(EVENT_TOPICS) as Kind[];
const AVRO = 'application/avro';

export interface EventFormat {
  readonly contentType: string;
  encode(event: SentinelEvent): Buffer;
}

export function cloudEventType(kind: Kind): string {
  return `stream-sentinel.${kind}`;
}

/** For Avro it first publishes the schemas, so that no event is written before its schema can be found. */
export async function openEventFormat(contract: Contract, catalog: SchemaCatalog): Promise<EventFormat> {
  if (contract.events === 'json') {
    return { contentType: 'application/json', encode: (event) => Buffer.from(JSON.stringify(event)) };
  }
  const prefixes = {} as Record<Kind, Buffer>;
  for (const kind of KINDS) {
    const { schema, type } = avroOf(kind);
    // The record's name is the subject, because a contract may send several kinds to one topic.
    prefixes[kind] = await catalog.publish({ topic: contract.topics[EVENT_TOPICS[kind]] }, schema, type.name);
  }
  return {
    contentType: AVRO,
    encode: (event) => Buffer.concat([prefixes[event.type], avroOf(event.type).type.toBuffer(event)]),
  };
}

/** Goes by the record's headers, since a topic holds both formats once `events` has been changed. */
export function decodeEvent({ offset, headers, value }: LogRecord): SentinelEvent {
  const header = (wanted: string): string => String(headers.find(([name]) => name === wanted)?.[1]);
  try {
    const kind = KINDS.find((each) => cloudEventType(each) === header('ce_type'));
    if (!kind || !value) throw new Error('it lacks a value or a known ce_type');
    return header('content-type') === AVRO ? decodeAvro(kind, value) : JSON.parse(value.toString());
  } catch (cause) {
    const problem = `Cannot read event ${header('ce_id')} at offset ${offset}: ${(cause as Error).message}.`;
    throw new SentinelError('corrupt', `${problem} Upgrade if a newer release wrote it.`, { cause });
  }
}

function decodeAvro(kind: Kind, value: Buffer): SentinelEvent {
  const { type, prefix } = avroOf(kind);
  const registered = hasConfluentPrefix(value, 0, value.length);
  if (!registered && !prefix.equals(value.subarray(0, prefix.length))) {
    throw new Error('it was written with another schema');
  }
  const decoded = type.fromBuffer(value.subarray(registered ? CONFLUENT_BYTES : prefix.length));
  return plain(decoded) as SentinelEvent;
}

/** Plain objects without the optional fields that are null, as JSON gives them. */
function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  const { type } = value.constructor as { type?: avsc.types.RecordType };
  const kept = Object.entries(value).filter(
    ([name, part]) => part !== null || type?.field(name).defaultValue() !== null,
  );
  return Object.fromEntries(kept.map(([name, part]) => [name, plain(part)]));
}

interface AvroEvent {
  readonly schema: unknown;
  readonly type: avsc.Type;
  /** Of single-object encoding. */
  readonly prefix: Buffer;
}

const loaded = new Map<Kind, AvroEvent>();

function avroOf(kind: Kind): AvroEvent {
  const known = loaded.get(kind);
  if (known) return known;
  const path = createRequire(import.meta.url).resolve(`stream-sentinel/schemas/events/${kind}.avsc`);
  const schema = loadSchemaFile(path);
  const prefix = singleObjectPrefix(crc64(canonicalForm(parseSchema(schema))));
  const made = { schema, type: createAvroType(schema), prefix };
  loaded.set(kind, made);
  return made;
}
