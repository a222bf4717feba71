import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { certify, produce } from '../../src/index.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { shops } from './support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)('certifies from Kafka topics as from files', async () => {
  const { files, options } = shops();
  const name = `mesh-${randomUUID()}`;
  const tables = Object.fromEntries(
    Object.entries(options.contract.tables).map(([table, given]) => [
      table,
      { ...given, topic: `${name}.${table}` },
    ]),
  );
  const contract = { ...options.contract, name, tables };
  await produce({ contract, brokers, partitions: 3, files });
  const [{ shapley, rows }] = (await certify({ ...options, files })).certificates;
  expect((await certify({ ...options, contract, brokers })).certificates).toMatchObject([
    { order: 2, rows, shapley: { prices: expect.closeTo(shapley.prices, 9) } },
  ]);
});
