/** Shares a role's tables with other instances through the group protocol, and runs this instance's share. */
import { once, setMaxListeners } from 'node:events';
import { setTimeout as delay, setImmediate as yieldTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Membership } from '../bus/port.ts';
import type { Table } from '../core/contract/table.ts';
import { hasCode, SentinelError } from '../core/errors.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import { RegistryOutage } from './schemas/registry-link.ts';
import type { Context, Role } from './task.ts';
import { Turns } from './turns.ts';
import { type Worker, workersFor } from './worker.ts';

const SESSION_TIMEOUT_MS = 10 * SECOND_MS;
/** How long a table that gets no records waits before it looks at the clock, and whether it is still ours. */
const LEAST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 10 * SECOND_MS;
/** Many tables each wait longer, so that an idle instance looks about ten times a second in all. */
const WAIT_PER_TABLE_MS = 100;
/** A wait is no more than this share of the table's grace or idle time, which the clock measures. */
const WAIT_SHARE = 1 / 20;
const ASSIGNMENT_POLL_MS = 200;
const LONGEST_BACKOFF_MS = 10 * SECOND_MS;
/** Within the 10 s that Docker allows between SIGTERM and SIGKILL, with leaving the group added. */
const STOP_TIMEOUT_MS = 7 * SECOND_MS;

export interface Supervision {
  readonly context: Context;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

export function sessionTimeoutMs({ contract }: Context): number {
  return contract.kafka?.sessionTimeout ?? SESSION_TIMEOUT_MS;
}

/** Whether the role has no instance, once one that was killed has had time to drop out. */
export async function awaitVacancy({ context, log, signal }: Supervision, role: Role): Promise<boolean> {
  const group = role.group(context.contract);
  const deadlineMs = performance.now() + sessionTimeoutMs(context) + 3 * SECOND_MS;
  for (let first = true; (await context.bus.members(group)) > 0; first = false) {
    signal.throwIfAborted();
    if (performance.now() > deadlineMs) return false;
    if (first) log.warn({ group }, 'another instance is in the group; waiting to see whether it is alive');
    await delay(ASSIGNMENT_POLL_MS);
  }
  return true;
}

export function takenError({ contract }: Context): SentinelError {
  return new SentinelError(
    'busy',
    `A live instance named "${contract.name}" is judging these tables, and --until-end does not take them over. ` +
      'Stop it first, or use a contract with another name.',
  );
}

/** Returns when the signal aborts or, in a run with `until`, when every table is done. */
export async function supervise(supervision: Supervision, role: Role): Promise<void> {
  const { context } = supervision;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const workers = workersFor({ ...context, stopping: stop.signal, turns: new Turns(stop.signal) }, [role]);
  if (workers.length === 0) return;
  const membership = await context.bus.join({
    group: role.group(context.contract),
    units: workers.map(({ table }) => ({ id: table.name, topic: table.topic })),
    sessionTimeoutMs: sessionTimeoutMs(context),
  });
  context.onJoin?.(role, membership);
  try {
    await allOrNone(
      supervision,
      workers.map((worker) => (each) => {
        each.signal.onabort = () => stop.abort();
        return work(each, membership, worker);
      }),
    );
  } finally {
    await membership.leave();
  }
}

/** Runs the jobs together. The first to fail stops the others, and its error is thrown once they have ended. */
export async function allOrNone(
  supervision: Supervision,
  jobs: readonly ((each: Supervision) => Promise<void>)[],
): Promise<void> {
  const failure = new AbortController();
  const shared = { ...supervision, signal: AbortSignal.any([supervision.signal, failure.signal]) };
  // Each job may sleep on it, and past ten Node prints a warning of a leak.
  setMaxListeners(0, shared.signal);
  await Promise.all(jobs.map((job) => job(shared).catch((error: unknown) => failure.abort(error))));
  if (failure.signal.aborted) throw failure.signal.reason;
}

/** Calls to a broker that is down are retried for longer than a stop can wait. The caller then closes the bus. */
export async function stoppingInTime({ log, signal }: Supervision, job: Promise<void>): Promise<void> {
  const ended = new AbortController();
  const timeout = async (): Promise<void> => {
    if (!signal.aborted) await once(signal, 'abort', { signal: ended.signal });
    await delay(STOP_TIMEOUT_MS, undefined, { signal: ended.signal });
    log.warn('stopping without a last commit; the next run takes up the work from the one before');
  };
  await Promise.race([job, timeout()]).finally(() => ended.abort());
}

async function work(
  { context, log: runLog, signal }: Supervision,
  membership: Membership,
  worker: Worker,
): Promise<void> {
  const unit = worker.table.name;
  const log = runLog.child({ role: worker.role.name, table: unit });
  const waitMs = idleWaitMs(context, worker.table);
  let failures = 0;
  let outage: RegistryOutage | undefined;
  while (!signal.aborted) {
    try {
      const mine = membership.assigned().has(unit) && (worker.isOpen || (await membership.confirm(unit)));
      if (!mine) {
        if (context.until && (await context.bus.members(worker.role.group(context.contract))) > 1)
          throw takenError(context);
        if (worker.isOpen) log.info('handed over to another instance');
        // The new owner fences this writer and takes up the work from the last commit.
        await worker.drop();
        await delay(ASSIGNMENT_POLL_MS);
        continue;
      }
      // The table's state is restored once the registry answers, not for each attempt.
      await outage?.retry();
      outage = undefined;
      if (!worker.isOpen && !context.until) log.info('taking up the table');
      if ((await worker.step(waitMs)) === 'done') break;
      failures = 0;
      await yieldTurn();
    } catch (error) {
      outage = error instanceof RegistryOutage ? error : undefined;
      const recoverable =
        error instanceof SentinelError &&
        (outage || error.retriable || ['fenced', 'gone'].includes(error.code));
      if (context.until && hasCode(error, 'fenced')) throw takenError(context);
      if (context.until || !recoverable) throw error;
      const next = outage ? 'The table waits for the registry.' : 'Starting again from the last commit.';
      log.warn({ code: error.code }, `${error.message} ${next}`);
      await pause(Math.min(LONGEST_BACKOFF_MS, 100 * 2 ** failures++), signal);
    }
  }
  await worker.stop().catch((error: unknown) => {
    if (!hasCode(error, 'fenced')) throw error;
  });
}

function idleWaitMs({ contract, until }: Context, { rules, idleMs = Infinity }: Table): number {
  const wantedMs = until ? 0 : contract.tables.size * WAIT_PER_TABLE_MS;
  const allowedMs = Math.min(LONGEST_WAIT_MS, Math.min(rules.graceMs, idleMs) * WAIT_SHARE);
  return Math.max(LEAST_WAIT_MS, Math.min(wantedMs, allowedMs));
}

async function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  for (let left = durationMs; left > 0 && !signal.aborted; left -= ASSIGNMENT_POLL_MS) {
    await delay(Math.min(left, ASSIGNMENT_POLL_MS));
  }
}
