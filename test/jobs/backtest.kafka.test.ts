import { randomUUID } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { connectKafka } from '../../src/bus/kafka/index.ts';
import { backtest, drill, produce } from '../../src/index.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { sales } from './history-support.ts';
import { scratch } from './init-support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('backtests and drills a topic, and leaves no topic of its own', async () => {
  const name = `backtest-${randomUUID()}`;
  const contract = {
    name,
    topics: { verdicts: `${name}.verdicts`, alert: `${name}.alert` },
    tables: {
      sales: { topic: `${name}.sales`, time: 'at', window: '1h', nulls: { note: '0%' } },
      absent: { topic: `${name}.absent` },
    },
  };
  const rows = sales(24, 40, (hour) => (hour === 5 ? { note: null } : {}));
  await produce({ contract, brokers, partitions: 3, files: { sales: scratch().jsonl('sales', rows) } });
  expect(await backtest({ contract, brokers })).toMatchObject({
    tables: [{ rows: 960, pages: 1 }],
    unread: ['absent'],
  });
  const drilled = await drill({ contract, brokers, accidents: ['nulled-column'], columns: ['note'] });
  expect(drilled).toMatchObject({ paged: 1, missed: 0 });
  const bus = await connectKafka({ brokers, clientId: name });
  onTestFinished(() => bus.close());
  expect((await bus.topicNames()).filter((topic) => topic.startsWith(name))).toEqual([`${name}.sales`]);
});
