import { randomUUID } from 'node:crypto';
import { Pager } from '../../consumers/pager.ts';
import type { Contract } from '../core/contract/contract.ts';
import { suggest } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import { iso } from '../core/time/duration.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import { rest } from '../runtime/alarm.ts';
import { type ListenOptions, withEndpoints } from '../runtime/health/endpoints.ts';
import { stoppingInTime } from '../runtime/supervisor.ts';
import type { Context } from '../runtime/task.ts';
import type { Hold } from '../sinks/dispatcher.ts';
import { type Delivery, deliveryOf } from '../sinks/lane.ts';
import { pagerMetrics } from '../sinks/pager-metrics.ts';
import { type Sink, sinksOf } from '../sinks/routes.ts';
import type { Page, PagerAlert } from '../sinks/sink.ts';
import type { Surroundings } from '../sinks/story.ts';
import { ownAlert } from '../sinks/watchdog.ts';
import { withContextAndLineage } from './with-lineage.ts';
import {
  type BusOptions,
  type ContractOptions,
  commandLine,
  folderOf,
  loadContract,
  SILENT,
} from './workspace.ts';

const PATIENCE_MS = 35 * SECOND_MS;

export interface PagerOptions extends ContractOptions, BusOptions, ListenOptions {
  /** Deliver what the topic holds now, then return. */
  readonly untilEnd?: boolean;
  /** With `untilEnd`: how long to keep trying a sink that fails. Default 35 s. */
  readonly patienceMs?: number;
  /** Stops it cleanly. */
  readonly signal?: AbortSignal;
  onDelivery?(delivery: Delivery): void;
}

export interface PagerResult {
  type: 'pager';
  /** `waiting` messages are kept for the next run. `problem` is why the last request failed, if it did. */
  sinks: { sink: string; sent: number; waiting: number; problem?: string }[];
  open: number;
  held: { incident: string; table: string; hold: Hold }[];
  /** Alerts that could not be decoded. */
  unreadable: number;
  /** Whether an incident is open, or one was paged. */
  critical: boolean;
}

/** Delivers alerts and the digest until the signal aborts or, with `untilEnd`, until they are delivered. */
export function pager(options: PagerOptions): Promise<PagerResult> {
  return withContextAndLineage(options, (context) => pagerIn(context, options));
}

export async function pagerIn(context: Context, options: Partial<PagerOptions>): Promise<PagerResult> {
  const { contract, now } = context;
  const { log = SILENT, signal = new AbortController().signal } = options;
  const around = surroundingsOf(contract, options);
  const sinks = sinksOf(around);
  for (const sink of sinks) sink.access();
  for (const table of unrouted(contract, sinks))
    log.warn({ table }, 'no entry of "notify" pages for this table');

  const counts = new Map(sinks.map(({ name }) => [name, { sent: 0, failed: 0, refused: 0 }]));
  let paged = false;
  const onDelivery = (delivery: Delivery): void => {
    const count = counts.get(delivery.sink);
    if (count) count[delivery.outcome]++;
    paged ||= delivery.state === 'opened';
    options.onDelivery?.(delivery);
  };
  const supervision = { context, log, signal };
  const running = new Pager(supervision, { ...around, sinks, onDelivery }, folderOf(options));
  const probes = {
    problems: () => running.problems(),
    metrics: () => pagerMetrics(running.isInCharge ? running.shift : undefined, counts, now()),
  };
  await withEndpoints(options, { name: contract.name, probes, log }, () =>
    stoppingInTime(
      supervision,
      options.untilEnd ? running.runToEnd(options.patienceMs ?? PATIENCE_MS) : running.runLive(),
    ),
  );

  const { shift } = running;
  const open = shift?.dispatcher.incidents.entries.size ?? 0;
  return {
    type: 'pager',
    sinks: [...counts].map(([sink, { sent }], at) => {
      const lane = shift?.lanes[at];
      return { sink, sent, waiting: lane?.queue.entries.size ?? 0, problem: lane?.problem };
    }),
    open,
    held: shift?.dispatcher.holds(now()) ?? [],
    unreadable: shift?.alerts.unreadable ?? 0,
    critical: paged || open > 0,
  };
}

