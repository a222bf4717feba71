import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { buildContract } from '../../src/core/contract/contract.ts';
import { HOUR_MS } from '../../src/core/time/zone.ts';
import { SILENT } from '../../src/jobs/workspace.ts';
import { Dispatcher } from '../../src/sinks/dispatcher.ts';
import { Shelf } from '../../src/sinks/ledger.ts';
import { startPagerDuty, startWebhook } from './stand-ins.ts';
import { alertOf, deskOf, SOON, told } from './support.ts';

const child = { references: [{ columns: ['order'], to: 'orders' }] };
const ESTATE = {
  tables: {
    orders: { owner: 'shop', key: ['id'] },
    payments: child,
    refunds: child,
    ledger: { owner: 'finance' },
    stock: {},
  },
  lineage: { jobs: { export: { writes: ['ledger', 'stock'] } }, reports: { Revenue: { reads: 'orders' } } },
};
const SHAPES = {
  orders: { check: 'freshness', column: undefined },
  payments: { check: 'orphans', column: 'order' },
  refunds: { check: 'orphans', column: 'order' },
};
/** Each incident is named after its table. */
const on = (table, state = 'opened', more = {}) =>
  alertOf(table, state, { table, ...SHAPES[table], ...more });
const opened = (hook) => told(hook).filter((line) => line.endsWith('opened'));

async function hooked() {
  const hook = await startWebhook();
  const desk = await deskOf({ ...ESTATE, notify: [{ webhook: hook.url }] });
  /** Each call is a pager's whole life. */
  const deliver = async (...alerts) => {
    await desk.publish(...alerts);
    return desk.runToEnd();
  };
  return { hook, desk, deliver };
}

it('leads with the cause when alerts come together', async () => {
  const { hook, deliver } = await hooked();
  const { held } = await deliver(on('payments'), on('orders'), on('refunds'));
  expect(hook.accepted).toMatchObject([
    {
      incident: 'orders',
      symptoms: [
        { table: 'payments', check: 'orphans', role: 'symptom', why: 'its parent orders is late' },
        { table: 'refunds' },
      ],
    },
  ]);
  expect(held.map(({ hold }) => hold)).toEqual(['symptom', 'symptom']);
  await deliver(on('orders', 'resolved'), on('payments', 'resolved'), on('refunds', 'resolved'));
  expect(told(hook)).toEqual(['orders opened', 'orders resolved']);
});

it.each([
  ['orders', 'payments', 'refunds'],
  ['payments', 'orders', 'refunds'],
  ['refunds', 'payments', 'orders'],
  ['stock', 'ledger'],
])('pages once, across restarts, for %s then %s', async (...tables) => {
  const { hook, deliver } = await hooked();
  for (const table of tables) await deliver(on(table));
  const [first, ...rest] = tables;
  expect(told(hook)).toEqual([`${first} opened`, ...rest.map(() => `${first} escalated`)]);
  expect(
    hook.accepted
      .at(-1)
      .symptoms.map(({ table }) => table)
      .sort(),
  ).toEqual(rest.toSorted());

  // What outlasts the page is one page again.
  await deliver(on(first, 'resolved'));
  expect(opened(hook)).toEqual([`${first} opened`, `${rest.includes('orders') ? 'orders' : rest[0]} opened`]);
});

it('makes one PagerDuty alert, which names the symptoms and what is downstream', async () => {
  const service = await startPagerDuty();
  const desk = await deskOf({ ...ESTATE, notify: [service.route] });
  await desk.publish(on('payments'), on('orders'));
  await desk.runToEnd();
  expect(service.alerts).toHaveLength(1);
  expect(service.alerts[0].payload.custom_details).toMatchObject({
    Symptoms: 'payments orphans(order): 10 of 20 rows are null (its parent orders is late)',
    Affects: expect.stringContaining('Downstream, nearest first: Revenue (report).'),
  });
});

it.each([
  [
    'began much later',
    on('payments', 'opened', { start: '2024-03-04T09:00:00Z', at: '2024-03-04T09:15:00Z' }),
  ],
  ['has another fault too', on('payments', 'opened', { related: [{ check: 'nulls', column: 'note' }] })],
  ['is a halt', on('payments', 'opened', { severity: 'S3' })],
  ['is unrelated', on('stock')],
])('pages for an incident that %s', async (_, alert) => {
  const { hook, deliver } = await hooked();
  await deliver(on('orders'), alert);
  expect(opened(hook)).toHaveLength(2);
});

