import { beforeEach, describe, expect, it } from 'vitest';
import { Rig, randomOf, resultOf, times } from '../../support/engine.ts';

function watcher(options, window = '1d') {
  const rig = new Rig({ window, drift: { x: options }, volume: false, freshness: false });
  return Object.assign((values) => resultOf(rig.window(values.map((x) => ({ x }))), 'drift'), { rig });
}
const DECILES = { edges: times(9, (at) => at + 1), shares: times(10, () => 0.1) };
const repeat = (count, value) => times(count, () => value);

describe('drift against a printed reference', () => {
  it('floors an empty bucket, and does not renormalise', () => {
    const values = [0, 200, ...repeat(8, 100)].flatMap((count, bucket) => repeat(count, bucket + 1));
    expect(watcher(DECILES)(values)).toMatchObject({ value: expect.closeTo(0.7594, 4), outcome: 'critical' });
  });

  it('does not mind one rare category replacing another', () => {
    const result = watcher({ categories: { a: 0.99999, b: 0.00001 } })([...repeat(99_999, 'a'), 'c']);
    expect(result.value).toBeLessThan(0.01);
    expect(result.outcome).toBe('ok');
  });

  it('says that 8 rows are too few, and pages nobody', () => {
    const judge = watcher(DECILES);
    const result = judge([1, 2, 2, 4, 6, 7, 7, 10]);
    expect(result).toMatchObject({ outcome: 'unknown', reason: expect.stringMatching(/too few rows/i) });
    expect(judge.rig.eventsOf('alert')).toEqual([]);
  });

  it('says unknown where there are no values', () => {
    expect(watcher(DECILES)([null, Number.NaN])).toMatchObject({ count: 0, value: null, outcome: 'unknown' });
  });
});

describe('drift against a learned reference', () => {
  let random = randomOf(3);
  beforeEach(() => {
    random = randomOf(3);
  });
  const between = (low, high, count = 2000) => times(count, () => low + (high - low) * random());
  const tied = (zeros) => [...repeat(zeros, 0), ...between(0, 100, 2000 - zeros)];

  it('finds none in 50 "a" against 50 "a"', () => {
    const judge = watcher({});
    const results = times(8, () => judge(repeat(50, 'a')));
    expect(results[0]).toMatchObject({ outcome: 'unknown', value: null });
    expect(results.at(-1).value).toBe(0);
    expect(judge.rig.verdicts.map(({ status }) => status)).toEqual(repeat(8, 'OK'));
    expect(JSON.stringify(results)).not.toContain('NaN');
  });

  it.each([
    ['a narrow range', () => between(40.6, 40.9), () => between(40.7, 40.9)],
    ['a tied value that thins out', () => tied(1600), () => tied(900)],
    [
      'values that fall just below a tie',
      () => repeat(2000, 5),
      () => [...repeat(1500, 5), ...repeat(500, 4.99)],
    ],
    ['a new category', () => repeat(2000, 'a'), () => [...repeat(1500, 'a'), ...repeat(500, 'b')]],
  ])('resolves %s, and does not come to accept it', (_, usual, shifted) => {
    const judge = watcher({});
    times(7, () => judge(usual()));
    expect(judge(usual()).outcome).toBe('ok');
    expect(times(10, () => judge(shifted()).outcome)).toEqual(repeat(10, 'critical'));
    expect(judge(usual()).outcome).toBe('ok');
  });

  function afterSlowCreep(options) {
    const judge = watcher(options);
    const bell = (shift) => times(2000, () => random() + random() + random() + shift);
    times(7, () => judge(bell(0)));
    return times(40, (day) => judge(bell(day / 100))).at(-1);
  }

  it('follows a slow creep when rolling, and measures all of it when frozen', () => {
    expect(afterSlowCreep({}).value).toBeLessThan(0.1);
    expect(afterSlowCreep({ reference: 'frozen' }).value).toBeGreaterThan(0.25);
  });

  it('fires on a slow creep from a frozen reference', () => {
    expect(afterSlowCreep({ reference: 'frozen' }).outcome).toBe('critical');
  });

  it('is slower on a small table, but not blind', () => {
    const judge = watcher({}, '1h');
    const outcomes = (count, low) => times(count, () => judge(between(low, 1, 8)).outcome);
    expect(outcomes(7 * 24, 0)).not.toContain('critical');
    expect(outcomes(48, 0.4)).toContain('critical');
  });
});
