import { describe, expect, test } from 'vitest';
import { ownTopics } from '../../../src/runtime/state/topics.ts';
import { type Row, withSchema } from '../support/log.ts';
import { checkOf, FIRST_DAY, hourOf, isoAt, msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const orders = { time: 'at', key: ['id'], window: '1h', nulls: { note: '0%' }, clearAfter: 2 };

/** Hour 30 has nulls, and hour 25 repeats a key of the day before. */
async function threeDays() {
  const stage = await stageOf({ tables: { orders } });
  const change = ({ id }: Row) =>
    id === 25_000 ? { id: 20_000 } : Math.floor(id / 1000) === 30 ? { note: null } : {};
  for (const day of [0, 24, 48]) {
    await stage.send('orders', rowsOf(day, day + 24, change));
    await stage.runToEnd(day + 25);
  }
  return { stage, ...(await stage.events('orders')) };
}

describe('a replay', () => {
  test('gives the live verdicts of a day, a span, or the offsets in an alert', async () => {
    const { stage, verdicts, alerts } = await threeDays();
    const day = await stage.replay({ day: '2024-03-05' });
    expect(day).toMatchObject({
      windows: 24,
      critical: true,
      differences: [],
      verdicts: verdicts.slice(24, 48),
    });
    expect(checkOf(day.verdicts[1], 'duplicates')?.count).toBe(1);
    const span = await stage.replay({ from: '2024-03-05T22:30', to: '2024-03-06T02:00' });
    expect(span).toMatchObject({ critical: false, verdicts: verdicts.slice(46, 50) });
    const offsets = alerts.find(({ check }) => check === 'nulls')?.offsets;
    expect((await stage.replay({ table: 'orders', offsets })).verdicts).toEqual([verdicts[30]]);
    const across = [{ partition: 0, from: '35', to: '45' }];
    expect((await stage.replay({ table: 'orders', offsets: across })).verdicts).toEqual(verdicts.slice(1, 3));
  });

  test('reuses what the clock decided', async () => {
    const stage = await stageOf({ tables: { orders: { ...orders, idle: '10m' } } });
    await stage.send('orders', [...rowsOf(0, 0.5), { id: -1, at: msAt(2.5) }]);
    for (const hour of [0.5, 1.5]) await stage.tick(hour);
    await stage.send('orders', rowsOf(0.5, 3.5));
    await stage.tick(3.5);
    const verdicts = await stage.verdicts('orders');
    expect(verdicts).toMatchObject([{ rows: 10, badTime: 1 }, { rows: 20, late: 10 }, { rows: 20 }]);
    expect((await stage.replay({ day: FIRST_DAY })).verdicts).toEqual(verdicts);
  });

  test('shows what another contract would have changed, and leaves no trace', async () => {
    const { stage } = await threeDays();
    const topics = ownTopics(stage.contract).map(({ name }) => name);
    const traces = async () => [await stage.bus.describe(topics), await stage.bus.committed('sentinel')];
    const before = await traces();
    const diff = withSchema({ tables: { orders: { ...orders, nulls: [] } } });
    const { differences, events } = await stage.replay({ from: isoAt(29), to: isoAt(33), diff });
    const changed = differences.filter(({ live, replayed }) => live?.status !== replayed?.status);
    expect(
      changed.map(({ start, live, replayed }) => [hourOf(start), live?.status, replayed?.status]),
    ).toEqual([
      [30, 'CRITICAL', 'OK'],
      [31, 'QUARANTINED', 'OK'],
    ]);
    const replayed = await stage.replay({ day: '2024-03-05' });
    expect([...events, ...replayed.events].filter(({ type }) => type !== 'verdict')).toEqual([]);
    expect(await traces()).toEqual(before);
  });

  test('under another window size accounts for the same rows', async () => {
    const { stage } = await threeDays();
    const diff = withSchema({ tables: { orders: { ...orders, window: '6h' } } });
    const { verdicts } = await stage.replay({ day: '2024-03-05', diff });
    expect(verdicts.map(({ rows }) => rows)).toEqual([120, 120, 120, 120]);
  });

  test('revises a window with the rows that came late, once, and keeps the old verdict', async () => {
    const stage = await stageOf({ tables: { orders: { ...orders, volume: { expected: 1000 } } } });
    const hour = rowsOf(0, 1, undefined, 1000);
    await stage.send('orders', [...hour.slice(0, 600), ...rowsOf(1, 2, undefined, 1000)]);
    await stage.runToEnd(3);
    await stage.send('orders', hour.slice(600));
    const { alerts } = await stage.events('orders');
    const selection = { from: isoAt(0), to: isoAt(1), revise: true };
    expect(await stage.replay(selection)).toMatchObject({
      revised: 1,
      verdicts: [{ rows: 1000, revision: 1 }],
    });
    expect(await stage.replay(selection)).toMatchObject({
      revised: 0,
      verdicts: [{ rows: 1000, revision: 1 }],
    });
    const events = await stage.events('orders');
    expect(events.verdicts.filter(({ start }) => start === isoAt(0))).toMatchObject([
      { revision: 0, rows: 600 },
      { revision: 1, rows: 1000, status: 'OK' },
    ]);
    expect(events.alerts).toEqual(alerts);
  });

  test('says when the rows are gone, and still replays later days', async () => {
    const { stage, verdicts } = await threeDays();
    await stage.bus.deleteBefore({ topic: 'orders', partition: 0, offset: 500 });
    const message = expect.stringContaining('now starts at 500');
    await expect(stage.replay({ day: FIRST_DAY })).rejects.toMatchObject({ code: 'gone', message });
    expect((await stage.replay({ day: '2024-03-06' })).verdicts).toEqual(verdicts.slice(48));
  });

  test.each(['2024-03-01', '2024-03-20'])('of %s, when nothing was judged, says so', async (day) => {
    const { stage } = await threeDays();
    expect(await stage.replay({ day })).toMatchObject({ windows: 0, events: [{ code: 'empty' }] });
  });

  test.each([
    [{}, 'Say what to replay'],
    [{ from: FIRST_DAY }, 'both --from and --to'],
    [{ day: '2024-02-30' }, 'not a date'],
    [{ from: '2024-03-05', to: FIRST_DAY }, 'no span of time'],
    [{ offsets: [] }, '--table'],
    [{ day: FIRST_DAY, table: 'order' }, 'no table "order"'],
    [{ day: FIRST_DAY }, 'nothing to replay'],
  ])('refuses %j before any run', async (selection, advice) => {
    const stage = await stageOf({ tables: { orders } });
    await expect(stage.replay(selection)).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringContaining(advice),
    });
  });
});
