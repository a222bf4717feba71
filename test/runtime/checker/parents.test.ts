import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import { checkOf, msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

type Settings = ContractInput['tables'][string];

const references = [{ columns: ['ref'], to: 'orders' }];
const contractWith = (parent: Settings = {}, child: Settings = {}): ContractInput => ({
  window: '1h',
  tables: { orders: { time: 'at', key: ['id'], ...parent }, lines: { time: 'at', references, ...child } },
});
const linesOf = (from: number, to: number, hoursBack = 0) =>
  rowsOf(from, to, ({ id }) => ({ ref: id - hoursBack * 1000 }));
const orphansOf = async (stage: Awaited<ReturnType<typeof stageOf>>, table = 'lines') =>
  (await stage.verdicts(table)).map((verdict) => {
    const orphans = checkOf(verdict, 'orphans');
    return `${orphans?.count} ${orphans?.outcome}`;
  });

describe('a child', () => {
  test('waits for a parent whose checker is behind', async () => {
    const stage = await stageOf(contractWith());
    await stage.send('orders', rowsOf(0, 0.5));
    await stage.tick(0.5);
    await stage.tick(0.7);
    await stage.send('orders', rowsOf(0.5, 2.5));
    await stage.send('lines', linesOf(0, 2.5));
    await stage.tick(2.5, ['lines']);
    expect(await orphansOf(stage)).toEqual([]);
    await stage.tick(2.5);
    expect(await orphansOf(stage)).toEqual(['0 ok', '0 ok']);
  });

  test('goes on once its parent is caught up and quiet', async () => {
    const stage = await stageOf(contractWith());
    await stage.send('orders', rowsOf(0, 0.5));
    await stage.send('lines', linesOf(0, 1.5));
    await stage.tick(1.5);
    expect(await orphansOf(stage)).toEqual([]);
    await stage.tick(1.6);
    expect(await orphansOf(stage)).toEqual(['10 critical']);
  });

  test('takes in all that its parent had published before it judges again after a restart', async () => {
    const stage = await stageOf(contractWith());
    for (const rows of [rowsOf(2, 5), rowsOf(0, 2)]) {
      await stage.send('orders', rows);
      await stage.runToEnd(5);
    }
    await stage.send('lines', linesOf(0, 1));
    await stage.runToEnd(5);
    await stage.send('lines', linesOf(1, 2));
    stage.fetchBytes = 1;
    await stage.runToEnd(5);
    expect(await orphansOf(stage)).toEqual(['0 ok', '0 ok']);
  });

  test('is not held up by a daily parent', async () => {
    const stage = await stageOf(contractWith({ window: '1d' }));
    await stage.send('orders', rowsOf(0, 2.5));
    await stage.send('lines', linesOf(0, 2.5));
    await stage.tick(2.5);
    expect(await stage.verdicts('orders')).toEqual([]);
    expect(await orphansOf(stage)).toEqual(['0 ok', '0 ok']);
  });

  test('and its parent may refer to each other', async () => {
    const stage = await stageOf(
      contractWith({ references: [{ columns: ['ref'], to: 'lines' }] }, { key: ['id'] }),
    );
    for (const topic of ['orders', 'lines']) await stage.send(topic, linesOf(0, 2.5));
    await stage.tick(2.5);
    for (const table of ['orders', 'lines']) expect(await orphansOf(stage, table)).toEqual(['0 ok', '0 ok']);
  });

  test('that is scheduled waits for the load of its scheduled parent, and no longer', async () => {
    const daily = { window: '1d', idle: '30m', freshness: { warn: '07:00', critical: '09:00' } };
    const stage = await stageOf(contractWith(daily, daily));
    await stage.send('lines', linesOf(1, 2));
    for (const hour of [2, 2.2, 3]) await stage.tick(hour);
    expect(await orphansOf(stage)).toEqual([]);
    await stage.send('orders', rowsOf(1, 2));
    for (const hour of [4, 4.2, 5]) await stage.tick(hour);
    expect(await orphansOf(stage)).toEqual(['0 ok']);
  });

  test('counts a static parent whole, and says unknown while it is empty', async () => {
    const stage = await stageOf(contractWith({ static: true }));
    await stage.send('lines', linesOf(0, 1.5));
    await stage.tick(1.5);
    await stage.send(
      'orders',
      rowsOf(1, 2, () => ({ at: msAt(900) })),
    );
    await stage.send('lines', linesOf(1.5, 2.5));
    await stage.tick(2.5);
    expect(await orphansOf(stage)).toEqual(['20 unknown', '0 ok']);
  });
});

describe('parents that retention has removed', () => {
  async function afterRetention() {
    const stage = await stageOf(contractWith());
    await stage.send('orders', rowsOf(0, 4));
    await stage.bus.deleteBefore({ topic: 'orders', partition: 0, offset: 40 });
    await stage.send('lines', linesOf(2, 3, 2));
    await stage.runToEnd(5);
    return stage;
  }

  test('give unknown, not an alarm', async () => {
    const stage = await afterRetention();
    const { verdicts, alerts } = await stage.events('lines');
    expect(checkOf(verdicts[0], 'orphans')).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringContaining('seedKeys'),
    });
    expect(alerts).toEqual([]);
  });

  test('are supplied by seedKeys', async () => {
    const stage = await afterRetention();
    const seedKeys = join(stage.folder, 'orders.csv');
    writeFileSync(seedKeys, ['id', ...rowsOf(0, 2).map(({ id }) => id), ''].join('\n'));
    await stage.restart(contractWith({ seedKeys }));
    await stage.send('lines', [...linesOf(3, 4, 2), ...linesOf(4, 5, -9)]);
    await stage.runToEnd(6);
    expect(await orphansOf(stage)).toEqual(['20 unknown', '0 ok', '20 critical']);
  });
});

test('keepKeys lets a parent key expire, also across a restart', async () => {
  const stage = await stageOf(contractWith({ keepKeys: '3h' }));
  await stage.send('orders', rowsOf(0, 12));
  await stage.send('lines', linesOf(8, 9, 2));
  await stage.runToEnd(13);
  await stage.send('lines', [...linesOf(9, 10, 2), ...linesOf(10, 11, 6)]);
  await stage.runToEnd(13);
  expect(await orphansOf(stage)).toEqual(['0 ok', '0 ok', '20 critical']);
});
