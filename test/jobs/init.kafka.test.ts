import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { connectKafka } from '../../src/bus/kafka/index.ts';
import { init, produce, run } from '../../src/index.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { accountChanges, customers, fill, orders, START_MS, scratch } from './init-support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)(
  'infers a contract that runs from Avro, Debezium and compacted topics on Kafka',
  async () => {
    const name = `init-${randomUUID()}`;
    const { folder, jsonl } = scratch();
    const bus = await connectKafka({ brokers, clientId: name });
    onTestFinished(() => bus.close());
    await fill(bus, { name: `${name}.db.accounts` }, accountChanges(1000));
    const upserts = customers().map((row) => [String(row.id), row, START_MS]);
    await fill(bus, { name: `${name}.db.customers`, compact: true }, upserts);
    await produce({
      contract: { tables: { orders: { topic: `${name}.db.orders`, time: 'placed_at' } } },
      files: { orders: jsonl('orders', orders(3000)) },
      brokers,
      partitions: 3,
    });
    const topics = [`${name}.*`];
    const { contract } = await init({ topics, brokers, output: join(folder, 'sentinel.yaml') });
    expect(contract).toMatchObject({
      kafka: { brokers },
      tables: {
        accounts: { envelope: 'debezium', key: ['id'] },
        customers: { envelope: 'upsert', static: true, key: ['id'] },
        orders: { time: 'placed_at', key: ['order_id'], references: [{ to: 'customers' }] },
      },
    });
    // The broker is shared, so the run needs a name of its own.
    const summary = await run({ contract: { ...contract, name: `run-${name}` }, untilEnd: true });
    expect(summary.critical).toBe(false);
    expect(summary.tables.find(({ table }) => table === 'orders').rows).toBe(3000);
  },
  120_000,
);
