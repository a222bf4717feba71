/** Sees a person's request through, whether or not an instance is running. */
import { setTimeout as delay } from 'node:timers/promises';
import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import { tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import { type Request, sendCommand } from '../runtime/state/commands.ts';
import { commandTopic } from '../runtime/state/topics.ts';
import type { Context } from '../runtime/task.ts';
import { settle, Worker } from '../runtime/worker.ts';

const WAIT_MS = 20 * SECOND_MS;
const POLL_MS = 200;

/** Sends a request that the table's checker acts on. */
export async function carryOut(context: Context, request: Request): Promise<'done' | 'queued'> {
  const { bus, contract } = context;
  const table = tableOf(contract, request.table);
  const [info] = await bus.describe([commandTopic(contract)]);
  await sendCommand(bus, contract, request, context.now());
  return seeThrough(context, table, async () => {
    const { checkpoint } = await readTableState(bus, contract, table, false);
    return (checkpoint?.commandsOffset ?? 0) > (info?.partitions[0].highWatermark ?? 0);
  });
}

export async function seeThrough(
  context: Context,
  table: Table,
  isDone: () => Promise<boolean>,
): Promise<'done' | 'queued'> {
  await standIn(context, table);
  for (const deadlineMs = performance.now() + WAIT_MS; performance.now() < deadlineMs; await delay(POLL_MS)) {
    if (await isDone()) return 'done';
  }
  return 'queued';
}

/** Does the work of a role that no instance is running, without reading any new rows. */
async function standIn(context: Context, table: Table): Promise<void> {
  for (const role of [checker, gate].filter(({ covers }) => covers(table))) {
    if ((await context.bus.members(role.group(context.contract))) > 0) continue;
    const worker = new Worker({ ...context, commandsOnly: true }, role, table);
    await settle([worker]);
    await worker.stop();
  }
}
