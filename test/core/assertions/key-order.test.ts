/** Keyed MONOTONE says ok only of rows that it could compare. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FIRST_DAY, msAt } from '../../runtime/support/runner.ts';
import { stageOf } from '../../runtime/support/stage.ts';
import { asserted, checkFiles, minute } from './support.ts';

/** A row is its minute, its key and its value. */
async function judged(options, rows) {
  const child = rows.map(([at, k, n]) => ({ at: minute(at), k, n }));
  const assert = [`MONOTONE(n, key=k${options})`];
  return (await checkFiles({ child: { time: 'at', assert } }, { child })).flat();
}
const outcomes = (results) => results.map(({ outcome }) => outcome);
const threeKeys = [0, 1, 2].map((k) => [0, k, 5]);

describe('a forgotten key', () => {
  it('leaves the window unknown if it may have gone back', async () => {
    const results = await judged(', remember=1', [...threeKeys, ...[0, 1, 2].map((k) => [20, k, 4])]);
    expect(results[1]).toMatchObject({ count: 1, outcome: 'critical', detail: { doubtful: 2 } });
    const lenient = await judged(', remember=1, count<=1', [
      ...threeKeys,
      ...[0, 1, 2].map((k) => [20, k, 4]),
    ]);
    expect(lenient[1]).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringMatching(/raise "remember"/),
    });
  });

  it('passes if it is above all that were forgotten, as a clock is', async () => {
    const rows = [...threeKeys, ...[0, 1, 2].map((k) => [20, k, 5])];
    expect(outcomes(await judged(', remember=1', rows))).toEqual(['ok', 'ok']);
  });

  it('is told from a new one, which may start anywhere', async () => {
    expect(outcomes(await judged(', remember=1', [...threeKeys, [20, 3, 0]]))).toEqual(['ok', 'ok']);
  });

  it('is still in doubt after a restart, and in a replay', async () => {
    const t = { time: 'at', assert: ['MONOTONE(ref, key=id, remember=1, count<=1)'] };
    const stage = await stageOf({ window: '1h', idle: '2d', tables: { t } });
    const rowsAt = (hour, ref, ids) => ids.map((id) => ({ id, ref, at: msAt(hour) }));
    await stage.send('t', [...rowsAt(0, 5, [0, 1, 2]), ...rowsAt(1.5, 0, [3])]);
    await stage.tick(9);
    await stage.restart();
    await stage.send('t', rowsAt(2, 4, [0, 1, 2]));
    await stage.runToEnd(9);
    const results = (await stage.verdicts('t')).flatMap(asserted);
    expect(outcomes(results)).toEqual(['ok', 'ok', 'unknown']);
    expect((await stage.replay({ day: FIRST_DAY })).verdicts.flatMap(asserted)).toEqual(results);
  });
});

describe('rows that alternate between windows', () => {
  it('are compared however far back they lie', async () => {
    const rows = [[0, 1, 5], [20, 1, 4], ...Array.from({ length: 50 }, (_, n) => [1, 1, 6 + n])];
    expect(outcomes(await judged('', rows))).toEqual(['ok', 'critical']);
    expect(outcomes(await judged('', rows.with(1, [20, 1, 5])))).toEqual(['ok', 'ok']);
    expect(outcomes(await judged(', remember=2', rows))).toEqual(['ok', 'unknown']);
  });

  it('never all pass if one goes back, and never fail if none does', async () => {
    const row = fc.tuple(fc.nat(44), fc.nat(3), fc.nat(25));
    const cases = fc.tuple(
      fc.array(row, { minLength: 5, maxLength: 30, size: 'max' }),
      fc.constantFrom(1, 3, 100),
    );
    for (const [steps, remember] of fc.sample(cases, { seed: 7, numRuns: 60 })) {
      const rows = steps.map(([at, k, dip], n) => [at, k, dip === 0 ? n - 6 : n]);
      const goesBack = rows.some(([, k, n], at) =>
        rows.slice(0, at).some((each) => each[1] === k && each[2] > n),
      );
      const results = await judged(`, remember=${remember}`, rows);
      const fails = outcomes(results).includes('critical');
      const doubts = results.some(({ detail }) => detail?.doubtful);
      if (remember === 100) expect([fails, doubts]).toEqual([goesBack, false]);
      else expect(goesBack ? fails || doubts : !fails).toBe(true);
    }
  });
});
