import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openEmbeddedLog } from '../../src/bus/embedded/index.ts';
import { init, run } from '../../src/index.ts';
import {
  accountChanges,
  asRecords,
  customers,
  customerUpserts,
  fill,
  iso,
  orders,
  rowsOf,
  START_MS,
  scratch,
} from './init-support.ts';

async function estate(...topics) {
  const folder = join(scratch().folder, 'log');
  const bus = await openEmbeddedLog(folder, { sync: false });
  onTestFinished(() => bus.close());
  for (const [topic, records] of topics) await fill(bus, topic, records);
  return { folder, infer: (...patterns) => init({ topics: patterns, folder }) };
}

it('finds envelopes, their keys and the disorder, and the contract runs quietly', async () => {
  const late = (at, random) => ({
    placed_at: iso(START_MS + at * 6000 - random.below(600_000)),
    account_id: 0,
  });
  const { folder, infer } = await estate(
    [{ name: 'db.public.accounts' }, accountChanges()],
    [{ name: 'customers', compact: true }, customerUpserts()],
    [{ name: 'orders', partitions: 3 }, asRecords(orders(6000, late))],
  );
  const { contract, text } = await infer('*');
  const { accounts, customers, orders: found } = contract.tables;
  expect(accounts).toMatchObject({ topic: 'db.public.accounts', envelope: 'debezium', key: ['id'] });
  expect(customers).toMatchObject({ envelope: 'upsert', static: true, key: ['id'] });
  expect(found).toMatchObject({
    time: 'placed_at',
    grace: '30m',
    references: [{ to: 'customers' }, { to: 'accounts' }],
  });
  const summary = await run({ contract, folder, untilEnd: true });
  expect(summary.critical).toBe(false);
  expect(summary.tables.find(({ table }) => table === 'orders')).toMatchObject({ rows: 6000, late: 0 });
  // What the checker has since written is no feed.
  expect((await infer('*')).text).toBe(text);
}, 60_000);

it('takes a parent that was loaded at once for a lookup table', async () => {
  const { infer } = await estate(
    [{ name: 'customers' }, customers().map((row) => [null, row, Date.now()])],
    [{ name: 'orders' }, asRecords(orders(1000))],
  );
  const { tables } = (await infer('*')).contract;
  expect(tables.customers.static).toBe(true);
  expect(tables.orders.references).toEqual([{ columns: ['customer_id'], to: 'customers', baseline: '0%' }]);
});

it('samples the end of a long topic, and is not fooled by a key that holds for one snapshot', async () => {
  const perDay = 20_000;
  const filler = Object.fromEntries(rowsOf(497, (at) => [`c${at}`, null]));
  const records = rowsOf(2 * perDay, (at) => {
    const timeMs = START_MS + (at * 86_400_000) / perDay;
    const row = { account_id: at % perDay, as_of: iso(timeMs).slice(0, 10), read_at: iso(timeMs) };
    // So many columns leave room for only 16,000 rows.
    return [null, at === 2 * perDay - 1 ? { ...row, ...filler } : row, timeMs];
  });
  const { tables, text } = await (await estate([{ name: 'balances' }, records])).infer('balances');
  expect(text).toContain('the latest 16,000 records');
  expect(tables[0]).toMatchObject({ time: 'read_at', key: ['account_id', 'as_of'] });
}, 60_000);

it('keeps an empty topic, leaves out one that it cannot decode, and refuses one that is not there', async () => {
  const { infer } = await estate([{ name: 'empty' }, []], [{ name: 'opaque' }, [[null, 'text', START_MS]]]);
  const { contract, unreadable } = await infer('*');
  expect([contract.tables, unreadable]).toEqual([{ empty: null }, ['opaque']]);
  await expect(infer('opaque')).rejects.toThrow(/could not be decoded.*--registry/);
  await expect(infer('emty')).rejects.toThrow('Did you mean "empty"?');
});
