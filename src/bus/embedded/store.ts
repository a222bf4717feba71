/**
 * One connection to a folder, and the lock. The lock is a journal entry, whose number is the holder's
 * ticket, and a commit counts only as the very next entry. So anyone may take the lock from a holder that
 * is dead or slow: that holder's commit no longer counts, and the segments it could write to are closed.
 */
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { SentinelError } from '../../core/errors.ts';
import { discard, explain } from './disk.ts';
import type { Folder } from './folder.ts';
import { Journal } from './journal.ts';
import { isDead, THIS_PROCESS } from './owner.ts';
import { SegmentFiles } from './segment-files.ts';
import type { Change, LogState } from './state.ts';
import { sweep } from './sweep.ts';

/** Doubles each time that a transaction loses the lock, so that a slow one still gets through. */
const FIRST_LEASE_MS = 1000;
const POLL_MS = 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const YIELD_EVERY_MS = 10;

/** Runs under the lock, perhaps more than once. It may write only where no reader looks yet. */
export type Transaction = (state: LogState, ticket: number) => readonly Change[];

export class Store {
  readonly files: SegmentFiles;
  private readonly journal: Journal;
  private known: LogState | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  /** Each with the version that it has seen. */
  private readonly waiters = new Map<(changed: boolean) => void, number>();
  private poller: NodeJS.Timeout | undefined;
  private yieldedAtMs = 0;
  private closed = false;

  constructor(readonly folder: Folder) {
    this.files = new SegmentFiles(folder.segments);
    this.journal = new Journal(folder);
  }

  get version(): number {
    return this.journal.number;
  }

  /** The state as of now. */
  current(): LogState {
    if (this.closed) throw new SentinelError('usage', `The log in ${this.folder.root} has been closed.`);
    try {
      this.journal.refresh();
    } catch (error) {
      throw explain(error, this.folder.root);
    }
    const { state } = this.journal;
    if (state !== this.known) this.files.forgetAll();
    this.known = state;
    if (state.dropped.length > 0) for (const file of state.dropped.splice(0)) this.files.forget(file);
    return state;
  }

  /** Runs `look` on the current state, and again if it fails on files that have left the log meanwhile. */
  read<T>(look: (state: LogState) => T): T {
    for (let state = this.current(); ; ) {
      const { version } = this;
      try {
        return look(state);
      } catch (error) {
        state = this.current();
        if (this.version === version) throw explain(error, this.folder.root);
      }
    }
  }

  /** Runs this connection's writes one at a time, in the order asked. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work).catch((error) => {
      throw explain(error, this.folder.root);
    });
    this.queue = result.catch(() => {});
    return result;
  }

  /** Commits what `transaction` returns, and resolves with the ticket under which it did. */
  transact(transaction: Transaction): Promise<number> {
    return this.commit(transaction).catch((error) => {
      throw explain(error, this.folder.root);
    });
  }

  private async commit(transaction: Transaction): Promise<number> {
    await this.breathe();
    const { journal } = this;
    let [awaited, sinceMs] = [-1, 0];
    for (let leaseMs = FIRST_LEASE_MS; ; ) {
      const { lock } = this.current();
      if (lock) {
        if (awaited !== journal.number) [awaited, sinceMs] = [journal.number, performance.now()];
        if (performance.now() - sinceMs < lock.leaseMs && !isDead(lock.owner)) {
          await sleep(1);
          continue;
        }
      }
      const ticket = journal.number + 1;
      if (!journal.propose(ticket - 1, [{ type: 'lock', lock: { owner: THIS_PROCESS, leaseMs } }])) continue;
      const outcome = journal.number === ticket ? this.hold(ticket, transaction, lock !== undefined) : 'lost';
      if (outcome === 'committed') return ticket;
      if (outcome === 'rotated') continue;
      leaseMs *= 2;
      this.files.forgetAll();
    }
  }

  /** Removes files that no entry refers to, or ever will. */
  sweep(): void {
    this.journal.flush();
    sweep(this, this.journal.state);
  }

  /** Every call here is synchronous underneath, so a loop of them would starve timers and signals. */
  async breathe(): Promise<void> {
    if (performance.now() - this.yieldedAtMs < YIELD_EVERY_MS) return;
    await setImmediate();
    this.yieldedAtMs = performance.now();
  }

  /** Waits for the journal to move on. False at the deadline, at the signal, or when the connection closes. */
  changesBy(deadlineMs: number, signal?: AbortSignal): Promise<boolean> {
    const leftMs = deadlineMs - performance.now();
    if (!(leftMs > 0) || signal?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const finish = (changed: boolean): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        this.waiters.delete(finish);
        if (this.waiters.size === 0) clearInterval(this.poller);
        resolve(changed);
      };
      const giveUp = (): void => finish(false);
      const timer = setTimeout(giveUp, Math.min(leftMs, LONGEST_TIMER_MS));
      signal?.addEventListener('abort', giveUp);
      if (this.waiters.size === 0) this.poller = setInterval(() => this.poll(), POLL_MS);
      this.waiters.set(finish, this.version);
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      this.closed = true;
      this.journal.close();
      this.files.forgetAll();
      for (const finish of this.waiters.keys()) finish(false);
    });
  }

  /** One look at the journal serves every waiter. */
  private poll(): void {
    let version = Number.NaN;
    try {
      this.current();
      version = this.version;
    } catch {
      // Each waiter reads again, and so meets the failure itself.
    }
    for (const [finish, seen] of this.waiters) if (seen !== version) finish(true);
  }

  private hold(ticket: number, transaction: Transaction, seized: boolean): 'committed' | 'rotated' | 'lost' {
    const { journal } = this;
    let changes: readonly Change[];
    try {
      if (seized) this.sweep();
      if (journal.overgrown) return journal.rotate(ticket) ? 'rotated' : 'lost';
      changes = transaction(journal.state, ticket);
    } catch (error) {
      // Without the lock the state was stale, and the error may be only that.
      if (journal.number !== ticket || journal.propose(ticket, [])) throw error;
      return 'lost';
    }
    if (!journal.propose(ticket, changes)) return 'lost';
    journal.flush();
    for (const file of journal.state.dropped.splice(0)) {
      this.files.forget(file);
      discard(this.files.path(file));
    }
    for (const finish of this.waiters.keys()) finish(true);
    return 'committed';
  }
}
