import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CountIndex, MAX_COUNTED_SEGMENTS } from '../../../src/core/counts/window-counts.ts';
import { check } from '../../../src/jobs/check.ts';
import { folder } from '../../codecs/files/support.ts';
import { checkOf, FIRST_DAY, msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const contractWith = (completeness, sent = {}, got = {}) => ({
  window: '1h',
  tables: { sent: { time: 'at', ...sent }, got: { time: 'at', completeness, ...got } },
});
const figuresOf = (verdicts) =>
  verdicts
    .map((verdict) => checkOf(verdict, 'completeness'))
    .map((it) => `${it.value}/${it.reference} ${it.outcome}`);
const lossy = (from, to) => rowsOf(from, to).filter(({ id }) => id !== 1003);

describe("a count against another table's", () => {
  test('waits for it, counts each row once across restarts, and replays as it was judged', async () => {
    const stage = await stageOf(contractWith({ table: 'sent' }, { window: '1d' }));
    await stage.send('sent', rowsOf(0, 0.5));
    await stage.runToEnd(0.5);
    await stage.send('sent', rowsOf(0.5, 2.5));
    await stage.send('got', lossy(0, 2.5));
    await stage.tick(2.5, ['got']);
    expect(await stage.verdicts('got')).toEqual([]);
    await stage.tick(2.5);
    const live = await stage.verdicts('got');
    expect(figuresOf(live)).toEqual(['20/20 ok', '19/20 critical']);

    await stage.send('sent', [{ id: -1, at: msAt(0.2) }]);
    await stage.tick(2.55);
    expect((await stage.replay({ table: 'got', day: FIRST_DAY })).verdicts).toEqual(live);
  });

  test('starts again when its windows change, and doubles nothing when they change back', async () => {
    const references = [{ columns: ['id'], to: 'sent' }];
    const contract = (window) => contractWith({ table: 'sent' }, { key: ['id'] }, { window, references });
    const stage = await stageOf(contract('1h'));
    await stage.send('sent', rowsOf(0, 3));
    for (const window of ['1h', '2h', '1h']) {
      await stage.restart(contract(window));
      await stage.runToEnd(4);
    }
    await stage.send('got', rowsOf(0, 2));
    await stage.runToEnd(4);
    const verdicts = await stage.verdicts('got');
    expect(figuresOf(verdicts)).toEqual(['20/20 ok', '20/20 ok']);
    expect(verdicts.map(({ status }) => status)).toEqual(['OK', 'OK']);
  });

  test('goes by segment across restarts, and names one that never arrived', async () => {
    const stage = await stageOf(contractWith({ table: 'sent', by: 'note' }));
    const rows = (from, to) => rowsOf(from, to, ({ id }) => ({ note: ['a', 'b', 'c', 'c'][id % 4] }));
    await stage.send('sent', rows(0, 0.5));
    await stage.runToEnd(0.5);
    await stage.send('sent', rows(0.5, 3));
    // The second hour has the right total, and a row under the wrong name.
    const got = rows(0, 3).map((row) => (row.id === 1000 ? { ...row, note: 'b' } : row));
    await stage.send(
      'got',
      got.filter(({ id, note }) => id >= 1000 || note !== 'c'),
    );
    await stage.runToEnd(4);
    const live = await stage.verdicts('got');
    const off = live.map((verdict) =>
      checkOf(verdict, 'completeness').segments?.map((it) => `${it.segment} ${it.value}/${it.reference}`),
    );
    expect(off).toEqual([['note=c 0/10'], ['note=a 4/5', 'note=b 6/5'], undefined]);
    expect((await stage.replay({ table: 'got', day: FIRST_DAY })).verdicts).toEqual(live);
  });

  test('is unknown by segment past the limit', () => {
    const counts = Array.from({ length: MAX_COUNTED_SEGMENTS + 1 }, (_, at) => ['id', 0, 1, `k=${at}`]);
    const index = new CountIndex(false);
    index.add(counts.slice(1));
    expect(index.take('id', 0).bySegment.size).toBe(MAX_COUNTED_SEGMENTS);
    index.add(counts.slice(0, 2));
    expect(index.take('id', 0)).toMatchObject({ count: MAX_COUNTED_SEGMENTS + 2, bySegment: null });
  });

  test("takes a manifest's word, in files as on topics", async () => {
    const contract = contractWith({ table: 'sent', count: 'ref' });
    const rows = {
      sent: [0.1, 1.1, 1.2].map((hour, id) => ({ id, at: msAt(hour), ref: id ? 10 : 20 })),
      got: lossy(0, 3),
    };
    const stage = await stageOf(contract);
    const [files, place] = [{}, folder()];
    for (const [table, each] of Object.entries(rows)) {
      await stage.send(table, each);
      files[table] = join(place, `${table}.jsonl`);
      writeFileSync(files[table], each.map((row) => JSON.stringify(row)).join('\n'));
    }
    await stage.runToEnd(4);
    const events = [];
    await check({ contract, files, onEvent: (event) => events.push(event) });
    const expected = ['20/20 ok', '19/20 critical', '20/null unknown'];
    expect(figuresOf(await stage.verdicts('got'))).toEqual(expected);
    expect(figuresOf(events.filter(({ type, table }) => type === 'verdict' && table === 'got'))).toEqual(
      expected,
    );
  });
});
