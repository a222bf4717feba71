import { AssertionError } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import { openEmbeddedLog } from '../bus/embedded/index.ts';
import { parseTime } from '../codecs/time-text.ts';
import { tableOf } from '../core/contract/contract.ts';
import { readDuration } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import type { Alert, SentinelEvent, Verdict } from '../core/events.ts';
import { iso } from '../core/time/duration.ts';
import { Zone } from '../core/time/zone.ts';
import { type ReleaseRequest, type ReleaseResult, requestRelease } from '../jobs/release.ts';
import { type ContractOptions, connect, contextOf, loadContract } from '../jobs/workspace.ts';
import { gatedTopics, ownTopics } from '../runtime/state/topics.ts';
import type { Context } from '../runtime/task.ts';
import { TopicTail } from '../runtime/topic-tail.ts';
import { settle, type Worker, workersFor } from '../runtime/worker.ts';
import { assertVerdict, type ExpectedVerdict } from './expectations.ts';
import { eventTimeOf, type Feeding, feedRows, type Row } from './feed.ts';
import { isolate } from './isolate.ts';

const FIRST_MOMENT = '2024-01-01T00:00:00Z';
const MARKER_WAIT_MS = 10;

/** A number is epoch milliseconds. Text without a zone is in UTC. */
export type Time = string | number | Date;

export interface TestBedOptions extends ContractOptions {
  /** Where the clock starts. Default 2024-01-01T00:00:00Z. */
  readonly now?: Time;
  /** Default: a temporary embedded log. The contract's own `kafka`, `registry` and `notify` are never used. */
  readonly brokers?: readonly string[];
  /** A schema registry's URL, for a pipeline that writes with one. */
  readonly registry?: string;
  /** Put before the name and every topic. Default: a random one on Kafka, so that tests can share a broker. */
  readonly prefix?: string;
  /** Of each table's topic. Default 1. */
  readonly partitions?: number;
}

export interface FeedOptions {
  /** Leave the clock where it is. Default: it moves on to the latest of the rows' times. */
  readonly keepClock?: boolean;
}

export async function openTestBed(options: TestBedOptions): Promise<TestBed> {
  const {
    brokers,
    registry,
    partitions = 1,
    prefix = brokers ? `test-${randomUUID().slice(0, 8)}.` : '',
  } = options;
  const nowMs = epochOf(options.now ?? FIRST_MOMENT);
  const contract = isolate(await loadContract(options.contract), { prefix, registry });
  const folder = await mkdtemp(join(tmpdir(), 'sentinel-test-'));
  const opening = brokers
    ? connect(contract, { brokers })
    : openEmbeddedLog(join(folder, 'log'), { sync: false });
  try {
    const bus = await opening;
    // The test's times may be long past, and any retention would delete the records at once.
    const inputs = [...new Set([...contract.tables.values()].map(({ topic }) => topic))];
    const specs = inputs.map((name) => ({ name, partitions, retentionMs: Infinity }));
    await bus.ensureTopics([...specs, ...ownTopics(contract)]);
    return new TestBed({ context: contextOf(contract, bus, options), partitions, folder }, nowMs);
  } catch (error) {
    await opening.then((bus) => bus.close()).catch(() => {});
    await rm(folder, { recursive: true });
    throw error;
  }
}

/** Await each call before the next. When it returns, the checker and the gate have done all they can. */
export class TestBed {
  /** Everything published so far, in order. */
  readonly events: SentinelEvent[] = [];
  private readonly context: Context;
  private readonly workers: Worker[];

  constructor(
    private readonly feeding: Feeding,
    private nowMs: number,
  ) {
    this.context = { ...feeding.context, now: () => this.nowMs, emit: (event) => this.events.push(event) };
    this.workers = workersFor(this.context, [checker, gate]);
  }

  get now(): Date {
    return new Date(this.nowMs);
  }

  /** For the code under test to write to, or with `part` to read from. */
  topic(table: string, part?: 'clean' | 'quarantine'): string {
    const found = tableOf(this.context.contract, table);
    if (part && !found.gate)
      throw usage(`${table} has no gate, so it has no ${part} topic. Set "gate: true".`);
    return part ? gatedTopics(found)[part] : found.topic;
  }

  feed(table: string, rows: Iterable<Row>, options?: FeedOptions): Promise<void> {
    return this.feedTogether({ [table]: rows }, options);
  }

  /** For tables whose rows come over the same hours. Fed in turn, each would be silent while the clock moved. */
  async feedTogether(rows: Record<string, Iterable<Row>>, { keepClock }: FeedOptions = {}): Promise<void> {
    const feeds = Object.entries(rows).map(([name, each]) => ({
      table: tableOf(this.context.contract, name),
      all: [...each],
    }));
    // A checker that started after the rows came would call them backfill.
    if (!this.workers[0].isOpen) await this.catchUp();
    for (const { table, all } of keepClock ? [] : feeds) {
      for (const row of all) this.nowMs = Math.max(this.nowMs, eventTimeOf(table, row) || -Infinity);
    }
    for (const { table, all } of feeds)
      await feedRows({ ...this.feeding, context: this.context }, table, all);
    await this.catchUp();
  }

