import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Random } from '../../src/core/random.ts';
import { folder } from '../codecs/files/support.ts';

export const HOUR = 3_600_000;
export const START = Date.UTC(2024, 2, 1);
export const feedsUpTo = (count) => Array.from({ length: count }, (_, at) => `f${at}`);

/** A scorer that loses each cost when all the feeds of its set are degraded. */
export const losing =
  (costs) =>
  ({ degraded }) =>
    Object.entries(costs).reduce(
      (metric, [set, cost]) => metric - (set.split('+').every((feed) => degraded.includes(feed)) ? cost : 0),
      0.9,
    );

export function verdict(table, check, end = '2024-03-02T00:00:00.000Z') {
  const checks = [{ check, outcome: 'critical', count: 1, value: 1, reference: 0, reason: 'it changed' }];
  return { type: 'verdict', table, start: '2024-03-01T00:00:00.000Z', end, checks };
}

/**
 * Four days of 20 shops by the hour. An order is large if its shop's price is above its stock. `spoil` may change
 * or drop a price on the last day, after the label is set.
 */
export function shops(spoil = (row) => row) {
  const random = new Random(5);
  const rows = { orders: [], prices: [], stocks: [], backfill: [] };
  for (let hour = 0; hour < 96; hour++) {
    for (let shop = 0; shop < 20; shop++) {
      const at = new Date(START + hour * HOUR).toISOString();
      const [price, stock] = [random.between(1, 2), random.between(1, 2)];
      const sent = hour < 72 ? { at, shop, price } : spoil({ at, shop, price });
      if (sent) rows.prices.push(sent);
      rows.backfill.push({ at, shop, price });
      rows.stocks.push({ at, shop, stock });
      rows.orders.push({ at: at.replace(':00:', ':30:'), shop, large: Number(price > stock) });
    }
  }
  const home = folder();
  const { backfill, ...files } = Object.fromEntries(
    Object.entries(rows).map(([name, list]) => {
      writeFileSync(join(home, `${name}.jsonl`), list.map((row) => JSON.stringify(row)).join('\n'));
      return [name, join(home, `${name}.jsonl`)];
    }),
  );
  const table = { time: 'at', key: ['shop', 'at'], window: '1h' };
  const contract = {
    tables: { orders: table, prices: table, stocks: table },
    lineage: {
      jobs: { join: { reads: ['prices', 'stocks'], writes: 'features' } },
      tables: { features: null },
      models: { sizer: { reads: 'features' } },
    },
  };
  const predict = (instances) => instances.map(({ price, stock }) => Number(price > stock));
  return {
    files,
    backfill,
    options: { contract, folder: join(home, '.sentinel'), model: 'sizer', label: 'large', predict },
  };
}

/** Order 1 in May, and 2 in June. */
export const RISING = {
  feeds: ['ledger', 'orders'],
  periods: ['may', 'june'],
  score: (asked) => losing(asked.period === 'may' ? { orders: 0.1 } : { 'orders+ledger': 0.1 })(asked),
};
