import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, Rig, randomOf, resultOf, START, times } from '../../support/engine.ts';

const QUIET = { volume: false, freshness: false };
const withIds = (ids) => [...ids].map((id) => ({ id }));

describe('nulls', () => {
  const emails = (rows, nulls) => times(rows, (row) => ({ email: row < nulls ? null : 'a' }));

  it('are 25% of "", null, "N/A" and "a"', () => {
    const verdict = new Rig({ nulls: ['id'] }).window(withIds(['', null, 'N/A', 'a']));
    expect(resultOf(verdict, 'nulls')).toMatchObject({ count: 1, value: 0.25 });
  });

  it.each([
    [0, 'ok'],
    [280, 'ok'],
    [281, 'warn'],
    [680, 'warn'],
    [681, 'critical'],
  ])('%i in 4,000 against a printed rate of 0.02 is %s', (nulls, outcome) => {
    const verdict = new Rig({ nulls: { email: '2%' } }).window(emails(4000, nulls));
    expect(resultOf(verdict, 'nulls').outcome).toBe(outcome);
  });

  it('keep bad windows out of the learned rate', () => {
    const rig = new Rig({ ...QUIET, window: '1d', nulls: ['email'] });
    const judge = (nulls) => resultOf(rig.window(emails(1000, nulls)), 'nulls');
    expect(judge(40).outcome).toBe('unknown');
    times(7, () => judge(40));
    for (const result of times(20, () => judge(400)))
      expect(result).toMatchObject({ outcome: 'critical', reference: 0.04 });
  });

  /** For three tables of 4 rows a window: whether a day at `rate`, up from 10%, is found. */
  const found = (baseline, rate) =>
    [4, 5, 6].map((seed) => {
      const rig = new Rig({ ...QUIET, nulls: { email: baseline } });
      const random = randomOf(seed);
      const statuses = (windows, nulls) =>
        times(windows, () => rig.window(times(4, () => ({ email: random() < nulls ? null : 'a' }))).status);
      return !statuses(400, 0.1).includes('CRITICAL') && statuses(96, rate).includes('CRITICAL');
    });

  it('are found on a small table, against a printed rate', () => {
    expect(found('10%', 0.45)).toEqual([true, true, true]);
  });

  it('are found on a small table, against a learned rate', () => {
    expect(found('learn', 0.45)).toEqual([true, true, true]);
  });
});

describe('duplicates', () => {
  const counts = (rig) => rig.verdicts.map((verdict) => resultOf(verdict, 'duplicates').count);

  it('a, a, b, b, b: 3 surplus rows, 2 keys, 5 rows involved', () => {
    const result = resultOf(new Rig({ key: 'id' }).window(withIds('aabbb')), 'duplicates');
    expect(result).toMatchObject({ count: 3, detail: { keys: 2, rowsInvolved: 5 } });
    expect(result.reason).toMatch(/3 surplus rows.*2 keys.*5 rows involved/);
  });

  it('key 7 on both sides of a window edge, with a restart between: 1 duplicate', () => {
    const rig = new Rig({ key: 'id' });
    const edgeMs = START + 10 * HOUR + 15 * MINUTE;
    rig.send([{ id: 7, at: edgeMs - 1000 }]);
    rig.closeThrough(edgeMs);
    rig.restart();
    rig.send([{ id: 7, at: edgeMs + 1000 }]);
    rig.closeThrough(edgeMs + 15 * MINUTE);
    expect(counts(rig)).toEqual([0, 1]);
  });

  it.each([
    ['1h', 23, 1],
    ['1h', 24, 0],
    ['1d', 1, 0],
  ])('by default, %s windows that are %i apart share %i', (window, apart, count) => {
    const rig = new Rig({ key: 'id', window });
    times(apart + 1, (at) => rig.window(withIds(at % apart === 0 ? 'a' : '')));
    expect(counts(rig).at(-1)).toBe(count);
  });

  it.each([
    [1, 3],
    [2, 3],
    [3, 0],
  ])('a day loaded again %i days on gives %i', (days, count) => {
    const rig = new Rig({ key: 'id', window: '1d' });
    times(days, (day) => rig.window(withIds(day === 0 ? 'abc' : '')));
    rig.window(withIds('abcd').map((row) => ({ ...row, at: START + DAY / 2 })));
    expect(counts(rig).at(-1)).toBe(count);
  });

  it('one is a fact where none is the norm', () => {
    expect(new Rig({ key: 'id' }).window(withIds('aab')).status).toBe('CRITICAL');
  });
});

