import type { Position } from '../port.ts';
import type { Led } from './cluster.ts';
import { groupBy, partitionKey } from './collections.ts';
import { send } from './link.ts';
import type { Pool } from './pool.ts';
import { fetchRequest, type PartitionData } from './requests/fetch.ts';

/** A poll in flight cannot take in a new waiter, so this is the longest that one goes unwatched. */
const POLL_MS = 100;

interface Waiter {
  readonly targets: readonly Led<Position>[];
  wake(): void;
}

/** Waits for new records on behalf of any number of callers, with one long poll for each broker. */
export class Watcher {
  private readonly waiters = new Map<string, Set<Waiter>>();

  constructor(private readonly pool: Pool) {}

  /** True when a partition has something new or something wrong, so that it is worth reading again. */
  wait(targets: readonly Led<Position>[], waitMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (woken: boolean) => {
        clearTimeout(timer);
        for (const { leader, waiter } of entries) this.waiters.get(leader)?.delete(waiter);
        resolve(woken);
      };
      const timer = setTimeout(finish, waitMs, false);
      const entries = Array.from(
        groupBy(targets, (target) => target.leader),
        ([leader, targets]) => ({ leader, waiter: { targets, wake: () => finish(true) } }),
      );
      for (const { leader, waiter } of entries) {
        if (!this.waiters.get(leader)?.add(waiter)) void this.poll(leader, new Set([waiter]));
      }
    });
  }

  private async poll(leader: string, waiters: Set<Waiter>): Promise<void> {
    this.waiters.set(leader, waiters);
    try {
      while (waiters.size > 0) {
        const polled = [...waiters];
        const request = fetchRequest(earliest(polled), 1, POLL_MS);
        const answers = await this.pool.call('watch', leader, send(request));
        for (const waiter of polled) {
          if (waiter.targets.some((target) => hasNews(target, answers))) waiter.wake();
        }
      }
    } catch {
      // Each caller reads again, and so meets the failure where it is retried and explained.
      for (const waiter of waiters) waiter.wake();
    }
    this.waiters.delete(leader);
  }
}

function earliest(waiters: readonly Waiter[]): Led<Position>[] {
  const targets = groupBy(
    waiters.flatMap((waiter) => waiter.targets),
    partitionKey,
  );
  return Array.from(targets.values(), (same) => same.reduce((a, b) => (b.offset < a.offset ? b : a)));
}

function hasNews(target: Position, answers: ReadonlyMap<string, PartitionData>): boolean {
  const data = answers.get(partitionKey(target));
  return data !== undefined && (data.errorCode !== 0 || data.end > target.offset);
}
