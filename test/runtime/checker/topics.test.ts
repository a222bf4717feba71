import { describe, expect, test } from 'vitest';
import { checker } from '../../../consumers/checker.ts';
import { marksOf, readTopic, recordsJudged } from '../support/log.ts';
import { checkOf, hourOf, msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const orders = { time: 'at', key: ['id'], window: '1h', volume: { expected: 20 }, gate: true };
const CONTRACT = { tables: { orders } };
const codesOf = ({ notices }: { notices: { code: string }[] }) => notices.map(({ code }) => code);

describe('a topic that changes', () => {
  test('by added partitions is reported once, and their rows are on time', async () => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', rowsOf(0, 1.5));
    await stage.tick(1.5);
    await stage.bus.addPartitions('orders', 2);
    const rows = rowsOf(1.5, 3.5);
    await stage.send(
      'orders',
      rows.filter(({ id }) => id % 2 === 0),
    );
    await stage.send(
      'orders',
      rows.filter(({ id }) => id % 2 === 1),
      1,
    );
    await stage.tick(3.5);
    await stage.restart();
    await stage.tick(3.5);
    const events = await stage.events('orders');
    expect(codesOf(events)).toEqual(['partitions-added']);
    expect(events.verdicts.map(({ rows, late }) => [rows, late])).toEqual([
      [20, 0],
      [20, 0],
      [20, 0],
    ]);
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 60, held: 0, awaiting: 10 });
    expect((await stage.replay({ day: '2024-03-04' })).verdicts).toEqual(events.verdicts);
  });

  test.each([
    ['fewer', 3.5],
    ['more', 9.5],
  ])('by being created again with %s rows is read from its start', async (_, lastHour) => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', rowsOf(0, 2.5));
    await stage.tick(lastHour);
    await stage.bus.deleteTopic('orders');
    await stage.bus.ensureTopics([{ name: 'orders' }]);
    await stage.send('orders', rowsOf(2.5, lastHour));
    await stage.tick(lastHour);
    const events = await stage.events('orders');
    expect(codesOf(events)).toEqual(['topic-replaced']);
    expect(events.alerts).toEqual([]);
    expect(events.verdicts[2]).toMatchObject({ rows: 10, status: 'OK' });
    expect(checkOf(events.verdicts[2], 'volume')?.outcome).toBe('unknown');
    expect(recordsJudged(events.verdicts)).toBe(Math.floor(lastHour) * 20 - 10);
    expect((await stage.status('orders')).gate?.passed).toBe(recordsJudged(events.verdicts));
    await expect(stage.replay({ day: '2024-03-04' })).rejects.toMatchObject({ code: 'gone' });
  });

  test.each([
    ['that were never read', 90, [20, 20, 0, 0, 10, 20]],
    ['in a window that was open', 50, [20, 20, 10, 20, 20, 20]],
  ])('by losing offsets %s is reported, with no false alarm', async (_, offset, counts) => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', rowsOf(0, 2.75));
    await stage.runToEnd(2.75);
    await stage.send('orders', rowsOf(2.75, 6));
    await stage.bus.deleteBefore({ topic: 'orders', partition: 0, offset });
    await stage.runToEnd(7);
    const events = await stage.events('orders');
    expect(codesOf(events)).toEqual(['offsets-lost', 'gate-offsets-lost']);
    expect(events.notices[1].message).toContain(`Offsets 40 to ${offset - 1} `);
    expect(events.verdicts.map(({ rows }) => rows)).toEqual(counts);
    expect(events.verdicts.filter(({ status }) => status !== 'OK')).toEqual([]);
    const partial = events.verdicts.map((verdict) =>
      checkOf(verdict, 'volume')?.reason.includes('only part'),
    );
    expect(partial).toEqual(counts.map((rows) => rows < 20));
    expect((await stage.status('orders')).gate).toMatchObject({
      passed: recordsJudged(events.verdicts),
      held: 0,
    });
  });

  test('by losing offsets still has its late rows gated with the window that counted them', async () => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', rowsOf(0, 3));
    await stage.runToEnd(4, [checker]);
    await stage.send('orders', [...rowsOf(3, 3.5), { id: -1, at: msAt(0.5) }, ...rowsOf(3.5, 4)]);
    await stage.bus.deleteBefore({ topic: 'orders', partition: 0, offset: 70 });
    await stage.runToEnd(5);
    expect((await stage.verdicts('orders'))[3]).toMatchObject({ rows: 10, late: 1 });
    const [clean] = await readTopic(stage.bus, 'orders.clean');
    expect(clean.map((record) => hourOf(marksOf(record).window))).toEqual(Array(11).fill(3));
  });

  test('by appearing is taken up', async () => {
    const stage = await stageOf(CONTRACT, { orders: 0 });
    await stage.tick(0);
    expect(stage.emitted).toMatchObject([{ code: 'topic-missing' }]);
    await stage.bus.ensureTopics([{ name: 'orders' }]);
    await stage.send('orders', rowsOf(0, 1.5));
    await stage.tick(1.5);
    expect(await stage.verdicts('orders')).toMatchObject([{ rows: 20 }]);
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 20, awaiting: 10 });
  });
});

