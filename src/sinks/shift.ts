/** One pager's time in charge: from the last commit until it stops, fails or is replaced. */
import type { Writer } from '../bus/port.ts';
import { SentinelError } from '../core/errors.ts';
import { iso } from '../core/time/duration.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/time/zone.ts';
import { rest } from '../runtime/alarm.ts';
import { EventReader, type Written } from '../runtime/event-reader.ts';
import { onCallTopics, pagerGroup } from '../runtime/state/topics.ts';
import { allOrNone, type Supervision } from '../runtime/supervisor.ts';
import type { Context } from '../runtime/task.ts';
import type { Bookmarks } from '../runtime/topic-tail.ts';
import { Departures } from './departures.ts';
import { buildDigest, digestDay, narrowDigest } from './digest.ts';
import { Dispatcher } from './dispatcher.ts';
import type { Delivery, Lane } from './lane.ts';
import { Ledger, type Shelf } from './ledger.ts';
import { Lookout } from './lookout.ts';
import { openLanes } from './open-lanes.ts';
import type { Sink } from './routes.ts';
import type { Surroundings } from './story.ts';
import { Watchdog } from './watchdog.ts';

/** The longest that a silence's end, a heartbeat or a stop request goes unnoticed. An alert ends the wait. */
const POLL_MS = SECOND_MS;
/** What was written this long before a contract's first pager started is history: only open incidents page. */
const HISTORY_MS = HOUR_MS;
const DIGEST_RETRY_MS = MINUTE_MS;

export interface Duty extends Surroundings {
  readonly sinks: readonly Sink[];
  onDelivery(delivery: Delivery): void;
}

interface Progress {
  readonly bookmarks: Bookmarks;
  readonly historyBeforeMs: number;
}

export class Shift {
  readonly lanes: readonly Lane[];
  readonly dispatcher: Dispatcher;
  readonly alerts: EventReader<'alert'>;
  /** When the alerts were last read. */
  polledMs: number;
  private readonly context: Context;
  private readonly departures: Departures;
  private readonly progress: Shelf<Progress>;
  private readonly historyBeforeMs: number;

  private constructor(
    { context, log }: Supervision,
    private readonly duty: Duty,
    private readonly ledger: Ledger,
    readonly lookout: Lookout,
  ) {
    const { contract, now } = context;
    this.context = context;
    this.polledMs = now();
    this.lanes = openLanes(duty.sinks, ledger, { log, now, onDelivery: duty.onDelivery });
    this.dispatcher = new Dispatcher(contract, ledger.shelf('incidents'), this.lanes, lookout, log);
    this.departures = new Departures(contract, ledger, lookout.beats);
    this.progress = ledger.shelf('progress');
    const saved = this.progress.get('alerts');
    this.historyBeforeMs = saved?.historyBeforeMs ?? now() - HISTORY_MS;
    this.alerts = new EventReader(context, ['alert'], {
      from: saved?.bookmarks,
      log,
      onLoss: (position, start) =>
        log.error(
          { ...position, start },
          'retention took alerts unread; "sentinel status" lists what is open',
        ),
    });
  }

  static async open(supervision: Supervision, duty: Duty, writer: Writer): Promise<Shift> {
    const { bus, contract, now } = supervision.context;
    const ledger = await Ledger.open(bus, onCallTopics(contract).pager, writer);
    return new Shift(supervision, duty, ledger, await new Lookout(bus, contract).open(now()));
  }

  /** Until the signal aborts, or `isMine` says that another pager has taken over. */
  async runLive(supervision: Supervision, isMine: () => boolean): Promise<void> {
    const replaced = new AbortController();
    const watchdog = new Watchdog(this.duty, this.lookout.beats, this.context.now());
    const repeating = (step: () => Promise<void>, pauseMs: number) => async (each: Supervision) => {
      while (!each.signal.aborted) {
        await step();
        if (!isMine()) replaced.abort();
        await rest(pauseMs, each.signal);
      }
    };
    await allOrNone({ ...supervision, signal: AbortSignal.any([supervision.signal, replaced.signal]) }, [
      repeating(() => this.step(POLL_MS, watchdog), 0),
      (each) => this.keepDigests(each),
      ...this.lanes.map((lane) => (each: Supervision) => lane.run(each.signal)),
    ]);
  }

