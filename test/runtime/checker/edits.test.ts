import { describe, expect, test } from 'vitest';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import { marksOf, type Row, readTopic, recordsJudged } from '../support/log.ts';
import { checkOf, hourOf, isoAt, msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

type Settings = ContractInput['tables'][string];

const ORDERS: Settings = { time: 'at', key: ['id'], window: '1h', nulls: { note: '0%' }, gate: true };
const contractWith = (edit: Settings): ContractInput => ({ tables: { orders: { ...ORDERS, ...edit } } });
const columns = ({ id, at }: Row) => ({ seen: (at ?? 0) + 60_000, other: -id - 1 });

/** Four healthy days, with the edit made while the window of hour 97 is open. */
async function editedAfterFourDays(edit: Settings, change: (row: Row) => Partial<Row> = () => ({})) {
  const stage = await stageOf(contractWith({}), { orders: 2 });
  const send = async (rows: Row[]) => {
    for (const partition of [0, 1])
      await stage.send(
        'orders',
        rows.filter(({ id }) => id % 2 === partition),
        partition,
      );
  };
  await send(rowsOf(0, 97.5, columns));
  await stage.runToEnd(97.5);
  await stage.restart(contractWith(edit));
  await send(rowsOf(97.5, 120, (row) => ({ ...columns(row), ...change(row) })));
  await stage.runToEnd(150);
  const events = await stage.events('orders');
  return { stage, ...events, after: events.verdicts.filter(({ start }) => hourOf(start) >= 97) };
}

describe('a contract edit', () => {
  test.each<[string, Settings, 'ok' | 'unknown']>([
    ['a larger window', { window: '6h' }, 'unknown'],
    ['a daily window', { window: '1d' }, 'unknown'],
    ['a smaller window', { window: '15m' }, 'unknown'],
    ['a longer grace', { grace: '2h' }, 'ok'],
    ['a shorter grace', { grace: '1s' }, 'ok'],
    ['another time column', { time: 'seen' }, 'unknown'],
    ['record timestamps for time', { time: undefined }, 'unknown'],
    ['another key', { key: ['other'] }, 'ok'],
    ['another threshold', { volume: { warn: '10%' } }, 'ok'],
    ['an added check', { nulls: { note: '0%', other: '0%' } }, 'ok'],
    ['a removed check', { nulls: [], duplicates: false }, 'ok'],
  ])('to %s loses no row, repeats none and raises no alarm', async (_, edit, volume) => {
    const { stage, verdicts, after, alerts, notices } = await editedAfterFourDays(edit);
    expect(recordsJudged(verdicts)).toBe(2400);
    expect(verdicts.slice(1).map(({ start }) => start)).toEqual(verdicts.slice(0, -1).map(({ end }) => end));
    expect(verdicts.filter(({ status, late }) => status !== 'OK' || late > 0)).toEqual([]);
    expect([...alerts, ...notices]).toEqual([]);
    // The volume baseline is kept exactly when windows still mean the same.
    expect(checkOf(after[0], 'volume')?.outcome).toBe(volume);
    const clean = await readTopic(stage.bus, 'orders.clean');
    const offsets = [...Array(1200).keys()];
    expect(clean.map((records) => records.map((record) => marksOf(record).offset))).toEqual([
      offsets,
      offsets,
    ]);
    const replayed = await stage.replay({ from: isoAt(97), to: isoAt(120) });
    expect(replayed.verdicts).toEqual(after);
    const across = await stage.replay({ from: isoAt(72), to: isoAt(120) });
    expect(recordsJudged(across.verdicts)).toBe(960);
  });

  test('keeps the keys that still apply', async () => {
    const { after } = await editedAfterFourDays({ window: '2h' }, ({ id }) =>
      id === 98_000 ? { id: 90_000 } : {},
    );
    expect(after.map((verdict) => checkOf(verdict, 'duplicates')?.count).slice(0, 3)).toEqual([0, 1, 0]);
  });

  test('to the key does not compare new keys with old ones', async () => {
    const { after } = await editedAfterFourDays({ key: ['other'] }, ({ id }) => ({ other: id - 10_000 }));
    expect(after.filter((verdict) => checkOf(verdict, 'duplicates')?.count !== 0)).toEqual([]);
  });

  test('to a threshold applies from the open window on', async () => {
    const someNulls = ({ id }: Row) => ({ note: id % 1000 >= 10 ? null : 'fine' });
    const { after: strict } = await editedAfterFourDays({}, someNulls);
    const loose = { nulls: { note: { baseline: '0%', warn: '60%', critical: '80%' } } };
    const { after: lenient } = await editedAfterFourDays(loose, someNulls);
    expect([strict[0].status, lenient[0].status]).toEqual(['CRITICAL', 'OK']);
  });

  test('that removes a check ends its incident', async () => {
    const stage = await stageOf(contractWith({ clearAfter: 'never' }));
    await stage.send(
      'orders',
      rowsOf(0, 1, () => ({ note: null })),
    );
    await stage.runToEnd(2);
    await stage.restart(contractWith({ clearAfter: 'never', nulls: [] }));
    await stage.send('orders', rowsOf(1, 2));
    await stage.runToEnd(3);
    const { verdicts, alerts } = await stage.events('orders');
    expect(verdicts.map(({ status }) => status)).toEqual(['CRITICAL', 'OK']);
    expect(alerts.map(({ state }) => state)).toEqual(['opened', 'resolved']);
  });

  test('that makes a table a parent goes back for its keys', async () => {
    const stage = await stageOf(contractWith({}), { lines: 1 });
    await stage.send('orders', rowsOf(0, 5));
    await stage.runToEnd(6);
    const lines = { time: 'at', window: '1h', references: [{ columns: ['ref'], to: 'orders' }] };
    await stage.restart({ tables: { orders: ORDERS, lines } });
    await stage.send(
      'lines',
      rowsOf(4, 5, ({ id }) => ({ ref: id === 4000 ? -1 : id - 4000 })),
    );
    await stage.runToEnd(6);
    expect((await stage.verdicts('lines')).map((verdict) => checkOf(verdict, 'orphans')?.count)).toEqual([1]);
    expect((await stage.verdicts('orders')).map(({ rows }) => rows)).toEqual([20, 20, 20, 20, 20]);
  });

  test('that adds a gate routes the rows that were judged before', async () => {
    const stage = await stageOf(contractWith({ gate: false, clearAfter: 1 }));
    await stage.send(
      'orders',
      rowsOf(0, 3, ({ id }) => ({ note: id >= 1000 && id < 2000 ? null : 'fine' })),
    );
    await stage.runToEnd(4);
    await stage.restart(contractWith({ clearAfter: 1 }));
    await stage.runToEnd(4);
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 40, held: 20, awaiting: 0 });
  });

  test('between static and windowed repeats no verdict', async () => {
    const asStatic = { tables: { orders: { static: true, key: ['id'] } } };
    const stage = await stageOf(asStatic);
    for (const [hour, contract] of [asStatic, contractWith({}), asStatic, contractWith({})].entries()) {
      await stage.restart(contract);
      await stage.send('orders', rowsOf(hour, hour + 1));
      await stage.runToEnd(hour + 1.5);
    }
    const { verdicts, alerts } = await stage.events('orders');
    const statics = verdicts.filter((verdict) => verdict.static);
    expect(statics.map(({ revision, rows }) => [revision, rows])).toEqual([
      [0, 20],
      [1, 60],
    ]);
    const windows = verdicts.filter((verdict) => !verdict.static);
    expect(windows.map(({ start, rows }) => [hourOf(start), rows])).toEqual(
      [0, 1, 2, 3].map((hour) => [hour, 20]),
    );
    expect(alerts).toEqual([]);
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 80, awaiting: 0 });
  });

  test('that names a column the topic lacks is refused', async () => {
    const stage = await stageOf(contractWith({ nulls: ['nope'] }));
    await stage.send('orders', [{ id: 1, at: msAt(0) }]);
    await expect(stage.runToEnd(2)).rejects.toMatchObject({
      code: 'contract',
      message: expect.stringContaining('"nope"'),
    });
  });
});