export interface PagerTestOptions extends ContractOptions, Pick<BusOptions, 'brokers'> {
  /** One sink, by its name. Default: all. */
  readonly sink?: string;
  /** How long the test incident stays open, so that an escalation policy has time to ring. Default 0. */
  readonly holdMs?: number;
  /** Ends the hold early. */
  readonly signal?: AbortSignal;
  onDelivery?(delivery: Delivery): void;
}

export interface PagerTestResult {
  type: 'pager-test';
  /** `tables` are those whose incidents would page it. */
  sinks: { sink: string; ok: boolean; problem?: string; tables: string[] }[];
  /** Tables whose S2 incidents would page nobody. */
  unrouted: string[];
  ok: boolean;
}

/** Opens and resolves a made-up incident at each sink, with one try each. It needs no broker. */
export async function pagerTest(options: PagerTestOptions): Promise<PagerTestResult> {
  const contract = await loadContract(options.contract);
  const around = surroundingsOf(contract, options);
  const all = sinksOf(around);
  const chosen = all.filter(({ name }) => (options.sink ?? name) === name);
  if (chosen.length === 0) {
    const names = all.map(({ name }) => name);
    throw new SentinelError(
      'usage',
      `"notify" has no sink "${options.sink}". ${suggest(options.sink ?? '', names)}`,
    );
  }
  const opening = testAlert(around);
  const resolved: PagerAlert = {
    ...opening,
    id: `${opening.incident}/resolved`,
    state: 'resolved',
    resolution: 'the test is over',
  };
  const tell = async (sink: Sink, alert: PagerAlert): Promise<string | undefined> => {
    const page: Page = { kind: 'page', id: alert.id, queuedMs: Date.now(), alert, opening, isNews: true };
    const attempt = await sink.deliver(page, page.queuedMs);
    const failure = typeof attempt === 'string' ? undefined : attempt;
    options.onDelivery?.(deliveryOf(sink, page, failure ? 'failed' : 'sent', Date.now(), failure));
    return failure?.problem;
  };
  const sinks = await Promise.all(
    chosen.map(async (sink) => {
      let problem = await tell(sink, opening);
      if (!problem) {
        const spaced = rest(sink.driver.spacingMs, new AbortController().signal);
        await Promise.all([
          spaced,
          rest(options.holdMs ?? 0, options.signal ?? new AbortController().signal),
        ]);
        problem = await tell(sink, resolved);
      }
      const tables = [...contract.tables.values()].filter(({ name, owner }) =>
        (['S2', 'S3'] as const).some((severity) => sink.takes({ table: name, owner }, severity)),
      );
      return { sink: sink.name, ok: !problem, problem, tables: tables.map(({ name }) => name) };
    }),
  );
  return { type: 'pager-test', sinks, unrouted: unrouted(contract, all), ok: sinks.every(({ ok }) => ok) };
}

export function surroundingsOf(
  contract: Contract,
  options: Partial<ContractOptions> & BusOptions,
): Surroundings {
  const source = typeof options.contract === 'string' ? options.contract : 'sentinel.yaml';
  const where = ['-c', source, ...(options.brokers ? ['--brokers', options.brokers.join(',')] : [])];
  return { contract, command: (name, ...args) => commandLine([name, ...where, ...args]) };
}

function unrouted({ tables }: Contract, sinks: readonly Sink[]): string[] {
  return [...tables.values()]
    .filter(({ name, owner }) => !sinks.some((sink) => sink.takes({ table: name, owner }, 'S2')))
    .map(({ name }) => name);
}

function testAlert({ contract, command }: Surroundings): PagerAlert {
  const at = iso(Date.now());
  const incident = `${contract.name}/test/${randomUUID()}`;
  return {
    ...ownAlert(contract.name, 'test'),
    test: true,
    id: `${incident}/opened`,
    incident,
    state: 'opened',
    at,
    start: at,
    end: at,
    reason: 'this is "sentinel pager test". Nothing is wrong.',
    replay: command('status'),
  };
}
