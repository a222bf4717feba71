import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import type { Contract } from '../core/contract/contract.ts';
import { SentinelError } from '../core/errors.ts';
import type { Summary } from '../core/events.ts';
import { unenforcedNotices } from '../core/odcs/wording.ts';
import { checkerMetrics } from '../runtime/health/checker-metrics.ts';
import { type ListenOptions, withEndpoints } from '../runtime/health/endpoints.ts';
import { Monitor } from '../runtime/health/monitor.ts';
import { ownTopics } from '../runtime/state/topics.ts';
import {
  allOrNone,
  awaitVacancy,
  type Supervision,
  stoppingInTime,
  supervise,
  takenError,
} from '../runtime/supervisor.ts';
import type { Role } from '../runtime/task.ts';
import { ScanThreads } from '../runtime/threads/pool.ts';
import { withContextAndLineage } from './with-lineage.ts';
import {
  type BusOptions,
  type ContractOptions,
  folderOf,
  type Listeners,
  progressOf,
  SILENT,
} from './workspace.ts';

export interface RunOptions extends ContractOptions, BusOptions, Listeners, ListenOptions {
  /** Read to the end offsets seen at the start, then return. */
  readonly untilEnd?: boolean;
  /** Run one role alone. Default: the checker, and the gate for tables that have one. */
  readonly only?: 'checker' | 'gate';
  /** Scan threads; 0 for none. Default: as many as a backlog pays for, up to one less than the cores. */
  readonly threads?: number;
  /** Stops the run cleanly. */
  readonly signal?: AbortSignal;
}

/** Judges the contract's topics until the signal aborts or, with `untilEnd`, until they are read. */
export function run(options: RunOptions): Promise<Summary> {
  return withContextAndLineage(options, async (opened) => {
    const { contract, tally } = opened;
    for (const notice of unenforcedNotices(contract)) opened.emit(notice);
    const roles = [checker, gate].filter(({ name }) => (options.only ?? name) === name);
    const threads = scanThreadsOf(contract, options);
    const monitor = new Monitor({ ...opened, threads, onRead: progressOf('catching up', options) });
    const supervision = {
      context: monitor.context,
      log: options.log ?? SILENT,
      signal: options.signal ?? new AbortController().signal,
    };
    const work = () => (options.untilEnd ? runToEnd : runLive)(supervision, roles);
    const probes = { metrics: () => checkerMetrics(monitor), problems: () => monitor.problems() };
    await withEndpoints(options, { name: contract.name, probes, log: supervision.log }, () =>
      stoppingInTime(supervision, monitor.beatDuring(supervision, work)),
    ).finally(() => threads.close());
    return tally.summary(contract.tables.keys());
  });
}

function scanThreadsOf(contract: Contract, options: RunOptions): ScanThreads {
  const { name, kafka, registry, topics } = contract;
  const place = { home: contract.resolvePath('.'), brokers: options.brokers, folder: folderOf(options) };
  return new ScanThreads(
    { settings: { name, kafka, registry, topics }, ...place },
    options.log ?? SILENT,
    options.threads,
  );
}

async function runLive(supervision: Supervision, roles: readonly Role[]): Promise<void> {
  const { bus, contract } = supervision.context;
  await bus.ensureTopics(ownTopics(contract));
  await allOrNone(
    supervision,
    roles.map((role) => (each) => supervise(each, role)),
  );
}

async function runToEnd(supervision: Supervision, roles: readonly Role[]): Promise<void> {
  const { bus, contract, now } = supervision.context;
  const tables = [...contract.tables.values()];
  const startedMs = now();
  const infos = await bus.describe(tables.map(({ topic }) => topic));
  if (infos.every((info) => !info)) {
    const topics = tables.map(({ topic }) => topic).join(', ');
    const where = 'Check --brokers, or write rows first with "sentinel produce".';
    throw new SentinelError('usage', `None of the contract's topics exists (${topics}). ${where}`);
  }
  for (const role of roles) {
    if (tables.some(role.covers) && !(await awaitVacancy(supervision, role)))
      throw takenError(supervision.context);
  }
  await bus.ensureTopics(ownTopics(contract));
  const until = { startedMs, topics: new Map(tables.map(({ topic }, at) => [topic, infos[at]])) };
  // In turn, because the gate's end is where the checker stopped.
  for (const role of roles)
    await supervise({ ...supervision, context: { ...supervision.context, until } }, role);
}
