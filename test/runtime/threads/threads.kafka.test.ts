import { describe } from 'vitest';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { testSameVerdicts } from './same-verdicts.ts';

const brokers = kafkaBrokers();

describe.skipIf(!brokers)('on Kafka', () => testSameVerdicts(brokers));
