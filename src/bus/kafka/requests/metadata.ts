import { Encoder } from '../kafkajs.ts';
import { NO_TAGS, type Reader, type Request } from './wire.ts';

interface Leader {
  /** Undefined while the partition has none. */
  readonly address: string | undefined;
  readonly epoch: number;
}

export interface TopicMetadata {
  readonly name: string;
  readonly errorCode: number;
  readonly id: string;
  /** Bits by ACL operation code. Negative unless asked for. */
  readonly operations: number;
  /** By partition number. */
  readonly leaders: readonly Leader[];
}

export interface Metadata {
  readonly brokers: readonly string[];
  readonly controller: string | undefined;
  readonly topics: readonly TopicMetadata[];
}

export function addressOf(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Version 10 is the first with topic ids. It never creates a topic. Null asks for all of them. */
export function metadataRequest(topics: readonly string[] | null, withOperations = false): Request<Metadata> {
  const body = new Encoder().writeUVarInt(NO_TAGS).writeUVarInt(topics ? topics.length + 1 : 0);
  for (const name of topics ?? []) {
    body.writeInt64(0).writeInt64(0); // no topic id
    body.writeUVarIntString(name).writeUVarInt(NO_TAGS);
  }
  body.writeBoolean(false); // allowAutoTopicCreation
  body.writeBoolean(false); // includeClusterAuthorizedOperations
  body.writeBoolean(withOperations).writeUVarInt(NO_TAGS);
  return { apiName: 'Metadata', apiKey: 3, apiVersion: 10, body, decode };
}

function decode(reader: Reader): Metadata {
  reader.beginFlexible();
  reader.int32(); // throttleTimeMs
  const brokers = new Map<number, string>();
  reader.array(() => {
    brokers.set(reader.int32(), addressOf(reader.string(), reader.int32()));
    reader.string(); // rack
    reader.skipTags();
  });
  reader.string(); // clusterId
  const controller = brokers.get(reader.int32());
  const topics = reader.array(() => decodeTopic(reader, brokers));
  return { brokers: [...brokers.values()], controller, topics };
}

function decodeTopic(reader: Reader, brokers: ReadonlyMap<number, string>): TopicMetadata {
  const errorCode = reader.int16();
  const name = reader.string();
  const id = reader.bytes(16).toString('base64url');
  reader.skip(1); // isInternal
  const leaders: Leader[] = [];
  reader.array(() => {
    reader.int16(); // errorCode, which a missing leader already tells
    leaders[reader.int32()] = { address: brokers.get(reader.int32()), epoch: reader.int32() };
    for (const _ of ['replicas', 'inSync', 'offline']) reader.array(() => reader.int32());
    reader.skipTags();
  });
  const operations = reader.int32();
  reader.skipTags();
  return { name, errorCode, id, operations, leaders };
}
