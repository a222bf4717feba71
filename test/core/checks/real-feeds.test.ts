import { describe, expect, it } from 'vitest';
import { DAY, START, times } from '../../support/engine.ts';
import { binomial, Feed, HABITS } from '../../support/feeds.ts';

const HOURLY = { window: '1h' };
const statuses = (verdicts) => new Set(verdicts.map(({ status }) => status));
const poisson = (mean) => (at, random) => random.poisson(mean(at, random));
const isNight = ({ hour }) => hour < 6 || hour >= 22;

describe('volume', () => {
  it.each([
    'quiet nights',
    'quiet weekends',
    'noise in proportion',
    'wandering level',
    'growth of 2% a day',
    'decline of 1% a day',
  ])('with %s pages nobody for five weeks, and then finds that the rows have halved', (habit) => {
    const feed = new Feed(HOURLY);
    const mean = HABITS[habit]();
    feed.play(37.5, poisson(mean));
    expect(feed.pages).toEqual([]);
    feed.play(
      0.2,
      poisson((at, random) => mean(at, random) / 2),
    );
    expect(feed.pages).toHaveLength(1);
  });

  it.each(times(7, (day) => day))(
    'pages nobody for a weekend when it starts on day %i of the week',
    (day) => {
      const feed = new Feed(HOURLY, 1, START + day * DAY);
      feed.play(22, poisson(HABITS['quiet weekends']()));
      expect(feed.pages).toEqual([]);
    },
  );

  it('pages on a first Saturday that had looked like a weekday', () => {
    const feed = new Feed(HOURLY);
    feed.play(5.7, ({ day }) => (day < 5.6 ? 1000 : 300));
    expect(feed.pages).toHaveLength(1);
  });

  it('follows growth that stops', () => {
    const feed = new Feed(HOURLY);
    feed.play(
      60,
      poisson((at) => (at.weekend ? 500 : 1000) * 1.015 ** Math.min(at.day, 35)),
    );
    expect(feed.pages).toEqual([]);
  });

  it('holds the night to its own noise, not to that of noon', () => {
    const feed = new Feed(HOURLY);
    const usual = (at, random) => (isNight(at) ? 500 : 50_000) * Math.exp(0.05 * random.normal());
    feed.play(14, poisson(usual));
    expect(feed.window({ rows: 250 }).status).toBe('CRITICAL');
  });

  it('learns bursts, and still finds an outage and a burst beyond them', () => {
    const feed = new Feed();
    const mean = HABITS.bursts();
    feed.play(14, poisson(mean));
    const young = feed.pages.length;
    feed.play(14.5, poisson(mean));
    expect(feed.pages.length - young).toBeLessThanOrEqual(2);
    expect([0, 50_000].map((rows) => feed.window({ rows }).status)).toEqual(['CRITICAL', 'CRITICAL']);
  });

  it('is not dulled by earlier incidents', () => {
    const feed = new Feed(HOURLY);
    feed.play(21, ({ day, hour }) =>
      day > 7 && Math.floor(day) % 3 === 0 && hour >> 1 === 6 - (Math.floor(day) % 4) ? 20 : 200,
    );
    expect(feed.pages).toHaveLength(4);
    expect(feed.window({ rows: 160 }).status).toBe('WARN');
  });

  it('is not dulled by two outages in its first three days', () => {
    const feed = new Feed({ volume: { expected: 400 } });
    const out = ({ day, hour }) => [0, 2].includes(Math.floor(day)) && hour >= 6 && hour < 10;
    feed.play(
      3.5,
      poisson((at) => (out(at) ? 0 : 400)),
    );
    expect(feed.window({ rows: 200 }).status).toBe('CRITICAL');
  });

  it('keeps firing for a slot that is broken every day, and learns one that differs every week', () => {
    const [daily, weekly] = [new Feed(HOURLY), new Feed(HOURLY)];
    daily.play(42, ({ day, hour }) => (day > 14 && hour === 20 ? 100 : 1000));
    weekly.play(63, ({ day, hour }) => (day > 14 && Math.floor(day) % 7 === 2 && hour === 20 ? 100 : 1000));
    expect([daily.pages.length, weekly.pages.length]).toEqual([28, 2]);
  });

  it.each(['15m', '4h', '1d'])('pages nobody at a clock change, with windows of %s', (window) => {
    for (const start of ['2024-02-26T05:00Z', '2024-10-21T04:00Z']) {
      const feed = new Feed({ window, timezone: 'America/New_York' }, 1, Date.parse(start));
      const quarters = feed.table.grid.sizeMs / 900_000;
      const busy = (hour) => (hour % 24 >= 9 && hour % 24 < 17 ? 1000 : 50);
      feed.play(20, ({ hour }) => times(quarters, (at) => busy(hour + at / 4)).reduce((a, b) => a + b));
      expect(statuses(feed.verdicts)).toEqual(new Set(['OK']));
      expect(feed.verdicts.at(-1).checks[0].outcome).toBe('ok');
    }
  });
});

