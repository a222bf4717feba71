/** The scan threads of one run. They start when a backlog pays for them, and stop when it is gone. */
import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { startThread } from '../../codecs/thread.ts';
import { SentinelError } from '../../core/errors.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import type { Answer, Delivery, Job, Order, ThreadSetup } from './messages.ts';

/** A smaller backlog is read before a thread has started and warmed up. */
const PAYING_RECORDS = 1_500_000;
const PAYING_BYTES = 150 * 2 ** 20;
/** Past this, the thread that judges is the limit. */
const MOST_THREADS = 4;
const MOST_ASKED = 32;
/** Scanning makes little garbage, so a small nursery costs nothing. */
const LIMITS = { maxYoungGenerationSizeMb: 4 };
const UNUSED_MS = 20 * SECOND_MS;
const BALANCE_EVERY_MS = 100;
const BUSY_ENOUGH = 0.8;
const SHARE_STEP = 1 / 12;
const MOST_KEPT = 0.5;

interface Thread {
  readonly worker: Worker;
  readonly waiting: Map<number, (delivery: Delivery | undefined) => void>;
  ready: boolean;
}

export class ScanThreads {
  private readonly threads = new Set<Thread>();
  private readonly backlogs = new Map<string, number>();
  private spareMemory: SharedArrayBuffer[] = [];
  private most: number;
  private orders = 0;
  private balancedAt = performance.eventLoopUtilization();
  private keptShare = 0;
  private owed = 0;
  private readonly unused = setTimeout(() => void this.stopAll(), UNUSED_MS).unref();

  /** With a `count`, that many start at any backlog, however small. */
  constructor(
    private readonly setup: ThreadSetup,
    private readonly log: Logger,
    private readonly count?: number,
  ) {
    if (count !== undefined && !(Number.isInteger(count) && count >= 0 && count <= MOST_ASKED))
      throw new SentinelError('usage', `--threads is ${count}. Give a whole number from 0 to ${MOST_ASKED}.`);
    this.most = count ?? Math.min(availableParallelism() - 1, MOST_THREADS);
  }

  /** Hears how much a table has still to read. */
  report(table: string, records: number, bytes: number): void {
    if (records === 0) return void this.backlogs.delete(table);
    this.backlogs.set(table, Math.max(records / PAYING_RECORDS, bytes / PAYING_BYTES));
    if (this.count !== undefined) while (this.threads.size < this.most) this.start();
    else if (this.threads.size === 0) this.grow();
  }

  /** Whether to give a thread the next job. This thread keeps some when it would otherwise wait for them. */
  takesNext(): boolean {
    if (this.count !== undefined) return this.threads.size > 0;
    if (![...this.threads].some(({ ready }) => ready)) return false;
    const { idle, active, utilization } = performance.eventLoopUtilization(this.balancedAt);
    if (idle + active >= BALANCE_EVERY_MS) {
      this.balancedAt = performance.eventLoopUtilization();
      if (utilization < BUSY_ENOUGH) this.grow();
      const step = utilization < BUSY_ENOUGH ? SHARE_STEP : -SHARE_STEP;
      this.keptShare = Math.min(Math.max(this.keptShare + step, 0), MOST_KEPT);
    }
    this.owed += this.keptShare;
    if (this.owed < 1) return true;
    this.owed--;
    return false;
  }

  /** Undefined if no thread could do it. */
  read(job: Job): Promise<Delivery | undefined> {
    const load = ({ ready, waiting }: Thread): number => waiting.size + (ready ? 0 : 1e6);
    const [thread] = [...this.threads].sort((a, b) => load(a) - load(b));
    if (!thread) return Promise.resolve(undefined);
    this.unused.refresh();
    const order: Order = {
      ...job,
      number: this.orders++,
      memory: this.spareMemory.pop() ?? new SharedArrayBuffer(0),
    };
    thread.worker.postMessage(order);
    return new Promise((resolve) => thread.waiting.set(order.number, resolve));
  }

  /** Call once its blocks have been taken in. */
  recycle({ memory }: Delivery): void {
    this.spareMemory.push(memory);
  }

  async close(): Promise<void> {
    this.most = 0;
    clearTimeout(this.unused);
    await this.stopAll();
  }

  /** Adds a thread, if there is a core for it and the backlog pays for one more. */
  private grow(): void {
    const backlog = [...this.backlogs.values()].reduce((sum, each) => sum + each, 0);
    const starting = [...this.threads].some(({ ready }) => !ready);
    if (!starting && this.threads.size < Math.min(this.most, Math.floor(backlog))) this.start();
  }

  private start(): void {
    const worker = startThread('src/runtime/threads/scan-thread.ts', this.setup, LIMITS);
    const thread: Thread = { worker, waiting: new Map(), ready: false };
    this.threads.add(thread);
    this.unused.refresh();
    worker.on('message', (answer: Answer) => {
      thread.ready = true;
      if (answer === 'ready') return;
      thread.waiting.get(answer.number)?.(answer.delivery);
      thread.waiting.delete(answer.number);
    });
    worker.on('error', ({ message }) => {
      this.most--;
      this.log.warn(`A scan thread stopped, and reading goes on without it: ${message}`);
    });
    worker.on('exit', () => {
      this.threads.delete(thread);
      for (const resolve of thread.waiting.values()) resolve(undefined);
    });
  }

  private async stopAll(): Promise<void> {
    const stopping = [...this.threads];
    this.threads.clear();
    this.spareMemory = [];
    await Promise.all(stopping.map(({ worker }) => worker.terminate()));
  }
}
