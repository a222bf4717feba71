import type { Position } from '../port.ts';
import type { Led } from './cluster.ts';
import { groupBy, partitionKey } from './collections.ts';
import { send } from './link.ts';
import type { Pool } from './pool.ts';
import { fetchRequest, type PartitionData } from './requests/fetch.ts';

/** A poll in flight cannot take in a new waiter, so this is the longest that one goes unwatched. */
const SHORT_POLL_MS = 100;
/** Waiters that have heard nothing for a while move to a long poll, which an idle instance seldom renews. */
const QUIET_AFTER_MS = 300;
const LONG_POLL_MS = 5000;

type Answers = ReadonlyMap<string, PartitionData>;

interface Waiter {
  readonly targets: readonly Led<Position>[];
  readonly sinceMs: number;
  /** Whether the long poll has, or last had, all its targets. */
  quiet: boolean;
  wake(): void;
}

/** Waits for new records on behalf of any number of callers, with two polls for each broker. */
export class Watcher {
  private readonly watches = new Map<string, BrokerWatch>();

  constructor(private readonly pool: Pool) {}

  /** True when a partition has something new or something wrong, so that it is worth reading again. */
  wait(targets: readonly Led<Position>[], waitMs: number, signal?: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (woken: boolean) => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        for (const { leader, waiter } of entries) this.watches.get(leader)?.waiters.delete(waiter);
        resolve(woken);
      };
      const giveUp = () => finish(false);
      const timer = setTimeout(giveUp, signal?.aborted ? 0 : waitMs);
      signal?.addEventListener('abort', giveUp);
      const sinceMs = performance.now();
      const entries = Array.from(
        groupBy(targets, (target) => target.leader),
        ([leader, targets]) => ({
          leader,
          waiter: { targets, sinceMs, quiet: false, wake: () => finish(true) },
        }),
      );
      for (const { leader, waiter } of entries) {
        const watch = this.watches.get(leader) ?? new BrokerWatch(this.pool, leader);
        this.watches.set(leader, watch);
        watch.add(waiter);
      }
    });
  }
}

class BrokerWatch {
  readonly waiters = new Set<Waiter>();
  private pollingShort = false;
  /** The offsets of the long poll in flight, by partition. */
  private long: Map<string, number> | undefined;

  constructor(
    private readonly pool: Pool,
    private readonly leader: string,
  ) {}

  add(waiter: Waiter): void {
    const { long } = this;
    waiter.quiet =
      !!long && waiter.targets.every((target) => long.get(partitionKey(target)) === target.offset);
    this.waiters.add(waiter);
    if (!waiter.quiet && !this.pollingShort) void this.pollShort();
  }

  private async pollShort(): Promise<void> {
    this.pollingShort = true;
    for (;;) {
      if (!this.long) void this.pollLong();
      const fresh = [...this.waiters].filter(({ quiet }) => !quiet);
      if (fresh.length === 0) break;
      await this.poll(earliest(fresh), SHORT_POLL_MS);
    }
    this.pollingShort = false;
  }

  private async pollLong(): Promise<void> {
    for (;;) {
      const oldMs = performance.now() - QUIET_AFTER_MS;
      const polled = [...this.waiters].filter(({ quiet, sinceMs }) => quiet || sinceMs <= oldMs);
      if (polled.length === 0) break;
      for (const waiter of polled) waiter.quiet = true;
      const targets = earliest(polled);
      this.long = new Map(targets.map((target) => [partitionKey(target), target.offset]));
      await this.poll(targets, LONG_POLL_MS);
    }
    this.long = undefined;
  }

  private async poll(targets: readonly Led<Position>[], waitMs: number): Promise<void> {
    const request = send(fetchRequest(targets, { maxBytes: 1, waitMs }));
    // After a failure each caller reads again, and so meets it where it is retried and explained.
    const answers = await this.pool.call('watch', this.leader, request).catch(() => undefined);
    for (const waiter of this.waiters) {
      if (!answers || waiter.targets.some((target) => hasNews(target, answers))) waiter.wake();
    }
  }
}

function earliest(waiters: readonly Waiter[]): Led<Position>[] {
  const targets = groupBy(
    waiters.flatMap((waiter) => waiter.targets),
    partitionKey,
  );
  return Array.from(targets.values(), (same) => same.reduce((a, b) => (b.offset < a.offset ? b : a)));
}

function hasNews(target: Position, answers: Answers): boolean {
  const data = answers.get(partitionKey(target));
  return data !== undefined && (data.errorCode !== 0 || data.end > target.offset);
}
