import type { Socket } from 'node:net';
import { SentinelError } from '../../core/errors.ts';
import { NoAnswer, Refusal } from './errors.ts';
import { type Broker, createBroker } from './kafkajs.ts';
import { Reader, type Request } from './requests/wire.ts';
import { NOT_KAFKA } from './socket.ts';

const CONNECT_TIMEOUT_MS = 4500;
/** Counts silence, so a large answer on a slow network is not cut off. */
export const ANSWER_TIMEOUT_MS = 10_000;

const SOCKET_FAULTS: Record<string, string | undefined> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'it closed the connection',
  EPIPE: 'it closed the connection',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the host name could not be resolved',
};

export type Call<Answer> = (broker: Broker) => Promise<Answer>;

export function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^\s:/]+)):(\d+)$/.exec(address) ?? [];
  if (!(Number(port) >= 1 && Number(port) <= 65535)) {
    throw new SentinelError(
      'usage',
      `The broker address "${address}" is not host:port, as in localhost:9092.`,
    );
  }
  return { host: bracketed ?? plain, port: Number(port) };
}

/** Sends a request of our own. */
export function send<Answer>({ body, decode, ...api }: Request<Answer>): Call<Answer> {
  return (broker) => {
    const { minVersion = 0, maxVersion = -1 } = broker.versions[api.apiKey] ?? {};
    if (api.apiVersion < minVersion || api.apiVersion > maxVersion) {
      const lack = `does not accept version ${api.apiVersion} of ${api.apiName}`;
      throw new SentinelError('usage', `The broker ${lack}. Use Apache Kafka 2.8 to 4.x, or its equal.`);
    }
    return broker.connectionPool.send({
      request: { ...api, encode: () => body },
      response: { decode: (payload) => decode(new Reader(payload)), parse: (answer) => answer },
    });
  };
}

/** One connection, with one call at a time. It connects on first use, and is never used again once it fails. */
export class Link {
  private readonly broker: Broker;
  private socket: Socket | undefined;
  private connected = false;
  private failure: Error | undefined;
  private interrupt: ((failure: Error) => void) | undefined;

  constructor(
    private readonly address: string,
    clientId: string,
  ) {
    this.broker = createBroker({
      ...parseAddress(address),
      clientId,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      onSocket: (socket) => this.adopt(socket),
    });
  }

  get alive(): boolean {
    return !this.failure;
  }

  /** Throws a Refusal or a NoAnswer. */
  async call<Answer>(call: Call<Answer>, timeoutMs: number): Promise<Answer> {
    try {
      if (!this.connected) await this.within(CONNECT_TIMEOUT_MS, (broker) => broker.connect());
      this.connected = true;
      return await this.within(timeoutMs, call);
    } catch (error) {
      if (error instanceof Refusal || error instanceof SentinelError) throw error;
      const { type, message } = error as Error & { type?: string };
      if (type && this.connected) throw new Refusal(type, message);
      this.fail(error instanceof RangeError ? NOT_KAFKA : message);
      throw this.failure;
    }
  }

  destroy(failure: Error): void {
    this.failure ??= failure;
    this.interrupt?.(this.failure);
    // With an error, so that kafkajs too clears its timers.
    this.socket?.destroy(this.failure);
  }

  private async within<Answer>(timeoutMs: number, call: Call<Answer>): Promise<Answer> {
    if (this.failure) throw this.failure;
    let bytesRead = this.socket?.bytesRead;
    const timer = setTimeout(() => {
      const arriving = this.connected && this.socket?.bytesRead !== bytesRead;
      bytesRead = this.socket?.bytesRead;
      if (arriving) timer.refresh();
      else this.fail(`no answer in ${timeoutMs / 1000} s`);
    }, timeoutMs);
    try {
      return await new Promise((resolve, reject) => {
        this.interrupt = reject;
        call(this.broker).then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.interrupt = undefined;
    }
  }

  private adopt(socket: Socket): void {
    this.socket = socket;
    socket.on('error', (error: NodeJS.ErrnoException) => {
      this.fail(SOCKET_FAULTS[error.code ?? ''] ?? (error.message || String(error.code)));
    });
    socket.on('end', () => this.fail('it closed the connection'));
    if (this.failure) socket.destroy(this.failure);
  }

  private fail(reason: string): void {
    this.destroy(new NoAnswer(this.address, reason));
  }
}
