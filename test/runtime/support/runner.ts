import { checker } from '../../../consumers/checker.ts';
import { gate } from '../../../consumers/gate.ts';
import type { Bus } from '../../../src/bus/port.ts';
import type { Contract } from '../../../src/core/contract/contract.ts';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import type { SentinelEvent, Verdict } from '../../../src/core/events.ts';
import { HOUR_MS } from '../../../src/core/time/zone.ts';
import { type ReplaySelection, replayIn } from '../../../src/jobs/replay.ts';
import { statusIn } from '../../../src/jobs/status.ts';
import { contextOf } from '../../../src/jobs/workspace.ts';
import { ownTopics } from '../../../src/runtime/state/topics.ts';
import type { Context, Role } from '../../../src/runtime/task.ts';
import { settle, type Worker, workersFor } from '../../../src/runtime/worker.ts';
import { batchesOf, contractOf, type Message, messageOf, type Row, readEvents } from './log.ts';

/** Tests tell the time in hours from the start of this day. */
export const FIRST_DAY = '2024-03-04';
export const msAt = (hour: number) => Date.parse(FIRST_DAY) + Math.round(hour * HOUR_MS);
export const isoAt = (hour: number) => new Date(msAt(hour)).toISOString();
export const hourOf = (time: string) => (Date.parse(time) - msAt(0)) / HOUR_MS;

/** Evenly spaced rows. The ids of hour 3 are 3000, 3001 and so on. */
export function rowsOf(
  from: number,
  to: number,
  change = (_: Row): Partial<Row> => ({}),
  perHour = 20,
): Row[] {
  return Array.from({ length: Math.round((to - from) * perHour) }, (_, at) => {
    const count = Math.round(from * perHour) + at;
    const row = { id: Math.floor(count / perHour) * 1000 + (count % perHour), at: msAt(count / perHour) };
    return { ...row, ...change(row) };
  });
}

export const checkOf = (verdict: Verdict, name: string) => verdict.checks.find(({ check }) => check === name);

export class Stage<Log extends Bus = Bus> {
  contract: Contract;
  /** What the workers have reported to their caller. */
  readonly emitted: SentinelEvent[] = [];
  fetchBytes: number | undefined;
  private nowMs = msAt(0);
  private workers: Worker[] | undefined;

  constructor(
    readonly bus: Log,
    input: ContractInput,
  ) {
    this.contract = contractOf(input);
  }

  context(overrides: Partial<Context> = {}): Context {
    const emit = (event: SentinelEvent) => this.emitted.push(event);
    return {
      ...contextOf(this.contract, this.bus, {}),
      now: () => this.nowMs,
      emit,
      fetchBytes: this.fetchBytes,
      ...overrides,
    };
  }

  async send(topic: string, rows: readonly (Row | Message)[], partition = 0): Promise<void> {
    const messages = rows.map((row) => ('id' in row ? messageOf(row) : row));
    await this.bus.append([{ topic, partition, batches: batchesOf(messages) }]);
  }

  /** As `run --until-end` does at that hour. */
  async runToEnd(hour: number, roles: Role[] = [checker, gate]): Promise<void> {
    this.nowMs = msAt(hour);
    await this.bus.ensureTopics(ownTopics(this.contract));
    const names = [...this.contract.tables.values()].map(({ topic }) => topic);
    const infos = await this.bus.describe(names);
    const until = { startedMs: this.nowMs, topics: new Map(names.map((name, at) => [name, infos[at]])) };
    for (const role of roles) {
      const workers = workersFor(this.context({ until }), [role]);
      await settle(workers);
      for (const worker of workers) await worker.stop();
    }
  }

  /** Moves the clock of a live run, which starts at the first call. Tables that are not `running` stand still. */
  async tick(hour: number, running = [...this.contract.tables.keys()]): Promise<void> {
    this.nowMs = msAt(hour);
    await this.bus.ensureTopics(ownTopics(this.contract));
    this.workers ??= workersFor(this.context(), [checker, gate]);
    await settle(this.workers.filter(({ table }) => running.includes(table.name)));
  }

  /** Stops a live run cleanly, and takes another contract for the next. */
  async restart(input?: ContractInput): Promise<void> {
    for (const worker of this.workers ?? []) await worker.stop();
    this.workers = undefined;
    if (input) this.contract = contractOf(input);
  }

  events(table: string) {
    return readEvents(this.bus, this.contract, table);
  }

  async verdicts(table: string): Promise<Verdict[]> {
    return (await this.events(table)).verdicts;
  }

  async status(name: string) {
    return (await statusIn(this.context())).tables.filter(({ table }) => table === name)[0];
  }

  async replay(selection: ReplaySelection) {
    const events: SentinelEvent[] = [];
    const result = await replayIn(this.context({ emit: (event) => events.push(event) }), selection);
    return { ...result, events, verdicts: events.filter((event) => event.type === 'verdict') };
  }
}
