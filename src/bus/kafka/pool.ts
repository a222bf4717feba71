import { closedError, NoAnswer } from './errors.ts';
import { ANSWER_TIMEOUT_MS, type Call, Link } from './link.ts';
import type { Security } from './security.ts';

/**
 * A broker serves a connection's requests one after another, so each call has a connection to itself. These
 * are the most that each kind of work opens to one broker; none ever waits for another kind.
 */
const CONNECTIONS = { read: 4, watch: 2, write: 8, admin: 4, group: Number.POSITIVE_INFINITY };

export type Work = keyof typeof CONNECTIONS;

interface Lane {
  busy: number;
  readonly idle: Link[];
  readonly waiting: { resolve(): void; reject(error: unknown): void }[];
}

export class Pool {
  private readonly lanes = new Map<string, Lane>();
  private readonly links = new Set<Link>();
  private closed = false;

  constructor(
    private readonly clientId: string,
    private readonly security: Security,
  ) {}

  async call<Answer>(work: Work, address: string, call: Call<Answer>, timeoutMs = ANSWER_TIMEOUT_MS) {
    const lane = this.lane(`${work} ${address}`);
    if (lane.busy < CONNECTIONS[work]) lane.busy++;
    else await new Promise<void>((resolve, reject) => lane.waiting.push({ resolve, reject }));
    let link: Link | undefined;
    try {
      link = this.takeLink(lane, address);
      return await link.call(call, timeoutMs);
    } catch (error) {
      if (error instanceof NoAnswer) {
        // Otherwise each of them would wait out a timeout of its own on a broker that has gone silent.
        for (const waiter of lane.waiting.splice(0)) waiter.reject(error);
        for (const idle of lane.idle) idle.destroy(error);
      }
      throw error;
    } finally {
      if (link) lane.idle.push(link);
      const next = lane.waiting.shift();
      if (next) next.resolve();
      else lane.busy--;
    }
  }

  close(): void {
    this.closed = true;
    for (const link of this.links) link.destroy(closedError());
  }

  private lane(key: string): Lane {
    const lane = this.lanes.get(key) ?? { busy: 0, idle: [], waiting: [] };
    this.lanes.set(key, lane);
    return lane;
  }

  private takeLink(lane: Lane, address: string): Link {
    if (this.closed) throw closedError();
    for (let link = lane.idle.pop(); link; link = lane.idle.pop()) {
      if (link.alive) return link;
      this.links.delete(link);
    }
    const link = new Link(address, this.clientId, this.security);
    this.links.add(link);
    return link;
  }
}
