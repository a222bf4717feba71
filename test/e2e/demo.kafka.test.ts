import { expect, test } from 'vitest';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { runDemo } from './demo.ts';

const brokers = kafkaBrokers();

test.skipIf(!brokers)('the demo scores the same on Kafka as on the embedded log', async () => {
  const [onKafka, embedded] = await Promise.all([runDemo('--brokers', String(brokers)), runDemo()]);
  expect(onKafka).toMatchObject({ scorecard: { type: 'scorecard' }, files: [] });
  expect(onKafka).toEqual(embedded);
});