it('pages for orphans whose parent is faulty but not late, and for a symptom that gains a fault', async () => {
  const { hook, deliver } = await hooked();
  await deliver(on('orders', 'opened', { check: 'nulls' }), on('payments'), on('refunds'));
  expect(opened(hook)).toEqual(['orders opened', 'payments opened']);
  await deliver(on('refunds', 'escalated', { check: 'drift', column: 'amount' }));
  expect(told(hook).slice(2)).toEqual(['refunds opened', 'refunds escalated']);
});

it('does not wait behind a page that its sink was not given, or refused', async () => {
  const [shop, finance] = [await startWebhook(), await startWebhook()];
  const notify = [{ webhook: shop.url }, { webhook: finance.url, table: 'payments' }];
  const desk = await deskOf({ ...ESTATE, notify });
  shop.faults.push(400, 400);
  await desk.publish(on('orders'), on('payments'));
  await desk.runToEnd();
  expect(told(finance)).toEqual(['payments opened']);
  await desk.runToEnd();
  expect(told(shop)).toEqual(['payments opened']);
});

it('gives a symptom time to end after its cause, and then pages', async () => {
  const { hook, desk } = await hooked();
  desk.clock.nowMs = Date.now();
  await desk.edit({ pager: { digest: false, deadAfter: false } });
  await desk.publish(on('orders'), on('payments'), on('refunds'));
  desk.start();
  await desk.publish(on('orders', 'resolved'), on('stock'));
  await vi.waitFor(() => expect(told(hook)).toContain('stock opened'), SOON);
  await desk.publish(on('payments', 'resolved'));
  desk.clock.nowMs += HOUR_MS;
  await vi.waitFor(() => expect(told(hook)).toContain('refunds opened'), SOON);
  expect(told(hook)).toEqual(['orders opened', 'orders resolved', 'stock opened', 'refunds opened']);
});

it('leaves no open incident off an open page, whatever comes and goes', () => {
  const contract = buildContract(ESTATE);
  const batches = fc.array(fc.array(fc.constantFrom(...Object.keys(ESTATE.tables)), { maxLength: 4 }));
  const lookout = { beats: new Map(), silences: new Map() };
  const property = fc.property(batches, (all) => {
    const pages = new Map();
    const add = ({ alert }) =>
      alert.state === 'resolved' ? pages.delete(alert.incident) : pages.set(alert.incident, alert);
    const lane = { id: 'only', sink: { takes: () => true }, hasRefused: () => false, add };
    const open = new Map();
    const stored = new Map();
    let count = 0;
    /** Ends the table's incident, or opens one. */
    const flip = (table) => {
      const known = open.get(table);
      const incident = known ?? `${table}/${count++}`;
      if (!open.delete(table)) open.set(table, incident);
      return {
        alert: alertOf(incident, known ? 'resolved' : 'opened', { table, ...SHAPES[table] }),
        writtenMs: 0,
      };
    };
    /** A pager that knows only what the last one committed. */
    const shift = (work) => {
      const changes = new Map();
      const shelf = new Shelf('incidents', structuredClone(stored), changes);
      work(new Dispatcher(contract, shelf, [lane], lookout, SILENT));
      for (const [key, value] of changes)
        value ? stored.set(key.split(' ')[1], value) : stored.delete(key.split(' ')[1]);
    };
    for (const [at, tables] of all.entries()) {
      const laterMs = (at + 1) * HOUR_MS;
      shift((dispatcher) => dispatcher.take(tables.map(flip), at * HOUR_MS));
      shift((dispatcher) => dispatcher.dispatch(dispatcher.ready(laterMs), laterMs));
      const shown = new Set(
        [...pages.values()].flatMap((page) =>
          [page, ...(page.symptoms ?? [])].map(({ incident }) => incident),
        ),
      );
      expect([...open.values()].filter((incident) => !shown.has(incident))).toEqual([]);
      // The estate has two causes: the parent and the job.
      expect(pages.size).toBeLessThanOrEqual(2);
    }
  });
  fc.assert(property, { seed: 9, numRuns: 300 });
});