describe('orphans', () => {
  it('are unknown while a static parent is empty', () => {
    const others = { shops: { static: true, key: 'id' } };
    const rig = new Rig({ references: [{ columns: 'id', to: 'shops' }] }, { others });
    expect(resultOf(rig.window(withIds('ab')), 'orphans').outcome).toBe('unknown');
    rig.addParents('shops', withIds('a'));
    expect(resultOf(rig.window(withIds('ab')), 'orphans')).toMatchObject({ count: 1, outcome: 'critical' });
  });

  it("include references to parents older than the parent's keepKeys", () => {
    const others = { shops: { time: 'at', key: 'id', keepKeys: '2d' } };
    const rig = new Rig({ window: '1d', references: [{ columns: 'id', to: 'shops' }] }, { others });
    rig.addParents('shops', [{ id: 'a', at: START + HOUR }]);
    expect(times(4, () => resultOf(rig.window(withIds('a')), 'orphans').count)).toEqual([0, 0, 0, 1]);
  });
});

describe('a window with nothing to measure', () => {
  it('has counts of 0, no rates, and never says ok', () => {
    const rig = new Rig({ ...QUIET, key: 'id', nulls: { id: '1%' }, drift: ['id'] });
    rig.window(withIds('ab'));
    const { checks } = rig.window([]);
    expect(checks.length).toBeGreaterThan(3);
    expect(checks).toMatchObject(times(checks.length, () => ({ count: 0, value: null, outcome: 'unknown' })));
  });
});

describe('freshness', () => {
  it('is ok at an age of exactly 0', () => {
    const rig = new Rig({ window: '1d', freshness: { warn: '00:00', critical: '09:00' } }, { nowMs: START });
    expect(resultOf(rig.window([{ at: START }]), 'freshness')).toMatchObject({ outcome: 'ok', value: 0 });
    const continuous = new Rig({ freshness: { warn: '1m' } });
    const verdict = continuous.window([{ at: START + 15 * MINUTE - 1 }]);
    expect(resultOf(verdict, 'freshness')).toMatchObject({ outcome: 'ok', value: 0 });
  });

  it('knows usual quiet hours from a feed that has stopped', () => {
    const rig = new Rig({ window: '1h', volume: false });
    const day = (lastHour) => times(24, (hour) => rig.window(times(hour < lastHour ? 30 : 0)).status);
    expect(new Set(times(7, () => day(14)).flat())).toEqual(new Set(['OK']));
    expect(day(6).slice(6, 10)).toContain('CRITICAL');
  });
});

describe('a printed rate', () => {
  it('that is wrong from the first window fires, also on a small table', () => {
    const rig = new Rig({ ...QUIET, nulls: { email: '10%' } });
    const statuses = times(96, () => rig.window(times(10, (at) => ({ email: at < 2 ? null : 'a' }))).status);
    expect(statuses).toContain('WARN');
  });

  it('is exact for a static table, which is seen whole', () => {
    const rig = new Rig({ static: true, nulls: { email: '1%' } });
    rig.send(times(16, (at) => ({ email: at < 4 ? null : 'a' })));
    expect(resultOf(rig.engine.revise(0, false).verdict, 'nulls').outcome).toBe('critical');
  });
});
