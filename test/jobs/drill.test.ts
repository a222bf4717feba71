import { describe, expect, it } from 'vitest';
import { renderDrill } from '../../src/cli/render/drill.ts';
import { PLAIN } from '../../src/cli/render/text.ts';
import { setScenes } from '../../src/core/drill/scene.ts';
import { check, drill } from '../../src/index.ts';
import { judgeHistory, withHistory } from '../../src/jobs/history.ts';
import { eventsOf, HOUR_MS, sales, shops } from './history-support.ts';
import { rowsOf, START_MS, scratch } from './init-support.ts';

const SALES = {
  time: 'at',
  key: ['id'],
  volume: { expected: 100 },
  nulls: { note: '0%' },
  drift: ['amount'],
  references: [{ columns: 'shop', to: 'shops' }],
};

function estate(changes = {}, rows = sales(72, 100), more = {}) {
  const { jsonl } = scratch();
  const tables = { shops: { static: true, key: ['id'] }, sales: { ...SALES, ...changes }, ...more };
  const path = jsonl('sales', rows);
  const files = {
    ...Object.fromEntries(Object.keys(tables).map((name) => [name, path])),
    shops: jsonl('shops', shops()),
  };
  return { contract: { window: '1h', tables }, files, windows: 4 };
}

const rowOf = ({ tables }, table, accident, column) =>
  tables
    .find((each) => each.table === table)
    .accidents.find((each) => each.accident === accident && each.column === column);