  /** Moves the clock on by a duration such as '15m', or by milliseconds. */
  advance(by: string | number): Promise<void> {
    const byMs = typeof by === 'number' ? by : readDuration(by);
    if (byMs === undefined) return Promise.reject(usage(`"${by}" is not a duration such as 30s, 15m or 2d.`));
    return this.advanceTo(this.nowMs + byMs);
  }

  async advanceTo(time: Time): Promise<void> {
    const timeMs = epochOf(time);
    if (timeMs < this.nowMs)
      throw usage(`The clock is at ${iso(this.nowMs)}, and cannot go back to ${iso(timeMs)}.`);
    // What the code under test has written arrived before the time passed.
    await this.catchUp();
    this.nowMs = timeMs;
    await this.catchUp();
  }

  /** Judges every window that holds a row, and static tables, without waiting for the clock. */
  async finish(): Promise<void> {
    const { bus, contract } = this.context;
    await this.catchUp();
    for (const worker of this.workers) await worker.stop();
    const tables = [...contract.tables.values()];
    const infos = await bus.describe(tables.map(({ topic }) => topic));
    const closes = tables.map(({ grid, rules, static: isStatic }) =>
      isStatic ? this.nowMs : grid.startOf(grid.indexOf(this.nowMs) + 1) + rules.graceMs,
    );
    const until = {
      startedMs: Math.max(...closes),
      topics: new Map(tables.map(({ topic }, at) => [topic, infos[at]])),
    };
    for (const role of [checker, gate]) {
      const workers = workersFor({ ...this.context, until }, [role]);
      await this.catchUp(workers);
      for (const worker of workers) await worker.stop();
    }
  }

  /** As `sentinel release`: clears the table, or with `windows` releases or discards held ones. */
  async release(
    table: string,
    request: Pick<ReleaseRequest, 'windows' | 'discard'> = {},
  ): Promise<ReleaseResult> {
    const result = await requestRelease(this.context, { ...request, table, who: 'a test', why: 'a test' });
    await this.catchUp();
    return result.state === 'queued' ? { ...result, state: 'done' } : result;
  }

  verdicts(table: string): Verdict[] {
    return this.eventsOf(table).filter((event) => event.type === 'verdict');
  }

  alerts(table?: string): Alert[] {
    return (table === undefined ? this.events : this.eventsOf(table)).filter(
      (event) => event.type === 'alert',
    );
  }

  /** Checks the window that holds the time `at`, or else the last one judged. It throws an AssertionError. */
  expectVerdict(table: string, { at, ...expected }: ExpectedVerdict & { readonly at?: Time }): Verdict {
    const time = at === undefined ? undefined : iso(epochOf(at));
    const verdict = this.verdicts(table).findLast(({ start, end }) => !time || (start <= time && time < end));
    if (!verdict) {
      const advice = 'A window closes after its end plus `grace`: call advance() or finish().';
      throw new AssertionError({
        message: `${table} has no verdict${time ? ` for ${time}` : ''} yet. ${advice}`,
      });
    }
    assertVerdict(verdict, expected);
    return verdict;
  }

  /** The records that the gate has written, byte for byte. `quarantine` keeps those that were released since. */
  async gated(
    table: string,
    part: 'clean' | 'quarantine',
  ): Promise<{ key: Buffer | null; value: Buffer | null }[]> {
    const records = [];
    for await (const some of new TopicTail(this.context.bus, [this.topic(table, part)]).toEnd(true))
      records.push(some.map(({ key, value }) => ({ key, value })));
    return records.flat();
  }

  /** Topics on Kafka are left as they are. */
  async close(): Promise<void> {
    for (const worker of this.workers) await worker.drop();
    await this.context.bus.close();
    await rm(this.feeding.folder, { recursive: true, force: true });
  }

  private eventsOf(table: string): SentinelEvent[] {
    const { name } = tableOf(this.context.contract, table);
    return this.events.filter((event) => event.table === name);
  }

  /** Kafka shows a transaction a moment after its commit, so it goes on until nothing has moved. */
  private async catchUp(workers = this.workers): Promise<void> {
    const { bus, contract } = this.context;
    const topics = ownTopics(contract).map(({ name }) => name);
    for (let before = ''; ; ) {
      await settle(workers);
      const ranges = (await bus.describe(topics)).flatMap((info) => info?.partitions ?? []);
      const after = JSON.stringify(ranges);
      if (ranges.some(({ end, highWatermark }) => end < highWatermark)) await delay(MARKER_WAIT_MS);
      else if (after === before) return;
      before = after;
    }
  }
}

function epochOf(time: Time): number {
  const timeMs = typeof time === 'string' ? parseTime(time, Zone.named('UTC')) : Number(time);
  if (Number.isFinite(timeMs)) return timeMs;
  throw usage(`"${time}" is not a time such as 2024-01-01T09:00:00Z.`);
}

function usage(message: string): SentinelError {
  return new SentinelError('usage', message);
}
