import { expect, it, onTestFinished } from 'vitest';
import { openTestBed } from '../../src/testing/index.ts';
import { withSchema } from '../runtime/support/log.ts';

async function bedOf(contract) {
  const bed = await openTestBed({ contract });
  onTestFinished(() => bed.close());
  return bed;
}

const at = (time) => `2024-01-01T${time}:00Z`;
const orders = { time: 'at', key: ['id'] };

it.each([
  ['JSON', { tables: { orders } }],
  ['Avro', withSchema({ tables: { orders: { ...orders, framing: 'confluent' } } })],
])('feeds %s in the order given, with raw bytes and tombstones', async (_, contract) => {
  const unset = `\${NOT_SET}`;
  const bed = await bedOf({
    ...contract,
    window: '1h',
    kafka: { brokers: [unset] },
    registry: { url: unset },
  });
  await bed.feed('orders', [
    { id: 1, at: at('00:10') },
    { id: 2n, at: new Date(at('01:30')) },
    { id: 3, at: at('00:20') },
    Buffer.from([0xff]),
    null,
  ]);
  expect(bed.now).toEqual(new Date(at('01:30')));
  await bed.feed('orders', [{ id: 4, at: at('09:00') }], { keepClock: true });
  await bed.finish();
  expect(bed.verdicts('orders')).toMatchObject([
    { rows: 1, late: 0 },
    { rows: 1, late: 1, undecodable: 1, tombstones: 1, badTime: 1 },
  ]);
});

it('says what every check found when an expectation fails, and what to do about misuse', async () => {
  const bed = await bedOf({ tables: { orders } });
  await bed.feed(
    'orders',
    [1, 1].map((id) => ({ id, at: at('00:10') })),
  );
  expect(() => bed.expectVerdict('orders', {})).toThrow('call advance() or finish()');
  await bed.advanceTo(at('00:25'));
  expect(
    bed.expectVerdict('orders', { at: at('00:10'), checks: { 'duplicates(id)': 'critical' } }).rows,
  ).toBe(2);
  expect(() => bed.expectVerdict('orders', { status: 'OK', checks: { nuls: 'ok' } })).toThrow(
    /status is CRITICAL, expected OK\n {2}nuls is not a check of this table.*critical duplicates\(id\): /s,
  );
  await expect(bed.advanceTo(at('00:00'))).rejects.toThrow('cannot go back');
  await expect(bed.feed('order', [])).rejects.toThrow('Did you mean "orders"?');
});

it('feeds tables together, so that neither is silent while the other moves the clock', async () => {
  const items = { ...orders, references: [{ columns: ['id'], to: 'orders' }] };
  const bed = await bedOf({ window: '1h', tables: { orders, items } });
  for (const hour of [0, 3]) {
    const rows = Array.from({ length: 180 }, (_, minute) => {
      const id = hour * 60 + minute;
      return { id, at: new Date(Date.parse(at('00:00')) + id * 60_000) };
    });
    await bed.feedTogether({ orders: rows, items: rows });
  }
  await bed.finish();
  expect(bed.verdicts('items')).toMatchObject(Array(6).fill({ status: 'OK', rows: 60, late: 0 }));
});
