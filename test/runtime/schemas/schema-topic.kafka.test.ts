import { randomUUID } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { SchemaCatalog } from '../../../src/runtime/schemas/index.ts';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { framed, scanWith, V1, V2 } from './support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('passes schemas from one client to another through Kafka', async () => {
  const topic = `schemas-${randomUUID()}`;
  const connect = async () => {
    const bus = await connectKafka({ brokers, clientId: topic });
    onTestFinished(() => bus.close());
    return new SchemaCatalog({ bus, topic });
  };
  const writer = await connect();
  const scan = await scanWith(await connect());
  const write = async (schema, row) =>
    framed(await writer.publish({ topic: 'payments' }, schema), schema, row);
  expect(await scan([await write(V1, { id: 1 })])).toEqual([[1, null]]);
  expect(await scan([await write(V2, { id: 2, currency: 'EUR' })])).toEqual([[2, 'EUR']]);
});
