/** The feeds that the method was designed on: false pages while healthy, and how many injected faults are found. */
import { median } from '../../src/core/baselines/recent.ts';
import { Feed, HABITS } from '../../test/support/feeds.ts';

const DAYS = 60;
/** Spans the spring clock change. */
const START_MS = Date.parse('2024-02-05T05:00:00Z');
const SETTINGS = { timezone: 'America/New_York' };
/** Every fifth day from the third week, for four hours, at a time that moves round the working day. */
const FAULTS = Array.from({ length: 9 }, (_, at) => 15 + 5 * at + (7 + at) / 24);
const FAULT_DAYS = 4 / 24;

export function synthetic(seeds: number) {
  return Object.entries(HABITS).map(([feed, habit]) => {
    const runs = (factor: number) =>
      Array.from({ length: seeds }, (_, seed) => {
        const table = new Feed(SETTINGS, seed + 1, START_MS);
        const mean = habit();
        const delays = FAULTS.map(() => Infinity);
        while (table.when.day < DAYS) {
          const at = table.when;
          const fault = FAULTS.findIndex((day) => at.day >= day - 1e-9 && at.day < day + FAULT_DAYS - 1e-9);
          const rows = table.random.poisson(mean(at, table.random) * (fault < 0 ? 1 : factor));
          if (table.window({ rows }).status === 'CRITICAL' && fault >= 0)
            delays[fault] = Math.min(delays[fault], Math.round((at.day - FAULTS[fault]) * 96) + 1);
        }
        return { pages: table.pages.length, delays };
      });
    const found = (factor: number): string => {
      const delays = runs(factor).flatMap((run) => run.delays);
      const caught = delays.filter(Number.isFinite);
      const share = `${Math.round((100 * caught.length) / delays.length)}%`;
      return caught.length > 0 ? `${share}, window ${median(caught)}` : share;
    };
    const falsePages = runs(1).reduce((sum, { pages }) => sum + pages, 0) / seeds;
    return { feed, falsePages, halved: found(0.5), stopped: found(0), tripled: found(3) };
  });
}
