import { describe, expect, it } from 'vitest';
import { Rig, randomOf, resultOf, times } from '../../support/engine.ts';

/** Each window is one row that holds its count, which keeps long histories cheap. */
function counter(window, volume = {}, settings = {}) {
  const rig = new Rig({ window, volume: { count: 'n', ...volume }, freshness: false, ...settings });
  return Object.assign((n) => resultOf(rig.window([{ n }]), 'volume'), { rig });
}
const fired = (results) => results.filter(({ outcome }) => outcome === 'warn' || outcome === 'critical');

describe('volume', () => {
  it('has a baseline for each slot: 500 rows is usual at 04:00 and critical at 20:00', () => {
    const judge = counter('4h');
    const day = [2000, 500, 3000, 6000, 8000, 10_000];
    expect(fired(times(7, () => day.map(judge)).flat())).toEqual([]);
    const today = day.with(5, 500).map(judge);
    expect(today[1]).toMatchObject({ outcome: 'ok', reference: 500 });
    expect(today[5]).toMatchObject({ outcome: 'critical', reference: 10_000 });
  });

  it.each([
    [1250, 'warn'],
    [1150, 'ok'],
    [849, 'warn'],
    [640, 'critical'],
  ])('after 1000, 1010, 990: %i against 1000 is %s', (count, outcome) => {
    const judge = counter('1d');
    times(3, () => [1000, 1010, 990].map(judge));
    expect(judge(count)).toMatchObject({ count, reference: 1000, outcome });
  });

  it('says unknown without history, and judges at once from an expected count', () => {
    expect(counter('1d')(600)).toMatchObject({ outcome: 'unknown', reference: null });
    expect(counter('1d', { expected: 1000 })(600)).toMatchObject({ outcome: 'critical', reference: 1000 });
  });

  it('raises no alarm when the window grows from 15 to 60 minutes', () => {
    const judge = counter('15m');
    times(5 * 96 + 1, () => judge(1000));
    judge.rig.restart({ window: '1h' });
    const results = [judge(3000), ...times(5 * 24, () => judge(4000))];
    expect(fired(results)).toEqual([]);
    expect(results.at(-1)).toMatchObject({ outcome: 'ok', reference: 4000 });
  });

  it('keeps tables apart: 30,000 and 10 a window are both fine', () => {
    const [large, small] = [counter('1h'), counter('1h')];
    const last = times(7 * 24, () => [large(30_000), small(10)]).at(-1);
    expect(last).toMatchObject([
      { outcome: 'ok', reference: 30_000 },
      { outcome: 'ok', reference: 10 },
    ]);
  });

  it('learns noise: 160 is real where there are always exactly 200, and not where counts wander', () => {
    const [steady, wandering] = [counter('1h'), counter('1h')];
    const random = randomOf(1);
    times(7 * 24, () => [steady(200), wandering(150 + Math.round(100 * random()))]);
    expect(steady(160).outcome).toBe('warn');
    expect(fired([wandering(160)])).toEqual([]);
  });

  it('does not let bad windows become the norm', () => {
    const judge = counter('6h');
    times(7 * 4, () => judge(1000));
    for (const result of times(6 * 4, () => judge(400)))
      expect(result).toMatchObject({ outcome: 'critical', reference: 1000 });
    expect(judge(1000).outcome).toBe('ok');
  });

  it('does not take a month of bad windows for a weekly rhythm', () => {
    const judge = counter('6h');
    times(14 * 4, () => judge(1000));
    const outcomes = times(30 * 4, () => judge(400).outcome);
    expect(new Set(outcomes)).toEqual(new Set(['critical']));
  });

  it('learns a weekly rhythm, and then holds each weekday to its own', () => {
    const judge = counter('6h');
    const week = times(7 * 4, (slot) => (slot < 5 * 4 ? 1000 : 300));
    times(3, () => week.map(judge));
    expect(fired(week.map(judge))).toEqual([]);
    expect(judge(300)).toMatchObject({ outcome: 'critical', reference: 1000 });
  });

  it('keeps slots in local time when the clocks change', () => {
    const judge = counter('1h', {}, { timezone: 'America/New_York' });
    const hour = new Intl.DateTimeFormat('en', { timeZone: 'America/New_York', hour: 'numeric' });
    const usual = () => (hour.format(Math.max(0, judge.rig.engine.closedThroughMs)) === '9 AM' ? 5000 : 1000);
    expect(fired(times(75 * 24, () => judge(usual())))).toEqual([]);
  });

  /** For three tables whose rows fall to `share` of the usual `mean`; Infinity if that is never found. */
  const windowsToFire = (mean, share) =>
    [2, 3, 4].map((seed) => {
      const judge = counter('1h');
      const random = randomOf(seed);
      const draw = (scale) => times(20 * mean, () => random() < scale / 20).filter(Boolean).length;
      times(10 * 24, () => judge(draw(1)));
      return times(96, () => fired([judge(draw(share))]).length).indexOf(1) + 1 || Infinity;
    });

  it('is slower on a small table, but not blind', () => {
    expect(windowsToFire(100, 0.2)).toEqual([1, 1, 1]);
    const small = windowsToFire(6, 0.2);
    expect(Math.min(...small)).toBeGreaterThan(1);
    expect(small).not.toContain(Infinity);
  });

  it('finds that a small table has halved', () => {
    expect([...windowsToFire(6, 0.5), ...windowsToFire(20, 0.5)]).not.toContain(Infinity);
  });

  it.each([1, 2, 3])('is quiet on a table whose median is 0, until it stops (seed %i)', (seed) => {
    const judge = counter('15m');
    const random = randomOf(seed);
    const draw = () => times(30, () => random() < 0.01).filter(Boolean).length;
    expect(fired(times(21 * 96, () => judge(draw())))).toEqual([]);
    expect(fired(times(2 * 96, () => judge(0)))).not.toEqual([]);
  });
});
