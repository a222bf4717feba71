import { describe } from 'vitest';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { testRunningOn } from './running.ts';

const brokers = kafkaBrokers();

// Mostly they wait, for a clock or a session's end.
describe.skipIf(!brokers).concurrent('on Kafka', () => testRunningOn(brokers));
