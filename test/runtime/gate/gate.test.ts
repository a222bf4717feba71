import { describe, expect, test } from 'vitest';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import { type ReleaseRequest, release, requestRelease } from '../../../src/jobs/release.ts';
import { marksOf, messageOf, type Row, readTopic, UNDECODABLE_BYTES, withSchema } from '../support/log.ts';
import { hourOf, isoAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const contractWith = (edit: ContractInput['tables'][string] = {}): ContractInput => ({
  tables: {
    orders: {
      time: 'at',
      key: ['id'],
      window: '1h',
      nulls: { note: '0%' },
      gate: true,
      clearAfter: 3,
      ...edit,
    },
  },
});
const broken = () => ({ note: null });
const OWNER = { table: 'orders', who: 'billing', why: 'checked by hand' };

/** Hour 0 is healthy, hour 1 CRITICAL, and `later` follows. */
async function afterIncident(later: Row[], edit?: ContractInput['tables'][string]) {
  const stage = await stageOf(contractWith(edit));
  await stage.send('orders', [...rowsOf(0, 1), ...rowsOf(1, 2, broken), ...later]);
  await stage.runToEnd(9);
  return Object.assign(stage, {
    ask: (request: Partial<ReleaseRequest> = {}) => requestRelease(stage.context(), { ...OWNER, ...request }),
    /** Runs of rows, as "hour reason count". */
    async runs(suffix: string) {
      const runs: [string, number][] = [];
      for (const record of (await readTopic(stage.bus, `orders.${suffix}`))[0]) {
        const { window, reason } = marksOf(record);
        const label = `${hourOf(window)} ${reason}`;
        if (runs.at(-1)?.[0] === label) runs[runs.length - 1][1]++;
        else runs.push([label, 1]);
      }
      return runs.map((run) => run.join(' '));
    },
  });
}

describe('the gate', () => {
  test('keeps keys, values, headers, timestamps and order, also through quarantine', async () => {
    const stage = await stageOf(contractWith({ clearAfter: 1 }), { orders: 2 });
    const headers = [
      ['trace', null],
      ['trace', Buffer.from([0, 255])],
      ['constructor', Buffer.alloc(0)],
      ['sentinel.reason', Buffer.from('of an earlier gate')],
    ] as const;
    const messages = [...rowsOf(0, 1), ...rowsOf(1, 2, broken)].map((row, at) => ({
      ...messageOf(row, 5000 - at),
      headers: headers.slice(0, at % 5),
      ...(at % 7 === 0 && { key: null }),
      ...(at === 9 && { value: null }),
    }));
    const sent = [0, 1].map((partition) => messages.filter((_, at) => at % 2 === partition));
    for (const partition of [0, 1]) await stage.send('orders', sent[partition], partition);
    await stage.runToEnd(3);
    await requestRelease(stage.context(), { ...OWNER, windows: 'all' });
    await stage.runToEnd(3);
    for (const [partition, records] of (await readTopic(stage.bus, 'orders.clean')).entries()) {
      const originals = records.map(({ offset, ...record }) => ({
        ...record,
        headers: record.headers.slice(0, -3),
      }));
      expect(originals).toEqual(sent[partition]);
      expect(records.map(marksOf)).toMatchObject(sent[partition].map((_, offset) => ({ partition, offset })));
    }
    expect((await stage.status('orders')).gate).toMatchObject({ rowsIn: 40, passed: 40 });
  });

  test('moves no row before its verdict, nor one that is behind such a row', async () => {
    const stage = await stageOf(contractWith());
    const rows = rowsOf(0, 1.5);
    await stage.send('orders', [...rows.slice(0, 19), rows[20], rows[19], ...rows.slice(21)]);
    await stage.tick(1.5);
    expect(await stage.verdicts('orders')).toMatchObject([{ rows: 20 }]);
    expect((await stage.status('orders')).gate).toMatchObject({ rowsIn: 30, passed: 19, awaiting: 11 });
  });

  test('lets healthy held windows flow on when the table recovers, while CRITICAL ones wait', async () => {
    const stage = await afterIncident(rowsOf(2, 6));
    expect(await stage.runs('quarantine')).toEqual(['1 CRITICAL 20', '2 QUARANTINED 20', '3 QUARANTINED 20']);
    expect(await stage.runs('clean')).toEqual([
      '0 OK 20',
      '2 RELEASED 20',
      '3 RELEASED 20',
      '4 OK 20',
      '5 OK 20',
    ]);
    expect(await stage.status('orders')).toMatchObject({
      status: 'OK',
      gate: {
        rowsIn: 120,
        passed: 100,
        held: 20,
        windows: [{ start: isoAt(1), status: 'CRITICAL', rows: 20 }],
      },
    });
  });

  test('never passes an undecodable record', async () => {
    const stage = await afterIncident([]);
    const garbage = { ...messageOf({ id: 0 }), value: UNDECODABLE_BYTES };
    await stage.send('orders', [
      ...rowsOf(2, 2.5),
      garbage,
      ...rowsOf(2.5, 7),
      ...rowsOf(7, 8, undefined, 200),
    ]);
    await stage.send('orders', [garbage]);
    await stage.runToEnd(9);
    expect((await stage.verdicts('orders')).at(-1)).toMatchObject({ status: 'WARN', undecodable: 1 });
    await stage.ask({ windows: 'all' });
    await stage.runToEnd(9);
    expect((await stage.status('orders')).gate).toMatchObject({
      passed: 340,
      held: 2,
      undecodable: 2,
      windows: [],
    });
    const [clean] = await readTopic(stage.bus, 'orders.clean');
    expect(clean.filter(({ value }) => value?.equals(UNDECODABLE_BYTES))).toEqual([]);
  });

  test('says so when held rows have been deleted', async () => {
    const stage = await afterIncident([]);
    await stage.bus.deleteBefore({ topic: 'orders.quarantine', partition: 0, offset: 5 });
    await stage.ask({ windows: 'all' });
    await stage.runToEnd(9);
    expect((await stage.events('orders')).notices).toMatchObject([{ code: 'held-rows-lost' }]);
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 35, discarded: 5, held: 0 });
  });
});

