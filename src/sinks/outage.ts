/** Pages when the brokers themselves are gone. Nothing can be queued then, so this goes past the queues. */
import { iso } from '../core/time/duration.ts';
import { roughly } from '../runtime/health/broker-watch.ts';
import { deliveryOf } from './lane.ts';
import type { OutageNote } from './outage-note.ts';
import type { Sink } from './routes.ts';
import type { Duty } from './shift.ts';
import { quietedBy, type Silence } from './silences.ts';
import type { Page, PagerAlert } from './sink.ts';
import { ownAlert } from './watchdog.ts';

export const OUTAGE_CHECK = 'brokers.down';

/** One sink's view of an outage: it is told once that it began, and once that it is over. */
export class OutageCaller {
  private constructor(
    private readonly sink: Sink,
    private readonly duty: Duty,
    private readonly note: OutageNote,
    private opening: PagerAlert | undefined,
  ) {}

  /** Takes up the page that an earlier pager left open. */
  static async open(sink: Sink, duty: Duty, note: OutageNote): Promise<OutageCaller> {
    return new OutageCaller(sink, duty, note, await note.read());
  }

  /** `downSinceMs` is undefined while the brokers answer. Returns how long to wait after a failure. */
  async look(downSinceMs: number | undefined, nowMs: number, silences: readonly Silence[]): Promise<number> {
    const { sink, opening } = this;
    const alert = opening
      ? this.resolution(opening, downSinceMs, nowMs)
      : this.onset(downSinceMs, nowMs, silences);
    if (!alert) return 0;
    const page: Page = {
      kind: 'page',
      id: alert.id,
      queuedMs: nowMs,
      alert,
      opening: opening ?? alert,
      isNews: true,
    };
    const attempt = await sink.deliver(page, nowMs);
    const failure = typeof attempt === 'string' ? undefined : attempt;
    const outcome = sink.outcomeOf(failure);
    if (outcome !== 'failed') {
      this.opening = opening ? undefined : alert;
      await this.note.write(this.opening);
    }
    this.duty.onDelivery(deliveryOf(sink, page, outcome, nowMs, failure));
    return failure ? (failure.retryAfterMs ?? sink.firstRetryMs) : 0;
  }

  private onset(
    sinceMs: number | undefined,
    nowMs: number,
    silences: readonly Silence[],
  ): PagerAlert | undefined {
    const { contract, command } = this.duty;
    const { name, paging } = contract;
    if (sinceMs === undefined || nowMs - sinceMs <= (paging.deadAfterMs ?? Infinity)) return undefined;
    const isOwed = [...contract.tables.values()].some(
      ({ name: table, owner }) =>
        this.sink.takes({ table, owner }, 'S2') &&
        !quietedBy({ table, check: OUTAGE_CHECK }, nowMs, silences, paging),
    );
    if (!isOwed) return undefined;
    const incident = `${name}/*/${iso(sinceMs)}/${OUTAGE_CHECK}`;
    return {
      ...ownAlert(name, OUTAGE_CHECK),
      id: `${incident}/opened`,
      incident,
      state: 'opened',
      tables: [...contract.tables.keys()],
      at: iso(nowMs),
      start: iso(sinceMs),
      end: iso(nowMs),
      reason: `no broker has answered the pager for ${roughly(nowMs - sinceMs)}, so it can read no alert`,
      replay: command('doctor'),
    };
  }

  private resolution(
    opening: PagerAlert,
    downSinceMs: number | undefined,
    nowMs: number,
  ): PagerAlert | undefined {
    if (downSinceMs === Date.parse(opening.start)) return undefined;
    const ending = { state: 'resolved', at: iso(nowMs), resolution: 'the brokers answer again' } as const;
    return { ...opening, ...ending, id: `${opening.incident}/resolved` };
  }
}
