/** One sink's queue, worked off in order and at the sink's own pace, so that no sink holds up another. */
import type { Logger } from 'pino';
import { formatDuration, iso } from '../core/time/duration.ts';
import { DAY_MS, MINUTE_MS } from '../core/time/zone.ts';
import { Alarm, rest } from '../runtime/alarm.ts';
import type { Ledger, Shelf } from './ledger.ts';
import type { Sink } from './routes.ts';
import type { Failure } from './send.ts';
import type { Message, Page, PagerAlert } from './sink.ts';

/** A refused message is offered again at each start, in case the settings were at fault, for this long. */
const REFUSED_FOR_MS = 7 * DAY_MS;
const REPEATED_AT_ONCE = 64;

export interface Delivery {
  type: 'delivery';
  sink: string;
  /** `failed` is tried again. `refused` is not, until the pager is next started. */
  outcome: 'sent' | 'failed' | 'refused';
  at: string;
  /** The alert's or the digest's. */
  id: string;
  /** These three are absent for a digest. */
  incident?: string;
  table?: string;
  state?: PagerAlert['state'];
  problem?: string;
}

export interface LaneOptions {
  readonly log: Logger;
  now(): number;
  onDelivery(delivery: Delivery): void;
}

export class Lane {
  readonly queue: Shelf<Message>;
  /** Why the last request failed, if it did. */
  problem: string | undefined;
  /** For a service that forgets: the last page of each incident. */
  private readonly standing: Shelf<Page>;
  /** Incidents whose later pages wait behind a refused one, since a trigger after its resolve never ends. */
  private readonly parked = new Set<string>();
  /** The same, but kept across restarts until the message is sent. */
  private readonly refused: Shelf<true>;
  private readonly alarm = new Alarm();
  private failures = 0;
  private failingSinceMs = 0;
  private repeatedMs = -Infinity;
  private notBeforeMs = 0;

  constructor(
    readonly id: string,
    readonly sink: Sink,
    private readonly ledger: Ledger,
    private readonly options: LaneOptions,
  ) {
    this.queue = ledger.shelf(`queue/${id}`);
    this.standing = ledger.shelf(`standing/${id}`);
    this.refused = ledger.shelf(`refused/${id}`);
  }

  hasRefused(incident: string): boolean {
    return this.refused.get(incident) !== undefined;
  }

  add(message: Message): void {
    this.queue.set(message.id, message);
    this.alarm.ring();
  }

  /** With `patienceMs`, it returns when it has nothing to send, or the sink would have failed for that long. */
  async run(signal: AbortSignal, patienceMs?: number): Promise<void> {
    while (!signal.aborted) {
      const message = this.next();
      const repeats = message ? [] : this.dueRepeats();
      if (!message && repeats.length === 0) {
        if (patienceMs !== undefined) return;
        await this.alarm.sleep(MINUTE_MS / 4, signal);
        continue;
      }
      if (this.failures > 0 && this.notBeforeMs - this.failingSinceMs > (patienceMs ?? Infinity)) return;
      if (this.notBeforeMs > performance.now()) {
        await rest(this.notBeforeMs - performance.now(), signal);
        continue;
      }
      // The decision is stored before it is acted on, and the act before the next one.
      await this.ledger.commit();
      await (message ? this.send(message) : this.repeat(repeats));
      await this.ledger.commit();
    }
  }

  private next(): Message | undefined {
    for (const message of this.queue.entries.values()) {
      if (!this.parked.has(threadOf(message))) return message;
    }
    return undefined;
  }

  private async send(message: Message): Promise<void> {
    const { log, now, onDelivery } = this.options;
    const { sink } = this;
    const attempt = await sink.deliver(message, now());
    if (typeof attempt === 'string') this.queue.delete(message.id);
    if (attempt === 'skipped') return;
    const failure = attempt === 'sent' ? undefined : attempt;
    const outcome = sink.outcomeOf(failure);
    const isRefused = failure !== undefined && outcome === 'refused';
    this.pace(failure, isRefused);
    if (isRefused) this.refused.set(threadOf(message), true);
    else if (!failure) this.refused.delete(threadOf(message));
    if (!failure && message.kind === 'page' && sink.driver.repeat)
      this.standing.set(threadOf(message), message);
    if (isRefused) {
      const isStale = now() - message.queuedMs > REFUSED_FOR_MS;
      if (isStale) {
        this.queue.delete(message.id);
        this.refused.delete(threadOf(message));
      } else this.parked.add(threadOf(message));
      const next = isStale
        ? 'It is a week old, and is dropped.'
        : 'Correct the settings and restart to send it.';
      log.error(
        { sink: sink.name, id: message.id },
        `${sink.name} refused a message: ${failure.problem}. ${next}`,
      );
    }
    onDelivery(deliveryOf(sink, message, outcome, now(), failure));
  }

  private dueRepeats(): Page[] {
    const { repeat } = this.sink.driver;
    const nowMs = this.options.now();
    if (!repeat || nowMs - this.repeatedMs < repeat.everyMs) return [];
    for (const [incident, { alert, queuedMs }] of this.standing.entries) {
      if (alert.state === 'resolved' && nowMs - queuedMs > repeat.resolvedForMs)
        this.standing.delete(incident);
    }
    return [...this.standing.entries.values()];
  }

  private async repeat(pages: readonly Page[]): Promise<void> {
    const { now } = this.options;
    this.repeatedMs = now();
    for (let from = 0; from < pages.length; from += REPEATED_AT_ONCE) {
      const attempt = await this.sink.repeat(pages.slice(from, from + REPEATED_AT_ONCE), now());
      this.problem = typeof attempt === 'string' ? undefined : attempt.problem;
      if (this.problem)
        return this.options.log.warn(`Could not repeat alerts to ${this.sink.name}: ${this.problem}.`);
    }
  }

  private pace(failure: Failure | undefined, isRefused: boolean): void {
    const { driver, firstRetryMs, name } = this.sink;
    const nowMs = performance.now();
    this.problem = failure?.problem;
    this.notBeforeMs = nowMs + driver.spacingMs;
    if (!failure || isRefused) {
      this.failures = 0;
      return;
    }
    if (this.failures === 0) this.failingSinceMs = nowMs;
    const backoffMs = Math.min(
      firstRetryMs * 2 ** this.failures++,
      Math.max(firstRetryMs, driver.longestRetryMs),
    );
    // A Retry-After of 0 must not turn into a busy loop.
    const waitMs = Math.max(driver.spacingMs, failure.retryAfterMs || backoffMs);
    this.notBeforeMs = nowMs + waitMs;
    this.options.log.warn(
      `Could not deliver to ${name}: ${failure.problem}. Next try in ${formatDuration(waitMs)}.`,
    );
  }
}

export function deliveryOf(
  { name }: Sink,
  message: Message,
  outcome: Delivery['outcome'],
  nowMs: number,
  failure?: Failure,
): Delivery {
  const { incident, table, state } = message.kind === 'page' ? message.alert : ({} as Partial<PagerAlert>);
  const about = { id: message.id, incident, table, state };
  return { type: 'delivery', sink: name, outcome, at: iso(nowMs), ...about, problem: failure?.problem };
}

function threadOf(message: Message): string {
  return message.kind === 'page' ? message.alert.incident : message.id;
}
