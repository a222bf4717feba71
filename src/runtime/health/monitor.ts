/** Watches an instance's checkers from the side, for its heartbeat, its metrics and its readiness. */
import type { Membership } from '../../bus/port.ts';
import { HEARTBEAT_MS } from '../../core/contract/notify.ts';
import { addCounts, noRecords } from '../../core/engine/open-window.ts';
import { SentinelError } from '../../core/errors.ts';
import type { RecordCounts, SentinelEvent, Status, Verdict } from '../../core/events.ts';
import { Alarm, rest } from '../alarm.ts';
import { isBackfill, type Parts } from '../checker/parts.ts';
import type { Supervision } from '../supervisor.ts';
import type { Context, Step } from '../task.ts';
import { BrokerWatch, STUCK_MS } from './broker-watch.ts';
import { type Heartbeat, writeHeartbeats } from './heartbeat.ts';

/** Tables that catch up together share a heartbeat. */
const GATHER_MS = 100;

export class Vitals {
  /** Undefined before the first step, and once the table has gone to another instance. */
  step: Step | undefined;
  steppedMs = -Infinity;
  lag = 0;
  behindSinceMs: number | undefined;
  caughtUpThroughMs: number | null = null;
  /** The latest of this process. The rest count from its start. */
  verdict: Verdict | undefined;
  read = 0;
  readonly records: RecordCounts = noRecords();
  readonly windows: Record<Status, number> = { OK: 0, WARN: 0, CRITICAL: 0, QUARANTINED: 0 };

  behindMs(nowMs: number): number {
    return nowMs - (this.behindSinceMs ?? nowMs);
  }
}

export class Monitor {
  /** The context to run the roles with. */
  readonly context: Context;
  private readonly vitals: ReadonlyMap<string, Vitals>;
  private readonly unreported = new Set<string>();
  private readonly brokers: BrokerWatch;
  private readonly alarm = new Alarm();
  private readonly memberships = new Map<string, Membership>();

  constructor(base: Context) {
    this.vitals = new Map([...base.contract.tables.keys()].map((table) => [table, new Vitals()]));
    this.brokers = new BrokerWatch(base.bus, base.contract.topics.alert, base.now);
    this.context = {
      ...base,
      emit: (event) => {
        this.count(event);
        base.emit(event);
      },
      onRead: (table, records, behind) => {
        this.noteRead(table, records, behind);
        base.onRead?.(table, records, behind);
      },
      onStep: (step) => this.noteStep(step),
      onJoin: (role, membership) => this.memberships.set(role.name, membership),
    };
  }

  /** The tables that this instance is to judge. */
  owned(): [string, Vitals][] {
    const assigned = this.memberships.get('checker')?.assigned();
    for (const [table, vitals] of this.vitals) {
      if (assigned?.has(table) !== false) continue;
      Object.assign(vitals, { step: undefined, verdict: undefined, behindSinceMs: undefined });
    }
    return [...this.vitals].filter(([table]) => assigned?.has(table));
  }

  /** Why it is not ready. Being behind is no reason: it is at work. */
  problems(): string[] {
    if (this.memberships.size === 0) return ['It has not joined its group yet.'];
    const ofTables = this.owned().flatMap(([table, { step, steppedMs }]) => {
      if (!step) return [`Table ${table} is being opened.`];
      return this.context.now() - steppedMs > STUCK_MS ? [`Table ${table} is stuck. See the log.`] : [];
    });
    return [...this.brokers.problems(), ...ofTables];
  }

  /** Runs the work with a heartbeat beside it, and a last one after it. */
  async beatDuring({ log }: Supervision, work: () => Promise<void>): Promise<void> {
    const ended = new AbortController();
    void this.brokers.run(ended.signal);
    const beating = (async () => {
      while (!ended.signal.aborted) {
        await this.alarm.sleep(HEARTBEAT_MS, ended.signal);
        await rest(GATHER_MS, ended.signal);
        if (ended.signal.aborted) return;
        await this.beat().catch((error: unknown) => {
          log.warn(
            `Could not write the heartbeat: ${error instanceof SentinelError ? error.message : error}`,
          );
        });
        // Lets go of the state of tables that have moved.
        this.owned();
      }
    })();
    await work().finally(() => ended.abort());
    await beating;
    await this.beat();
  }

  /** Only tables that have taken a step are vouched for, so one that is stuck counts as dead. */
  private async beat(): Promise<void> {
    const { bus, contract, now } = this.context;
    const atMs = now();
    const beats = [...this.vitals]
      .filter(([table]) => this.unreported.has(table))
      .map(([table, vitals]): Heartbeat => {
        const { lag, caughtUpThroughMs } = vitals;
        return { table, atMs, lag, behindMs: vitals.behindMs(atMs), caughtUpThroughMs };
      });
    this.unreported.clear();
    await writeHeartbeats(bus, contract, beats).catch((error: unknown) => {
      for (const { table } of beats) this.unreported.add(table);
      throw error;
    });
  }

  private noteRead(table: string, records: number, behind: number): void {
    const vitals = this.vitals.get(table);
    if (!vitals) return;
    vitals.read += records;
    vitals.lag = behind;
    vitals.behindSinceMs = behind > 0 ? (vitals.behindSinceMs ?? this.context.now()) : undefined;
  }

  private noteStep(step: Step): void {
    const { engine } = step.parts;
    const vitals = this.vitals.get(engine.table.name);
    if (!vitals) return;
    if (vitals.step?.parts !== step.parts) vitals.caughtUpThroughMs = null;
    vitals.step = step;
    vitals.steppedMs = this.context.now();
    this.unreported.add(engine.table.name);
    if (!step.committed || !(step.done || isPastBackfill(step.parts))) return;
    if (vitals.caughtUpThroughMs === null) this.alarm.ring();
    vitals.caughtUpThroughMs = Math.max(engine.closedThroughMs, Number.MIN_SAFE_INTEGER);
  }

  private count(event: SentinelEvent): void {
    const vitals = this.vitals.get(event.table);
    if (!vitals || event.type !== 'verdict') return;
    vitals.verdict = event;
    vitals.windows[event.status]++;
    addCounts(vitals.records, event);
  }
}

function isPastBackfill(parts: Parts): boolean {
  const { engine, input } = parts;
  const next = engine.table.static ? undefined : engine.nextWindow();
  return next === undefined ? input.readBacklog : !isBackfill(parts, next);
}