describe('an owner', () => {
  test('clears a table, which releases its healthy windows alone', async () => {
    const stage = await afterIncident(rowsOf(2, 4), { clearAfter: 'never' });
    expect(await stage.status('orders')).toMatchObject({
      status: 'QUARANTINED',
      incidents: [{ check: 'nulls' }],
    });
    expect(await stage.ask()).toMatchObject({
      action: 'clear',
      state: 'queued',
      windows: [{ rows: 20 }, { rows: 20 }],
    });
    await stage.runToEnd(9);
    expect(await stage.runs('clean')).toEqual(['0 OK 20', '2 RELEASED 20', '3 RELEASED 20']);
    const { alerts } = await stage.events('orders');
    expect(alerts[1]).toMatchObject({ state: 'resolved', resolution: 'cleared by billing: checked by hand' });
    expect(await stage.ask()).toMatchObject({ state: 'nothing to do' });
  });

  test('who releases twice delivers once', async () => {
    const stage = await afterIncident([]);
    const request = { windows: [isoAt(1.5)] };
    expect([await stage.ask(request), await stage.ask(request)]).toMatchObject([
      { state: 'queued' },
      { state: 'queued' },
    ]);
    await stage.runToEnd(9);
    expect(await stage.ask(request)).toMatchObject({ state: 'nothing to do' });
    expect(await stage.runs('clean')).toEqual(['0 OK 20', '1 RELEASED 20']);
    const released = (await stage.events('orders')).quarantines.filter(({ action }) => action === 'released');
    expect(released).toMatchObject([
      { start: isoAt(1), reason: '20 held rows released by billing: checked by hand' },
    ]);
  });

  test('discards a window for good', async () => {
    const stage = await afterIncident(rowsOf(2, 3));
    await stage.ask({ windows: [isoAt(2)], discard: true });
    await stage.ask({ windows: 'all' });
    await stage.ask();
    await stage.runToEnd(9);
    expect(await stage.runs('clean')).toEqual(['0 OK 20', '1 RELEASED 20']);
    expect((await stage.status('orders')).gate).toMatchObject({
      rowsIn: 60,
      passed: 40,
      discarded: 20,
      held: 0,
    });
  });

  test('sees in a dry run how many rows would overtake newer ones, and nothing changes', async () => {
    const rewritten = rowsOf(2, 3, ({ id }) =>
      id < 2003 ? { id: id - 1000 } : id === 2003 ? { id: 0 } : {},
    );
    const stage = await afterIncident(rewritten, { clearAfter: 1, duplicates: false });
    const result = await stage.ask({ windows: 'all', dryRun: true, who: '', why: '' });
    expect(result).toMatchObject({ state: 'dry run', overtaking: 3, windows: [{ rows: 20 }] });
    await stage.runToEnd(9);
    expect(await stage.runs('clean')).toEqual(['0 OK 20', '2 OK 20']);
  });

  test('needs no running instance, and no new row is judged meanwhile', async () => {
    const stage = await afterIncident(rowsOf(2, 3));
    await stage.send('orders', rowsOf(3, 5));
    const options = { ...OWNER, contract: withSchema(contractWith()), folder: `${stage.folder}/log` };
    expect(await release(options)).toMatchObject({ action: 'clear', state: 'done' });
    expect(await release({ ...options, windows: 'all' })).toMatchObject({ action: 'release', state: 'done' });
    expect(await stage.status('orders')).toMatchObject({
      incidents: [],
      lag: 40,
      gate: { passed: 60, awaiting: 40 },
    });
  });

  test.each<[Partial<ReleaseRequest>, string]>([
    [{ who: ' ' }, '--who'],
    [{ discard: true }, 'what to discard'],
    [{ windows: ['noon'] }, 'not a time'],
    [{ table: 'order' }, 'no table'],
  ])('is refused %j', async (request, advice) => {
    const stage = await afterIncident([]);
    await expect(stage.ask(request)).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringContaining(advice),
    });
  });
});
