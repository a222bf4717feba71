/** Keeps a board up to date from the bus, and adds what no event tells: held windows, and the checkers' health. */
import { setTimeout as delay, setImmediate as yieldTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { alertOf } from '../core/engine/incidents.ts';
import { SentinelError } from '../core/errors.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time/zone.ts';
import { EventReader } from '../runtime/event-reader.ts';
import { heldRows, readGateState } from '../runtime/gate/state.ts';
import type { Probes } from '../runtime/health/endpoints.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import type { Context } from '../runtime/task.ts';
import { Lookout } from '../sinks/lookout.ts';
import type { Board } from './board.ts';
import type { GateView, Overview } from './model.ts';

const POLL_MS = 500;
const RETRY_MS = 2 * SECOND_MS;
const STATE_EVERY_MS = 5 * SECOND_MS;
/** The bus retries for a long time before it fails, and the page should say so sooner. */
const STALLED_MS = 15 * SECOND_MS;
const BEHIND_MS = MINUTE_MS;
/** For each table. A day, if its windows are a quarter of an hour. */
const NEWEST_VERDICTS = 96;

export interface WatchOptions {
  readonly log: Logger;
  /** Leaves out the verdicts written before this. */
  readonly sinceMs?: number;
  /** False where the windows were judged by something other than `run`. */
  readonly expectsChecker: boolean;
}

export class Watch implements Probes {
  private readonly verdicts: EventReader<'verdict'>;
  private readonly alerts: EventReader<'alert'>;
  private readonly lookout: Lookout;
  private readonly gates = new Map<string, GateView>();
  private checkers: number | null = null;
  private ready = false;
  private error: string | null = null;
  private heardMs = performance.now();
  private stateMs = -Infinity;
  private isWatched = false;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: Context,
    readonly board: Board,
    private readonly options: WatchOptions,
  ) {
    const { log, sinceMs } = options;
    this.verdicts = new EventReader(context, ['verdict'], { log, sinceMs });
    this.alerts = new EventReader(context, ['alert'], { log });
    this.lookout = new Lookout(context.bus, context.contract);
  }

  /** A fault is shown on the page and tried again, since a dashboard is most wanted when things break. */
  async follow(signal: AbortSignal, onReady?: () => void): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.ready) await this.inTurn(() => this.step());
        else if (await this.inTurn(() => this.catchUp(signal))) onReady?.();
        this.error = null;
      } catch (error) {
        if (signal.aborted) return;
        const message = error instanceof SentinelError ? error.message : 'The log has the cause.';
        if (message !== this.error) this.options.log.error({ err: error }, 'cannot read the topics');
        this.error = message;
        await delay(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  /** Reads everything now, as after a person's decision. */
  refresh(): Promise<void> {
    return this.inTurn(async () => {
      for await (const { event } of this.alerts.toEnd()) this.board.add(event);
      await this.readState();
    });
  }

  overview(canAct: boolean): Overview {
    this.isWatched = true;
    const overview = this.board.overview();
    for (const table of overview.tables) {
      const beat = this.lookout.beats.get(table.name);
      table.gate = this.gates.get(table.name);
      if (this.checkers && beat && beat.behindMs >= BEHIND_MS) table.behind = beat.lag;
    }
    overview.omitted.unreadable = this.verdicts.unreadable + this.alerts.unreadable;
    return { ...overview, live: { ready: this.ready, fault: this.fault, checkers: this.checkers, canAct } };
  }

  problems(): string[] {
    if (this.fault) return ['cannot read the topics'];
    return this.ready ? [] : ['reading the topics'];
  }

  metrics(): ReturnType<Probes['metrics']> {
    const help = 'Verdicts that the dashboard holds in memory.';
    return [{ name: 'sentinel_dashboard_history_bytes', help, samples: [[{}, this.board.archive.bytes]] }];
  }

  private get fault(): string | null {
    const isStalled = performance.now() - this.heardMs > STALLED_MS;
    return this.error ?? (isStalled ? 'The brokers do not answer.' : null);
  }

  /** A reader serves one caller at a time. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }

  /** Incidents and the newest verdicts come first, so that they show while a long history is still being read. */
  private async catchUp(signal: AbortSignal): Promise<boolean> {
    for await (const { event } of this.alerts.toEnd()) this.board.add(event);
    await this.readCheckpoints();
    await this.readState();
    await this.readNewest();
    do await this.readEvents(0);
    while (!this.verdicts.tail.drained && !signal.aborted);
    this.ready = !signal.aborted;
    return this.ready;
  }

  /** Without these, a status and a last trusted window would be weeks old for a while. They are read again in turn. */
  private async readNewest(): Promise<void> {
    const { bus, contract } = this.context;
    const topic = contract.topics.verdicts;
    const [info] = await bus.describe([topic]);
    if (!info) return;
    const wanted = NEWEST_VERDICTS * contract.tables.size;
    const total = info.partitions.reduce((sum, { start, end }) => sum + end - start, 0);
    if (total <= 2 * wanted) return;
    const offsets = info.partitions.map(
      ({ start, end }) => end - Math.ceil(((end - start) * wanted) / total),
    );
    const from = { [topic]: { topicId: info.id, offsets } };
    const newest = new EventReader(this.context, ['verdict'], { from, sinceMs: this.options.sinceMs });
    do await this.readEvents(0, newest);
    while (!newest.tail.drained);
  }

  private async step(): Promise<void> {
    await this.readEvents(POLL_MS);
    if (this.isWatched && performance.now() - this.stateMs >= STATE_EVERY_MS) await this.readState();
  }

  private async readEvents(waitMs: number, reader = this.verdicts): Promise<void> {
    const verdicts = await reader.poll(waitMs);
    // Alerts are read second and added together, so that a CRITICAL window never shows without its incident.
    const alerts = await this.alerts.poll(0);
    for (const { event, json } of [...verdicts, ...alerts]) this.board.add(event, json?.toString());
    this.heardMs = performance.now();
    await yieldTurn();
  }

  private async readState(): Promise<void> {
    const { bus, contract } = this.context;
    this.isWatched = false;
    this.stateMs = performance.now();
    for (const table of contract.tables.values()) {
      if (!table.gate) continue;
      const state = await readGateState(bus, contract, table, false);
      const windows = state.held.map(({ startMs, endMs, status, rows }) => ({
        startMs,
        endMs,
        status,
        rows,
      }));
      const { passed, discarded } = state;
      this.gates.set(table.name, { passed, discarded, held: heldRows(state), windows });
      this.heardMs = performance.now();
    }
    if (!this.options.expectsChecker) return;
    this.checkers = await bus.members(contract.name);
    await this.lookout.refresh(Date.now());
  }

  /** An incident or a status can last longer than the topics keep the event that told it. */
  private async readCheckpoints(): Promise<void> {
    const { bus, contract, replayCommand } = this.context;
    for (const table of contract.tables.values()) {
      const { checkpoint } = await readTableState(bus, contract, table, false);
      this.heardMs = performance.now();
      const { name, topic, owner } = table;
      if (checkpoint?.lastVerdict) this.board.lastKnown.set(name, checkpoint.lastVerdict.status);
      const voice = {
        stamp: { name: contract.name, table: name, topic, owner, backfill: false },
        replayCommand: (start: string, end: string) => replayCommand(name, start, end),
      };
      for (const incident of checkpoint?.engine.judge?.incidents ?? []) {
        const { opening } = incident;
        this.board.add(alertOf(incident, 'opened', opening, opening.occasion, voice));
      }
    }
  }
}