describe('a drill', () => {
  it('names the first check, the delay and the smallest size of each accident', async () => {
    const result = await drill(estate());
    const paged = (check) => ({ result: 'paged', first: { check, windowsLater: 0, stagesLater: 0 } });
    expect(rowOf(result, 'sales', 'late-rows')).toMatchObject(paged('volume'));
    expect(rowOf(result, 'sales', 'missing-rows')).toMatchObject({ ...paged('volume'), tried: 3, caught: 3 });
    expect(rowOf(result, 'sales', 'duplicates').smallest).toMatchObject({ check: 'duplicates' });
    expect(rowOf(result, 'sales', 'renamed-field', 'amount')).toMatchObject(paged('schema'));
    expect(rowOf(result, 'sales', 'changed-unit', 'amount')).toMatchObject(paged('drift'));
    expect(rowOf(result, 'sales', 'shift', 'amount')).toMatchObject(paged('drift'));
    expect(rowOf(result, 'sales', 'orphans', 'shop')).toMatchObject(paged('orphans'));
    expect(rowOf(result, 'sales', 'outage')).toMatchObject(paged('volume'));
    // West has a tenth of the rows, which is within the volume's 15%, and east a fifth.
    expect(rowOf(result, 'sales', 'missing-segment', 'region').smallest).toMatchObject({
      size: 0.2,
      windowsLater: 1,
    });
    expect(rowOf(result, 'sales', 'numbers-as-text', 'amount')).toMatchObject({
      result: 'warned',
      first: { check: 'schema' },
    });
    expect(rowOf(result, 'sales', 'nulled-column', 'note')).toMatchObject({
      ...paged('nulls'),
      smallest: { size: 0.1, windowsLater: 1 },
    });
    expect(rowOf(result, 'sales', 'nulled-column', 'amount')).toMatchObject({
      result: 'missed',
      first: null,
      smallest: null,
    });
    expect(rowOf(result, 'shops', 'missing-rows').first).toMatchObject({
      table: 'sales',
      check: 'orphans',
      stagesLater: 1,
    });
    expect(result.critical).toBe(true);
    const text = renderDrill(result, { ...PLAIN, width: 110 }).join('\n');
    expect(text).toMatch(/nulled-column +note +paged +nulls\(note\) +0 +0 +10% +after 1/);
    expect(text).toMatch(/nulled-column +amount +MISSED/);
    expect(text).toContain('No check reads: region.');
  });

  it('says what check says of a file that really has the accident', async () => {
    const result = await drill({ ...estate(), tables: ['sales'], accidents: ['changed-unit'] });
    const { size, windowsLater } = rowOf(result, 'sales', 'changed-unit', 'amount').smallest;
    const delays = [];
    for (const start of result.tables[0].starts) {
      const rows = sales(72, 100).map((row) =>
        row.at >= start ? { ...row, amount: row.amount * size } : row,
      );
      const { events } = await eventsOf(check, estate({}, rows));
      delays.push(
        (Date.parse(events.find(({ state }) => state === 'opened').start) - Date.parse(start)) / HOUR_MS,
      );
    }
    expect(size).toBeLessThan(2);
    expect(delays).toContain(windowsLater);
    expect(delays.sort((a, b) => a - b)[1]).toBeLessThanOrEqual(windowsLater);
  });

  it('resumes in mid-history to the very verdicts of the whole run', async () => {
    const rows = sales(72, 100, (_, at) => ({
      id: at % 97 === 0 ? at - 1500 : at,
      shop: at % 89 === 0 ? at + 150 : at - 3000,
    }));
    const options = estate({ references: [{ columns: 'shop', to: 'sales', baseline: 'learn' }] }, rows);
    await withHistory(options, async (history) => {
      const recording = history.recordings.get('sales');
      const whole = [];
      await judgeHistory(history, recording, {}, ({ verdict }) => whole.push(verdict));
      const span = { fromMs: START_MS + 50 * HOUR_MS, toMs: START_MS + 56 * HOUR_MS };
      const scene = setScenes(history, recording, [span], (take) => history.tape.store(take)).get(span);
      for (const _ of ['once', 'again'])
        expect(
          Array.from(
            scene.play((_, news) => [news]),
            ({ verdict }) => verdict,
          ),
        ).toEqual(whole.slice(50, 56));
    });
  });

  it('gives no credit to a check that is red anyway, and names it', async () => {
    const result = await drill({
      ...estate(
        {},
        sales(72, 100, (_, at) => (at % 2 ? { note: null } : {})),
      ),
      accidents: ['nulled-column'],
    });
    expect(rowOf(result, 'sales', 'nulled-column', 'note').result).toBe('missed');
    expect(result.findings).toMatchObject([{ kind: 'always-red', check: 'nulls', column: 'note' }]);
  });

  it.each([
    ['database', ['late-rows', 'duplicates', 'numbers-as-text']],
    ['log', ['renamed-field']],
    ['service', []],
  ])('runs only what a %s can produce', async (source, skipped) => {
    const accidents = ['late-rows', 'duplicates', 'renamed-field', 'numbers-as-text'];
    const [table] = (await drill({ ...estate({ source }, sales(8, 100)), tables: ['sales'], accidents }))
      .tables;
    expect(table.skipped.map(({ accident }) => accident)).toEqual(skipped);
    expect(new Set(table.accidents.map(({ accident }) => accident)).size).toBe(
      accidents.length - skipped.length,
    );
  });

  it('follows an accident down the stages, as far as each can pass it on', async () => {
    const quiet = { time: 'at', volume: false };
    const options = estate({ ...quiet, key: undefined, nulls: [] }, sales(24, 100), {
      cleaned: { ...quiet, from: 'sales', source: 'database' },
      served: { ...quiet, from: 'cleaned', stage: 5, key: 'id', nulls: { note: '0%' } },
    });
    const result = await drill({
      ...options,
      tables: ['sales'],
      accidents: ['nulled-column', 'duplicates'],
      columns: ['note'],
    });
    expect(rowOf(result, 'sales', 'nulled-column', 'note').first).toMatchObject({
      table: 'served',
      stagesLater: 4,
    });
    expect(rowOf(result, 'sales', 'duplicates').fired.map(({ table }) => table)).not.toContain('served');
  });

  it('catches with segments and counts, but gives no credit to the count that the producer declares', async () => {
    const rows = sales(24, 100, () => ({ total: 100 }));
    const changes = {
      volume: false,
      drift: [],
      key: undefined,
      by: 'region',
      segments: { expect: ['west'] },
      source: 'service',
      completeness: { declared: 'total' },
    };
    const ledger = { time: 'at', volume: false, completeness: { table: 'sales', tolerance: '4.5%' } };
    const result = await drill({
      ...estate(changes, rows, { ledger }),
      tables: ['sales'],
      accidents: ['missing-rows', 'missing-segment', 'late-rows'],
    });
    expect(rowOf(result, 'sales', 'missing-rows').smallest).toMatchObject({
      table: 'ledger',
      check: 'completeness',
      stagesLater: 1,
      size: 0.05,
    });
    expect(rowOf(result, 'sales', 'missing-segment', 'region').smallest).toMatchObject({
      table: 'sales',
      check: 'segments',
      size: 0.1,
    });
    expect(rowOf(result, 'sales', 'late-rows').smallest).toMatchObject({
      table: 'sales',
      check: 'completeness',
    });
    expect(result.findings).toMatchObject([{ table: 'sales', check: 'completeness', kind: 'blind' }]);
  });

  it('drills assertions, and does not let a check on types take the credit for a shift', async () => {
    const assert = [
      'TYPE("cents", integer, severity=S2)',
      'FK(sales.shop -> shops.id)',
      'UNIQUE(id, region)',
    ];
    const changes = { volume: false, key: undefined, drift: [], references: [], assert };
    const options = estate(
      changes,
      sales(8, 100, (_, at) => ({ cents: at })),
    );
    const { tables } = await drill({
      ...options,
      tables: ['sales'],
      accidents: ['duplicates', 'numbers-as-text', 'shift', 'orphans'],
    });
    expect(
      tables[0].accidents.map(({ accident, column, first }) => [accident, column, first?.check]),
    ).toEqual([
      ['duplicates', undefined, 'schema.unique'],
      ['numbers-as-text', 'cents', 'schema.type'],
      ['shift', 'cents', undefined],
      ['orphans', 'shop', 'schema.foreign_key'],
    ]);
  });

  it('changes a number for the assertions that read it as an instant too', async () => {
    const changes = {
      volume: false,
      drift: [],
      assert: ['SYNC_BOUNDS(offset<=5 ms, clocks=["sent", "got"], severity=S2)'],
    };
    const rows = sales(8, 100, (_, at) => ({ sent: START_MS + at * 36_000, got: START_MS + at * 36_000 }));
    const result = await drill({
      ...estate(changes, rows),
      tables: ['sales'],
      accidents: ['shift'],
      columns: ['sent'],
    });
    expect(rowOf(result, 'sales', 'shift', 'sent')).toMatchObject({
      result: 'paged',
      first: { windowsLater: 0 },
    });
  });

  it('names the earliest check at the smallest size, in whichever table', async () => {
    const ledger = { time: 'at', volume: false, completeness: { table: 'sales', tolerance: '22%' } };
    const result = await drill({
      ...estate({}, sales(24, 100), { ledger }),
      tables: ['sales'],
      accidents: ['missing-rows'],
    });
    // Volume only warns of a fifth, and pages a window later.
    expect(rowOf(result, 'sales', 'missing-rows').smallest).toMatchObject({
      size: 0.2,
      table: 'ledger',
      windowsLater: 0,
    });
  });

  it('copes with a history of one row', async () => {
    const result = await drill(
      estate(
        {},
        rowsOf(1, () => sales(1, 1)[0]),
      ),
    );
    expect(result.tables[1]).toMatchObject({ windows: 1, starts: ['2024-03-04T00:00:00.000Z'] });
  });

  it.each([
    [{ accidents: ['outtage'] }, /Did you mean "outage"/],
    [{ tables: ['sale'] }, /Did you mean "sales"/],
    [{ columns: ['amont'] }, /Did you mean "amount"/],
    [{ windows: 0 }, /whole number/],
  ])('refuses %j', async (wrong, message) => {
    await expect(drill({ ...estate({}, sales(1, 10)), ...wrong })).rejects.toThrow(message);
  });
});