describe('a calendar', () => {
  const isMonthEnd = ({ startMs }) => new Date(startMs + DAY).getUTCDate() === 1;

  it('allows 5,000 for 1,000 at a month end, and not in the middle of one', () => {
    const feed = new Feed({ window: '1d', calendar: { monthEnd: 1 } });
    expect(statuses(feed.play(105, (at) => (isMonthEnd(at) ? 5000 : 1000)))).toEqual(new Set(['OK']));
    expect(feed.verdicts[90].checks[0]).toMatchObject({ outcome: 'ok', reference: 5000 });
    expect(feed.window({ rows: 5000 }).status).toBe('CRITICAL');
  });

  it.each([50_000, 100])('pages for %i at a month end, once month ends are known', (rows) => {
    const feed = new Feed({ window: '1d', calendar: { monthEnd: 1 } });
    feed.play(90, (at) => (isMonthEnd(at) ? 5000 : 1000));
    expect(feed.window({ rows }).status).toBe('CRITICAL');
  });

  it('excuses a silent holiday, learns nothing from it, and judges the day after', () => {
    const play = (calendar, days) => {
      const feed = new Feed({ ...HOURLY, freshness: {}, calendar });
      feed.play(19, ({ day }) => (day >= 15 && day < 15 + days ? 0 : 100));
      return feed;
    };
    const declared = play({ holidays: ['01-16', '2024-01-17'] }, 2);
    expect(statuses(declared.verdicts)).toEqual(new Set(['OK']));
    expect(declared.verdicts[15 * 24].checks[0]).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringMatching(/holiday/),
    });
    expect(play({ holidays: ['01-16'] }, 2).pages).toEqual(['2024-01-17T00:00:00.000Z']);
  });

  it.each(['2024-02-30', '13-01', 'Christmas'])('refuses the holiday %s', (holiday) => {
    expect(() => new Feed({ calendar: { holidays: [holiday] } })).toThrow(/a date such as/);
  });
});

describe.each([
  {
    check: 'nulls',
    settings: { nulls: ['x'] },
    // The levels of the day, the night and a fault.
    window: (level, random) => ({ rows: 400, nulls: binomial(random, 400, [0.02, 0.3, 0.55][level]) }),
  },
  {
    check: 'drift of numbers',
    settings: { drift: ['x'] },
    window: (level, random) => ({ values: times(300, () => random.normal() + [0, 0.7, -1.5][level]) }),
  },
  {
    check: 'drift of categories',
    settings: { drift: ['x'] },
    window: (level, random) => ({
      values: times(300, () =>
        random.chance([0.6, 0.25, 0.95][level]) ? 'web' : random.pick(['app', 'shop']),
      ),
    }),
  },
])('$check', ({ settings, window }) => {
  const feedOf = () => new Feed({ ...HOURLY, volume: false, ...settings });
  const nightly = (at, random) => window(+isNight(at), random);

  it('pages nobody for its nights, and pages when noon looks like night', () => {
    const feed = feedOf();
    feed.play(15.5, nightly);
    expect(feed.pages).toEqual([]);
    expect(statuses(feed.verdicts.slice(72))).toEqual(new Set(['OK']));
    feed.play(0.1, (_, random) => window(1, random));
    expect(feed.pages).toHaveLength(1);
  });

  it('pages for a fault at night', () => {
    const feed = feedOf();
    feed.play(9, nightly);
    expect(feed.window(window(2, feed.random)).status).toBe('CRITICAL');
  });

  it('pages nobody for its weekends', () => {
    const feed = feedOf();
    feed.play(22, (at, random) => window(+at.weekend, random));
    expect(feed.pages).toEqual([]);
  });

  it('does not take a change on its first day for the norm', () => {
    const feed = feedOf();
    feed.play(4, ({ day }, random) => window(+(day >= 0.5), random));
    expect(statuses(feed.verdicts.slice(24))).toEqual(new Set(['CRITICAL']));
  });

  it('does not come to expect an incident of its first day', () => {
    const feed = feedOf();
    feed.play(9, ({ day }, random) => window(+(day >= 0.5 && day < 0.7), random));
    expect(statuses(feed.verdicts.slice(24))).toEqual(new Set(['OK']));
  });

  it('fires until a new level is accepted, and then holds to that', () => {
    const feed = feedOf();
    feed.play(7, (_, random) => window(0, random));
    expect(statuses(feed.play(2, (_, random) => window(1, random)))).toEqual(new Set(['CRITICAL']));
    feed.accept();
    expect(statuses(feed.play(0.5, (_, random) => window(1, random)))).toEqual(new Set(['OK']));
    expect(feed.window(window(2, feed.random)).status).toBe('CRITICAL');
  });

  it('says how far its warm-up has come', () => {
    const results = feedOf()
      .play(1, (_, random) => window(0, random))
      .map(({ checks }) => checks[0]);
    expect(results[0]).toMatchObject({
      outcome: 'unknown',
      warmup: { have: 0 },
      reason: expect.stringMatching(/warming up, 0 of/),
    });
    expect(results.at(-1).warmup).toBeUndefined();
  });
});