describe('a restart', () => {
  test('marks as backfill only what was written before the table caught up', async () => {
    const stage = await stageOf({ tables: { orders: { ...orders, nulls: { note: '0%' }, clearAfter: 1 } } });
    const broken = () => ({ note: null });
    await stage.send('orders', [...rowsOf(0, 1, broken), ...rowsOf(1, 3)]);
    await stage.tick(3);
    await stage.send('orders', [...rowsOf(3, 4, broken), ...rowsOf(4, 4.5)]);
    await stage.tick(4.5);
    const { alerts } = await stage.events('orders');
    expect(alerts.map(({ state, backfill }) => [state, backfill])).toEqual([
      ['opened', true],
      ['resolved', true],
      ['opened', false],
    ]);
  });

  test('keeps what the clock ruled on a row of an open window', async () => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', [...rowsOf(0, 0.5), { id: -1, at: msAt(3) }]);
    await stage.runToEnd(0.5);
    await stage.send('orders', rowsOf(0.5, 2));
    await stage.runToEnd(5);
    expect(await stage.verdicts('orders')).toMatchObject([
      { rows: 20, badTime: 1 },
      { rows: 20, late: 0 },
    ]);
  });

  test('with nothing new writes nothing, and shows no lag', async () => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', rowsOf(0, 1.5));
    await stage.runToEnd(1.5);
    const topics = ['sentinel.state.orders', 'sentinel.journal.orders', 'sentinel.gate.orders'];
    const before = await stage.bus.describe(topics);
    await stage.runToEnd(1.5);
    expect(await stage.bus.describe(topics)).toEqual(before);
    expect((await stage.status('orders')).lag).toBe(0);
  });
});

describe('a table that falls silent', () => {
  test('becomes idle although its backlog has timestamps from long ago and far ahead', async () => {
    const stage = await stageOf(CONTRACT);
    await stage.send('orders', [{ id: -1, at: 1000 }, ...rowsOf(0, 1), { id: -2, at: msAt(900) }]);
    for (const hour of [1, 1.5]) await stage.tick(hour);
    expect(await stage.verdicts('orders')).toMatchObject([{ rows: 20, badTime: 2 }]);
  });

  test('pages once, although healthy windows from before the silence close after it', async () => {
    const references = [{ columns: ['ref'], to: 'parent' }];
    const child = {
      ...orders,
      volume: false as const,
      freshness: { critical: '30m' },
      clearAfter: 1,
      references,
    };
    const stage = await stageOf({ tables: { orders: child, parent: orders } });
    for (const topic of ['orders', 'parent']) await stage.send(topic, rowsOf(0, 2));
    for (const hour of [2, 3]) await stage.tick(hour, ['orders']);
    for (const hour of [3.1, 3.3]) await stage.tick(hour);
    const { verdicts, alerts } = await stage.events('orders');
    expect(verdicts).toHaveLength(3);
    expect(alerts.map(({ state }) => state)).toEqual(['opened']);
  });
});

describe('a static table', () => {
  test('is revised when it changes, and only then', async () => {
    const stage = await stageOf({ tables: { lookup: { static: true, key: ['id'] } } });
    const settled = async (hour: number) => {
      await stage.tick(hour);
      await stage.tick(hour + 0.1);
    };
    await stage.send('lookup', rowsOf(0, 1));
    await settled(1);
    await stage.restart();
    await settled(2);
    await stage.send('lookup', rowsOf(0, 0.5));
    await settled(3);
    const verdicts = await stage.verdicts('lookup');
    expect(verdicts).toMatchObject([
      { static: true, revision: 0, rows: 20, status: 'OK' },
      { static: true, revision: 1, rows: 30, status: 'CRITICAL' },
    ]);
    expect(checkOf(verdicts[1], 'duplicates')?.count).toBe(10);
  });
});