  /** A checker that has run to its own end is not dead, so no watch is kept. */
  async runToEnd(supervision: Supervision, patienceMs: number): Promise<void> {
    await this.readToEnd();
    this.dispatcher.lingers = false;
    await this.step(0);
    const failure = await this.tryDigest();
    await allOrNone(
      supervision,
      this.lanes.map((lane) => (each) => lane.run(each.signal, patienceMs)),
    );
    if (failure) throw failure;
  }

  private async keepDigests({ signal, log }: Supervision): Promise<void> {
    while (!signal.aborted) {
      const failure = await this.tryDigest();
      if (failure) log.error({ code: failure.code }, failure.message);
      await rest(failure ? DIGEST_RETRY_MS : POLL_MS, signal);
    }
  }

  /** The digest reads topics that pages do not need, so its failure must not stop them. */
  private async tryDigest(): Promise<SentinelError | undefined> {
    try {
      await this.queueDigest();
    } catch (cause) {
      if (!(cause instanceof SentinelError)) throw cause;
      return new SentinelError(cause.code, `Could not make the digest; pages go on. ${cause.message}`, {
        cause,
      });
    }
    await this.ledger.commit();
  }

  private async step(waitMs: number, watchdog?: Watchdog): Promise<void> {
    const { dispatcher, lookout, context } = this;
    const written = await this.alerts.poll(waitMs);
    await lookout.refresh(context.now());
    this.take(written);
    const nowMs = context.now();
    this.polledMs = nowMs;
    for (const watcher of [watchdog, this.departures]) {
      for (const alert of watcher?.look(nowMs, dispatcher.incidents.entries.values()) ?? [])
        dispatcher.take([{ alert, writtenMs: nowMs }], nowMs);
    }
    if (dispatcher.ready(nowMs).length > 0) {
      // A heartbeat vouches for alerts that were committed before it, so these are read after it.
      await this.readToEnd();
      dispatcher.dispatch(dispatcher.ready(nowMs), context.now());
    }
    await this.ledger.commit();
  }

  private async readToEnd(): Promise<void> {
    const written: Written<'alert'>[] = [];
    for await (const each of this.alerts.toEnd(true)) written.push(each);
    this.take(written);
  }

  /** With no pause inside, so that no lane commits the alerts' effects without the place after them. */
  private take(written: readonly Written<'alert'>[]): void {
    const { historyBeforeMs, context } = this;
    const arrivals = written.map(({ event: alert, writtenMs }) => ({
      alert,
      writtenMs,
      isHistory: writtenMs < historyBeforeMs,
    }));
    this.dispatcher.take(arrivals, context.now());
    const { bookmarks } = this.alerts.tail;
    if (JSON.stringify(bookmarks) === JSON.stringify(this.progress.get('alerts')?.bookmarks)) return;
    this.progress.set('alerts', { bookmarks, historyBeforeMs });
    const positions = Object.entries(bookmarks).flatMap(([topic, { offsets }]) =>
      offsets.map((offset, partition) => ({ topic, partition, offset })),
    );
    this.ledger.offsets = { group: pagerGroup(context.contract), positions };
  }

  /** It covers the time since the last one, so a day on which the pager was down is not lost. */
  private async queueDigest(): Promise<void> {
    const { contract, now } = this.context;
    const { zone, digestAtMs } = contract.paging;
    if (digestAtMs === undefined) return;
    const toMs = now();
    const sent = this.ledger.shelf<{ day: number; toMs: number }>('digest');
    const last = sent.get('last');
    const { day, isToday } = digestDay(zone, digestAtMs, toMs);
    if (!isToday || day <= (last?.day ?? -Infinity)) return;
    const subjects = [...contract.tables.values(), ...contract.lineage.nodes.values()].map(
      ({ name, owner = null }) => ({ table: name, owner }),
    );
    const readers = this.lanes.filter(({ sink }) => subjects.some((each) => sink.takes(each, 'S1')));
    if (readers.length === 0) return;
    const fromMs = last ? last.toMs + 1 : toMs - DAY_MS;
    const command = this.duty.command('digest', '--since', iso(fromMs));
    const whole = await buildDigest(this.context, { fromMs, toMs, command });
    const id = `${contract.name}/digest/${iso(day * DAY_MS).slice(0, 10)}`;
    for (const lane of readers) {
      const digest = narrowDigest(whole, (entry) => lane.sink.takes(entry, 'S1'));
      // Whoever owns only reports or models hears only on the days that concern them.
      if (digest.tables.length + digest.flagged.length + digest.orderChanges.length === 0) continue;
      lane.add({ kind: 'digest', id, queuedMs: toMs, digest });
    }
    sent.set('last', { day, toMs });
  }
}