describe('an accepted volume', () => {
  it.each([0.2, 3, 12])('keeps its daily and weekly rhythm, after a change of %d days', (days) => {
    const feed = new Feed(HOURLY);
    const mean = HABITS['quiet weekends']();
    const halved = poisson((at) => mean(at) / 2);
    feed.play(29.4, poisson(mean));
    feed.play(days, halved);
    feed.accept();
    expect(feed.play(21, halved).filter(({ status }) => status === 'CRITICAL')).toEqual([]);
    feed.play(0.2, poisson(mean));
    expect(feed.pages).toHaveLength(2);
  });

  it('takes in a job that now runs every night', () => {
    const feed = new Feed(HOURLY);
    const rows = ({ day, hour }) => (day > 14 && hour === 2 ? 9000 : 1000);
    feed.play(17.5, rows);
    feed.accept();
    expect(statuses(feed.play(14, rows))).toEqual(new Set(['OK']));
  });

  it('leaves the day alone when a nearly empty night has changed', () => {
    const feed = new Feed(HOURLY);
    const rows = (at) => (isNight(at) ? (at.day > 14 ? 30 : 1) : 1000);
    feed.play(14.1, rows);
    feed.accept();
    expect(feed.play(0.5, rows).at(-1).checks[0]).toMatchObject({ outcome: 'ok', reference: 1000 });
  });

  it('scales a printed count', () => {
    const feed = new Feed({ ...HOURLY, volume: { expected: 1000 } });
    feed.play(0.2, () => 3000);
    feed.accept();
    expect(statuses(feed.play(3, () => 3000))).toEqual(new Set(['OK']));
  });
});

describe('freshness', () => {
  const watched = (seed, window = '1h') => new Feed({ window, volume: false, freshness: {} }, seed);

  it.each([3, 10])('is quiet with %i rows a day at random times, until they stop', (perDay) => {
    for (const seed of [1, 2, 3]) {
      const feed = watched(seed);
      feed.play(
        40,
        poisson(() => perDay / 24),
      );
      expect(feed.pages).toEqual([]);
      feed.play(30 / perDay, () => 0);
      expect(feed.pages).toHaveLength(1);
    }
  });

  it('is quick about two loads a day that keep a timetable', () => {
    const feed = watched(1, '15m');
    feed.play(14, ({ hour }) => (hour === 9 || hour === 11 ? 100 : 0));
    expect(statuses(feed.play(2.5, () => 0))).toContain('CRITICAL');
  });

  it('pages nobody for a feed that rests at night and at weekends, and does on a silent Tuesday', () => {
    const feed = new Feed({ ...HOURLY, freshness: {} });
    feed.play(22.5, (at) => (at.weekend || at.hour < 8 || at.hour >= 18 ? 0 : 300));
    expect(feed.pages).toEqual([]);
    feed.play(0.2, () => 0);
    expect(feed.pages).toHaveLength(1);
  });

  it('forgets an outage of its first day', () => {
    const feed = new Feed({ volume: false, freshness: {} }, 1, START + DAY);
    feed.play(7.3, ({ day, hour }) => (day < 1 && hour > 5 && hour < 10 ? 0 : 100));
    expect(statuses(feed.play(0.05, () => 0))).toContain('CRITICAL');
  });

  it('takes a slower beat as the norm when that is accepted', () => {
    const feed = watched(1, '15m');
    const hourly = ({ hour }) => (Number.isInteger(hour) ? 100 : 0);
    feed.play(8, () => 100);
    expect(statuses(feed.play(0.5, hourly))).toContain('CRITICAL');
    feed.accept();
    expect(statuses(feed.play(8, hourly))).toEqual(new Set(['OK']));
  });
});
