/** Assertions that look across windows, on files and on streams. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canWriteParquet, toParquet } from '../../../bench/parquet.ts';
import { backtest } from '../../../src/jobs/backtest.ts';
import { check } from '../../../src/jobs/check.ts';
import { FIRST_DAY, msAt } from '../../runtime/support/runner.ts';
import { stageOf } from '../../runtime/support/stage.ts';
import { asserted, checkFiles, minute, scratch } from './support.ts';

const inFile = (assert, rows, more = {}) =>
  checkFiles({ child: { time: 'at', assert, ...more } }, { child: rows });
const counts = (windows) => windows.map((checks) => checks.map(({ count }) => count).join());
const outcomes = (windows) => windows.map((checks) => checks.map(({ outcome }) => outcome).join());
const timed = (...rows) => rows.map(([at, fields]) => ({ at: minute(at), ...fields }));

describe('in files', () => {
  it('finds the row that goes back to an earlier window, in a backtest too', async () => {
    const text = ['at', ...[0, 20, 5, 25, 40].map(minute)].join('\n');
    const windows = await inFile(['MONOTONE("at")'], text);
    expect(counts(windows)).toEqual(['1', '0', '0']);
    expect(windows[0][0].detail).toEqual({ partition: 0, offset: 4 });

    const path = join(scratch(), 'child.csv');
    writeFileSync(path, text);
    const played = [];
    await backtest({
      contract: { tables: { child: { time: 'at', assert: ['MONOTONE("at")'] } } },
      files: { child: path },
      onEvent: (event) => event.type === 'verdict' && played.push(asserted(event)),
    });
    expect(played).toEqual(windows);
  });

  it('follows each key across windows, whichever holds the earlier row', async () => {
    const rows = timed([0, { k: 1, n: 5 }], [20, { k: 2, n: 9 }], [1, { k: 2, n: 3 }], [40, { k: 1, n: 4 }]);
    expect(counts(await inFile(['MONOTONE(n, key=k)'], rows))).toEqual(['0', '1', '1']);
  });

  it('judges a path once it has ended, over all its windows', async () => {
    const at = (time, ray, ell) => [time, { ray, ell }];
    const rows = timed(
      at(13, 'a', 0),
      at(14, 'a', 6),
      at(16, 'a', 12),
      at(17, 'b', 0),
      at(18, 'b', 3),
      at(44, 'c', 1),
    );
    const windows = await inFile(['PATH_LENGTH(ell, >=10, path=ray)'], rows);
    expect(outcomes(windows)).toEqual(['unknown', 'warn', 'warn']);
    expect(windows[1][0]).toMatchObject({ count: 1, value: 3, detail: { paths: 2 } });
  });

  it('passes a path that is under way only if no more of it could fail it', async () => {
    const rows = timed([13, { ell: 0 }], [14, { ell: 10 }], [16, { ell: 30 }]);
    const tests = ['PATH_LENGTH(ell, >=10)', 'PATH_LENGTH(ell, >=20)', 'PATH_LENGTH(ell, >=10, <=20)'];
    expect(outcomes(await inFile(tests, rows))).toEqual(['ok,unknown,unknown', 'ok,ok,warn']);
  });

  it('does not call a path short when it has let go of its start', async () => {
    const starts = Array.from({ length: 10_001 }, (_, ray) => [14, { ray, ell: 0 }]);
    const rows = timed(...starts, [16, { ray: 0, ell: 10 }], [40, { ray: -1, ell: 0 }]);
    const windows = await inFile(['PATH_LENGTH(ell, >=10, path=ray)'], rows);
    expect(outcomes(windows)).toEqual(['unknown', 'unknown', 'warn']);
  });

  it('does not pass a skew on one reading', async () => {
    const rows = timed([0, { a: 0.001, b: 0 }], [20, { a: 1, b: 0 }]);
    const tests = ['SYNC_BOUNDS(offset<=5 ms, skew<=50 ppm, clocks=[a, b])'];
    expect(outcomes(await inFile(tests, rows))).toEqual(['unknown', 'warn']);
  });

  it('keeps the keys of each assertion apart, each with its own horizon', async () => {
    const rows = timed([0, { id: 1, ref: 2 }], [20, { id: 2, ref: 3 }], [21, { id: 1, ref: 4 }]);
    const tests = [
      'UNIQUE(id)',
      'UNIQUE(ref)',
      'UNIQUE(id, within=0)',
      'DEDUP_RESOLVED(id)',
      'DEDUP_RESOLVED(id, within=0)',
    ];
    for (const more of [{}, { key: 'id' }])
      expect(counts(await inFile(tests, rows, more))).toEqual(['0,0,0,0,0', '1,0,0,1,0']);
  });

  it.skipIf(!canWriteParquet())('compares Parquet rows by the columns that no check names too', async () => {
    const [source, path] = ['rows.csv', 'rows.parquet'].map((name) => join(scratch(), name));
    writeFileSync(source, 'id,n\n1,1\n1,2\n');
    toParquet(source, path);
    const contract = { tables: { t: { static: true, assert: ['DEDUP_RESOLVED(id)'] } } };
    expect((await check({ contract, files: { t: path } })).critical).toBe(true);
  });

  it("keeps a CSV cell's spelling, and takes units from the schema file", async () => {
    const schema = join(scratch(), 'child.avsc');
    writeFileSync(
      schema,
      JSON.stringify({ type: 'record', name: 'R', fields: [{ name: 'n', type: 'int', unit: 'm' }] }),
    );
    const tests = ['PATTERN(zip, "^\\d{5}$")', 'TYPE(zip, string)', 'TYPE(n, integer)', 'DIM(n, "[T]")'];
    const text = `at,zip,n\n${minute(0)},02134,1\n${minute(1)},90210,2\n`;
    expect(outcomes(await inFile(tests, text, { schema }))).toEqual(['ok,ok,ok,critical']);
  });
});

describe('on streams', () => {
  it("compares a change feed's rows, and not their envelopes", async () => {
    const t = { schema: undefined, envelope: 'debezium', assert: ['DEDUP_RESOLVED(id)'] };
    const stage = await stageOf({ tables: { t } });
    const events = [1, 1, 2].map((n, ts_ms) => ({ op: 'c', ts_ms, after: { id: 1, n } }));
    await stage.send(
      't',
      events.map((event) => ({
        key: null,
        value: Buffer.from(JSON.stringify(event)),
        timestamp: msAt(0),
        headers: [],
      })),
    );
    await stage.runToEnd(5);
    expect((await stage.verdicts('t')).flatMap(asserted)).toMatchObject([
      { count: 1, detail: { copies: 1 } },
    ]);
  });

  it('fits the time column against record timestamps, and knows a timestamp for a time', async () => {
    const stage = await stageOf({
      tables: { t: { time: 'at', assert: ['SYNC_BOUNDS(offset<=5 ms, J<=1 ms)', 'DIM(at, "[T]")'] } },
    });
    await stage.send(
      't',
      [0, 0.1, 0.2].map((hour, id) => ({ id, at: msAt(hour) })),
    );
    await stage.runToEnd(5);
    expect(outcomes((await stage.verdicts('t')).map(asserted))).toEqual(['ok,ok']);
  });

  it('gives the same verdicts through restarts and small fetches, and in a replay', async () => {
    const assert = [
      'MONOTONE(ref)',
      'MONOTONE(ref, key=other)',
      'PATH_LENGTH(ref, >=5, path=other)',
      'UNIQUE(id)',
      'DEDUP_RESOLVED(id, fields=other)',
      'QUANTILE(ref, 0.9, <=30)',
    ];
    const contract = { window: '1h', grace: '20m', idle: '2d', tables: { t: { time: 'at', assert } } };
    const step = fc.record({ jitter: fc.nat(30), dip: fc.nat(9), id: fc.nat(60), other: fc.nat(2) });
    const run = async (rows, stops: number[]) => {
      const stage = await stageOf(contract, { t: 2 });
      if (stops.length > 0) stage.fetchBytes = 1;
      for (const [at, row] of rows.entries()) {
        await stage.send('t', [row], at % 2);
        if (!stops.includes(at)) continue;
        await stage.tick(9);
        await stage.restart();
      }
      await stage.runToEnd(9);
      const verdicts = await stage.verdicts('t');
      expect((await stage.replay({ day: FIRST_DAY })).verdicts.map(asserted)).toEqual(verdicts.map(asserted));
      return verdicts.map(asserted);
    };
    for (const steps of fc.sample(fc.array(step, { minLength: 60, maxLength: 60 }), {
      seed: 5,
      numRuns: 2,
    })) {
      const rows = steps.map(({ jitter, dip, id, other }, at) => ({
        id,
        other,
        at: msAt(1 + at / 12 - jitter / 100),
        ref: dip < 2 ? at - 7 : at,
      }));
      const whole = await run(rows, []);
      const drops = rows.filter(({ ref }, at) => ref < rows[at - 2]?.ref).length;
      expect(drops).toBeGreaterThan(0);
      expect(whole.reduce((sum, [{ count }]) => sum + count, 0)).toBe(drops);
      expect(await run(rows, [15, 22, 29, 36, 43, 50])).toEqual(whole);
    }
  });
});
