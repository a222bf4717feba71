/** A year of New York departures, under the contract that comes with the data. */
import type { Alert } from '../../src/core/events.ts';
import { check } from '../../src/jobs/check.ts';
import { sharedData } from '../../test/support/shared-data.ts';

const BLIZZARD_DAY = '2013-02-08T05:00:00.000Z';
/** The first wave is the day's first window with this many cancellations. */
const WAVE_FLIGHTS = 5;

export async function flights() {
  const path = (name: string): string => sharedData(`nycflights13/${name}`);
  const opened: Alert[] = [];
  let wave: string | undefined;
  await check({
    contract: path('sentinel.yaml'),
    files: Object.fromEntries(
      ['flights', 'planes', 'airports'].map((name) => [name, path(`${name}.csv.gz`)]),
    ),
    onEvent(event) {
      if (event.table !== 'flights') return;
      if (event.type === 'alert' && event.state === 'opened') opened.push(event);
      if (event.type !== 'verdict' || event.start < BLIZZARD_DAY) return;
      const cancelled = event.checks.find(({ check, column }) => check === 'nulls' && column === 'dep_time');
      if ((cancelled?.count ?? 0) >= WAVE_FLIGHTS) wave ??= event.start;
    },
  });
  const paged = opened.find(({ check, start }) => check === 'nulls' && start >= BLIZZARD_DAY)?.at;
  const incidents: Record<string, number> = {};
  for (const { check } of opened) incidents[check] = (incidents[check] ?? 0) + 1;
  return {
    wave,
    paged,
    minutes: (Date.parse(paged ?? '') - Date.parse(wave ?? '')) / 60_000,
    incidents,
    opened,
  };
}
