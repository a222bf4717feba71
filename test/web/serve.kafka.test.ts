import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { produce, run } from '../../src/index.ts';
import { sales } from '../jobs/history-support.ts';
import { scratch } from '../jobs/init-support.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { marksOf, overviewAt, serving } from './support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('starts before the topics exist, and shows what a checker then writes', async () => {
  const name = `serve-${randomUUID()}`;
  const contract = {
    name,
    topics: { verdicts: `${name}.verdicts`, alert: `${name}.alert` },
    tables: { sales: { topic: `${name}.sales`, time: 'at', window: '1h', nulls: { note: '0%' } } },
  };
  const url = await serving({ contract, brokers });
  const rows = sales(4, 40, (hour) => (hour === 2 ? { note: null } : {}));
  await produce({ contract, brokers, partitions: 1, files: { sales: scratch().jsonl('sales', rows) } });
  await run({ contract, brokers, untilEnd: true });
  const seen = async () => {
    const { tables, incidents } = await overviewAt(url);
    return [marksOf(tables[0]), incidents.length];
  };
  await expect.poll(seen, { timeout: 60_000, interval: 300 }).toEqual(['0023', 1]);
});
