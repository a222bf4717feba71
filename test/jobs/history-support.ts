import { iso, rowsOf, START_MS } from './init-support.ts';

export const HOUR_MS = 3_600_000;
export const REGIONS = [
  'north',
  'north',
  'north',
  'north',
  'south',
  'south',
  'south',
  'east',
  'east',
  'west',
];

/** Exactly `perHour` sales an hour. `more` may replace fields, or return null to leave the row out. */
export function sales(hours, perHour, more = (_hour, _at) => ({})) {
  return rowsOf(hours * perHour, (at, random) => {
    const row = {
      id: at,
      at: iso(START_MS + (at * HOUR_MS) / perHour),
      shop: random.below(50),
      region: REGIONS[at % REGIONS.length],
      note: 'sold',
      amount: 100 + random.below(1000) / 10,
    };
    const changes = more(Math.floor(at / perHour), at);
    return changes && { ...row, ...changes };
  }).filter(Boolean);
}

export const shops = () => rowsOf(50, (id) => ({ id }));

export async function eventsOf(job, options) {
  const events = [];
  const result = await job({ ...options, onEvent: (event) => events.push(event) });
  // The command for judging again is the one thing that differs between jobs.
  const judged = events.filter(({ type }) => type === 'verdict' || type === 'alert');
  const comparable = judged.map(({ replay, backfill, ...event }) => event);
  return { result, events: comparable.sort((a, b) => a.table.localeCompare(b.table)) };
}
