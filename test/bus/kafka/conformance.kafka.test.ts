import { describe } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { busConformance } from '../conformance.ts';

const brokers = kafkaBrokers() ?? [];

describe.skipIf(brokers.length === 0)('on a real broker', () => {
  busConformance('Kafka', () => connectKafka({ brokers, clientId: 'conformance' }));
});
