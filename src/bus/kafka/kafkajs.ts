/** Every use of kafkajs's internals, with the types that it does not ship. Its version is pinned for this file. */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { ISocketFactory } from 'kafkajs';
import type { Allocate } from '../port.ts';
import type { Tls } from './security.ts';
import { openSocket } from './socket.ts';

const internal = (path: string) => createRequire(import.meta.url)(`kafkajs/src/${path}`);

export interface Encoder {
  writeBoolean(value: boolean): this;
  writeInt8(value: number): this;
  writeInt16(value: number): this;
  writeInt32(value: number): this;
  writeInt64(value: number): this;
  writeUVarInt(value: number): this;
  writeString(value: string | null): this;
  writeUVarIntString(value: string | null): this;
  writeBytes(value: Buffer): this;
  size(): number;
  readonly buffer: Buffer;
}

/** Bytes that belong in a body at `at`, and go to the socket without being copied into it. */
export interface Insert {
  readonly at: number;
  readonly bytes: Buffer;
}

export interface Outgoing {
  readonly apiName: string;
  readonly apiKey: number;
  readonly apiVersion: number;
  readonly body: Encoder;
  readonly inserts?: readonly Insert[];
  /** Memory for the answer. */
  readonly allocate?: Allocate;
}

export const Encoder: new (sizeHint?: number) => Encoder = internal('protocol/encoder');

/** The name and text of each of Kafka's error codes up to 88. */
export const ERROR_CODES: readonly { code: number; type: string; message: string }[] =
  internal('protocol/error').errorCodes;

export const { MemberMetadata, MemberAssignment }: typeof import('kafkajs').AssignerProtocol =
  internal('consumer/assignerProtocol');

export interface ByTopic<Partition> {
  readonly topic: string;
  readonly partitions: readonly Partition[];
}

export interface ProducerIdentity {
  readonly transactionalId: string | null;
  readonly producerId: number;
  readonly producerEpoch: number;
}

interface Seat {
  readonly groupId: string;
  readonly memberId: string;
}

type Offsets = ByTopic<{ partition: number; offset: string }>[];

export interface Joined {
  readonly generationId: number;
  readonly leaderId: string;
  readonly memberId: string;
  readonly members: readonly { memberId: string; memberMetadata: Buffer }[];
}

/** One method for each request. None retries, and each throws the first error code in its answer. */
export interface Broker {
  readonly versions: Record<number, { minVersion: number; maxVersion: number } | undefined>;
  /** Returns the answer undecoded. */
  exchange(request: Outgoing): Promise<Buffer>;
  connect(): Promise<void>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: number;
  }): Promise<{ coordinator: { host: string; port: number } }>;
  listOffsets(request: {
    isolationLevel: number;
    topics: ByTopic<{ partition: number; timestamp: number }>[];
  }): Promise<{ responses: Offsets }>;
  describeConfigs(request: {
    resources: { type: number; name: string; configNames: string[] }[];
  }): Promise<{ resources: { configEntries: { configName: string; configValue: string }[] }[] }>;
  addOffsetsToTxn(request: ProducerIdentity & { groupId: string }): Promise<unknown>;
  txnOffsetCommit(
    request: ProducerIdentity & { groupId: string; topics: ByTopic<{ partition: number; offset: number }>[] },
  ): Promise<unknown>;
  endTxn(request: ProducerIdentity & { transactionResult: boolean }): Promise<unknown>;
  offsetFetch(request: { groupId: string; topics: [] }): Promise<{ responses: Offsets }>;
  describeGroups(request: { groupIds: string[] }): Promise<{ groups: { members: unknown[] }[] }>;
  joinGroup(
    request: Seat & {
      sessionTimeout: number;
      rebalanceTimeout: number;
      groupProtocols: { name: string; metadata: Buffer }[];
    },
  ): Promise<Joined>;
  syncGroup(
    request: Seat & {
      generationId: number;
      groupAssignment: { memberId: string; memberAssignment: Buffer }[];
    },
  ): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Seat & { groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: Seat): Promise<unknown>;
}

interface Connection {
  chunks: Buffer[];
  readonly socket: Socket;
  readonly requestQueue: {
    readonly pending: unknown[];
    push(request: { entry: object; expectResponse: true; sendRequest(): void }): void;
    scheduleCheckPendingRequests(): void;
  };
  nextCorrelationId(): number;
  failIfNotConnected(): void;
  processData(chunk: Buffer): void;
}

