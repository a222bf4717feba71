import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import type { Contract } from '../../src/core/contract/contract.ts';
import { pagerIn } from '../../src/jobs/pager.ts';
import { connect, contextOf, loadContract } from '../../src/jobs/workspace.ts';
import { Outbox } from '../../src/runtime/outbox.ts';
import { ownTopics } from '../../src/runtime/state/topics.ts';
import { folder } from '../codecs/files/support.ts';

const TABLES = {
  orders: { owner: 'shop', time: 'at', key: ['id'], nulls: ['note'] },
  ledger: { owner: 'finance' },
};

export function alertOf(incident, state = 'opened', more = {}) {
  const { table = 'orders', name = 'sentinel' } = more;
  return {
    type: 'alert',
    id: `${incident}/${state}`,
    name,
    table,
    topic: table,
    owner: TABLES[table]?.owner ?? null,
    incident,
    state,
    severity: 'S2',
    at: '2024-03-04T03:15:00.000Z',
    start: '2024-03-04T03:00:00.000Z',
    end: '2024-03-04T03:15:00.000Z',
    check: 'nulls',
    column: 'note',
    value: 0.5,
    reference: 0,
    reason: '10 of 20 rows are null',
    offsets: [{ partition: 0, from: '100', to: '119' }],
    backfill: false,
    replay: 'sentinel replay --table orders',
    ...(state === 'resolved' && { resolution: 'healthy again' }),
    ...more,
  };
}

/** A contract on disk and its log. `clock.nowMs` stands in for the time once it is set. */
export async function deskOf(settings) {
  const file = join(folder(), 'sentinel.yaml');
  const clock = { nowMs: undefined };
  const logs = [];
  const record = (...parts) => logs.push(JSON.stringify(parts));
  const log = { debug() {}, info: record, warn: record, error: record };
  let contract: Contract;
  const edit = async (changes) => {
    writeFileSync(file, stringify({ tables: TABLES, pager: { digest: false }, ...settings, ...changes }));
    contract = await loadContract(file);
  };
  await edit({});
  const bus = await connect(contract, { contract: file });
  onTestFinished(() => bus.close());
  await bus.ensureTopics(ownTopics(contract));
  const context = () => ({ ...contextOf(contract, bus, {}), now: () => clock.nowMs ?? Date.now() });

  return {
    file,
    bus,
    clock,
    logs,
    edit,
    context,
    async publish(...events) {
      const outbox = await Outbox.open(context());
      for (const event of events) outbox.publish(event);
      await bus.append(outbox.take().writes);
    },
    runToEnd: (options) => pagerIn(context(), { untilEnd: true, log, ...options }),
    start(options) {
      const stopping = new AbortController();
      const ended = pagerIn(context(), { log, signal: stopping.signal, ...options });
      const stop = () => {
        stopping.abort();
        return ended;
      };
      onTestFinished(stop);
      return { stop };
    },
  };
}

export const told = (service) => service.accepted.map(({ incident, state }) => `${incident} ${state}`);
export const SOON = { timeout: 30_000, interval: 20 };
