import type { Socket } from 'node:net';
import { hasCode, SentinelError } from '../../core/errors.ts';
import { CLOSED, faultOf, type Stage } from './connection-faults.ts';
import { NoAnswer, Refusal } from './errors.ts';
import { type Broker, createBroker } from './kafkajs.ts';
import { Reader, type Request } from './requests/wire.ts';
import { authenticate } from './sasl.ts';
import type { Sasl, Security } from './security.ts';
import { NOT_KAFKA } from './socket.ts';

const CONNECT_TIMEOUT_MS = 4500;
/** Counts silence, so a large answer on a slow network is not cut off. */
export const ANSWER_TIMEOUT_MS = 10_000;

const RENEW_AT_SHARE = 0.8;
/** A broker refuses to renew a session twice in one second. */
const SHORTEST_RENEWAL_MS = 1100;

export type Call<Answer> = (broker: Broker) => Promise<Answer>;

export function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^\s:/@]+)):(\d+)$/.exec(address) ?? [];
  if (!(Number(port) >= 1 && Number(port) <= 65535)) {
    throw new SentinelError(
      'usage',
      `The broker address "${address.replace(/.*@/s, '***@')}" is not host:port, as in localhost:9092.`,
    );
  }
  return { host: bracketed ?? plain, port: Number(port) };
}

/** Sends a request of our own. */
export function send<Answer>(request: Request<Answer>): Call<Answer> {
  return async (broker) => {
    const { apiKey, apiVersion, apiName } = request;
    const { minVersion = 0, maxVersion = -1 } = broker.versions[apiKey] ?? {};
    if (apiVersion < minVersion || apiVersion > maxVersion) {
      const lack = `does not accept version ${apiVersion} of ${apiName}`;
      throw new SentinelError('usage', `The broker ${lack}. Use Apache Kafka 2.8 to 4.x, or its equal.`);
    }
    return request.decode(new Reader(await broker.exchange(request)));
  };
}

/** One connection, with one call at a time. It connects on first use, and is never used again once it fails. */
export class Link {
  private readonly broker: Broker;
  private socket: Socket | undefined;
  private stage: Stage = 'new';
  private renewAtMs = 0;
  private failure: Error | undefined;
  private interrupt: ((failure: Error) => void) | undefined;

  constructor(
    private readonly address: string,
    clientId: string,
    private readonly security: Security,
  ) {
    this.broker = createBroker({
      ...parseAddress(address),
      clientId,
      tls: security.tls,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      onSocket: (socket) => this.adopt(socket),
    });
  }

  get alive(): boolean {
    return !this.failure;
  }

  private get connected(): boolean {
    return this.stage === 'greeted' || this.stage === 'working';
  }

  /** Throws a Refusal or a NoAnswer. */
  async call<Answer>(call: Call<Answer>, timeoutMs: number): Promise<Answer> {
    try {
      if (!this.connected) {
        await this.within(CONNECT_TIMEOUT_MS, (broker) => broker.connect());
        this.stage = 'greeted';
      }
      const { sasl } = this.security;
      if (sasl && performance.now() >= this.renewAtMs) await this.logIn(sasl);
      const answer = await this.within(timeoutMs, call);
      this.stage = 'working';
      return answer;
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

  /** A broker checks a session only when a request arrives, so an idle connection needs no timer. */
  private async logIn(sasl: Sasl): Promise<void> {
    try {
      const lifetimeMs = await authenticate(this.address, sasl, (request) =>
        this.within(ANSWER_TIMEOUT_MS, send(request)),
      );
      this.renewAtMs = performance.now() + Math.max(lifetimeMs * RENEW_AT_SHARE, SHORTEST_RENEWAL_MS);
    } catch (error) {
      if (!(error instanceof SentinelError)) throw error;
      // A new connection may succeed where a renewal cannot, as when the new token names another principal.
      const mayPass = this.renewAtMs > 0 || hasCode(error, 'unreachable');
      this.destroy(mayPass ? new NoAnswer(this.address, 'no login', error.message) : error);
      throw this.failure;
    }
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
    const failWith = (error: Error) => {
      const { reason, advice } = faultOf(error, this.stage, this.security);
      this.destroy(new NoAnswer(this.address, reason, advice));
    };
    socket.on('error', failWith).on('end', () => failWith(new Error(CLOSED)));
    socket.once('secureConnect', () => {
      this.stage = 'secured';
    });
    if (this.failure) socket.destroy(this.failure);
  }

  private fail(reason: string): void {
    this.destroy(new NoAnswer(this.address, reason));
  }
}