const KafkajsBroker: new (options: object) => Omit<Broker, 'exchange'> = internal('broker');
const ConnectionPool: new (options: object) => { pool: Connection[] } = internal('network/connectionPool');

const ignore = () => {};
/** Ours, because KAFKAJS_LOG_LEVEL overrides any level given to kafkajs's own. Failures reach us as errors. */
const logger = { namespace: () => logger, debug: ignore, info: ignore, warn: ignore, error: ignore };

interface ScramStep {
  readonly request: { encode(): Promise<Buffer> };
  readonly response: { parse(challenge: Buffer): Promise<unknown> };
}

/** Runs RFC 5802 over `exchange`, whose errors pass through. Returns what was wrong with the server's part. */
export async function scram(
  mechanism: string,
  credentials: { username: string; password: string },
  exchange: (message: Buffer) => Promise<Buffer>,
): Promise<string | undefined> {
  let failure: unknown;
  const saslAuthenticate = async ({ request, response }: ScramStep) => {
    const afterSize = (await request.encode()).subarray(4);
    const challenge = await exchange(afterSize).catch((error: unknown) => {
      failure = error;
      throw error;
    });
    return response.parse(challenge);
  };
  const provider = internal(`broker/saslAuthenticator/scram${mechanism.slice(-3)}`);
  try {
    await provider(credentials)({ logger, saslAuthenticate }).authenticate();
  } catch (error) {
    if (failure) throw failure;
    return (error as Error).message;
  }
}

interface BrokerOptions {
  readonly host: string;
  readonly port: number;
  readonly clientId: string;
  readonly connectionTimeout: number;
  readonly tls: Tls | undefined;
  /** The caller owns the socket: it sets timeouts on it and destroys it. */
  onSocket(socket: Socket): void;
}

/** A broker on exactly one connection, which runs no timer while idle. */
export function createBroker({ onSocket, tls, ...options }: BrokerOptions): Broker {
  let allocate: Allocate | undefined;
  const socketFactory: ISocketFactory = ({ host, port, onConnect }) => {
    const memory: Allocate = (bytes) => allocate?.(bytes) ?? Buffer.allocUnsafe(bytes);
    const socket = openSocket({ host, port, tls }, memory, (frame) => {
      allocate = undefined;
      connection.processData(frame);
      // It keeps the empty rest of the frame, and would copy the next one to join the two.
      connection.chunks = [];
    });
    onSocket(socket);
    return socket.once(tls ? 'secureConnect' : 'connect', onConnect);
  };
  const connectionPool = new ConnectionPool({
    ...options,
    logger,
    socketFactory,
    enforceRequestTimeout: false,
  });
  const [connection] = connectionPool.pool;
  connectionPool.pool.fill(connection);

  // With nothing pending, kafkajs re-arms this timer for ever with a negative delay.
  const queue = connection.requestQueue;
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => queue.pending.length > 0 && schedule();

  return Object.assign(new KafkajsBroker({ connectionPool, logger }), {
    exchange(request: Outgoing) {
      allocate = request.allocate;
      return exchange(connection, options.clientId, request);
    },
  });
}

/** In place of kafkajs's `send`, which copies each body twice into buffers that it grows as it goes. */
function exchange(connection: Connection, clientId: string, request: Outgoing): Promise<Buffer> {
  const { apiKey, apiName, apiVersion, body, inserts = [] } = request;
  connection.failIfNotConnected();
  const correlationId = connection.nextCorrelationId();
  const head = new Encoder().writeInt32(0).writeInt16(apiKey).writeInt16(apiVersion);
  const parts = [head.writeInt32(correlationId).writeString(clientId).buffer];
  for (const [index, { at, bytes }] of inserts.entries())
    parts.push(body.buffer.subarray(inserts[index - 1]?.at, at), bytes);
  parts.push(body.buffer.subarray(inserts.at(-1)?.at));
  parts[0].writeInt32BE(parts.reduce((size, part) => size + part.length, -4));
  return new Promise((resolve, reject) => {
    const answered = ({ payload }: { payload: Buffer }) => resolve(payload);
    connection.requestQueue.push({
      entry: { apiKey, apiName, apiVersion, correlationId, resolve: answered, reject },
      expectResponse: true,
      sendRequest() {
        connection.socket.cork();
        for (const part of parts) connection.socket.write(part);
        connection.socket.uncork();
      },
    });
  });
}
