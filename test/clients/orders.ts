/**
 * What each outside client writes to a topic: 200 rows in each of three minutes, in two schema versions by
 * turns, with ids past 2^53. Half of the second minute's amounts are null, and the last ten ids are repeats.
 */
import { expect, onTestFinished } from 'vitest';
import { connectKafka } from '../../src/bus/kafka/index.ts';
import { recordsOf } from '../../src/codecs/record-batch.ts';
import { record } from '../codecs/avro/support.ts';
import { expectStatus, Project } from '../e2e/support.ts';

const V1 = record('Order', {
  id: 'long',
  at: { type: 'long', logicalType: 'timestamp-millis' },
  amount: ['null', 'double'],
});
const V2 = { ...V1, fields: [...V1.fields, { name: 'currency', type: 'string', default: 'GBP' }] };
export const SCHEMAS = [V1, V2].map((schema) => JSON.stringify(schema));

const TABLE = { time: 'at', key: ['id'], nulls: { amount: '1%', currency: '0%' } };

/** A contract with these tables, whose topics exist and are empty. */
export async function ordersProject(brokers: string[], registry: object, names: string[]) {
  const tables = Object.fromEntries(names.map((name) => [name, TABLE]));
  const project = new Project(brokers, { registry, window: '1m', grace: '10s', tables });
  const bus = await connectKafka({ brokers, clientId: project.name });
  onTestFinished(() => bus.close());
  await bus.ensureTopics(names.map((name) => ({ name: project.topic(name), partitions: 2 })));
  return project;
}

/** A record's header names, and the first nine bytes of its value in hex. */
export async function framingOn(project: Project, name: string) {
  const bus = await connectKafka({ brokers: project.brokers, clientId: project.name });
  onTestFinished(() => bus.close());
  const position = { topic: project.topic(name), partition: 0, offset: 0 };
  const [{ batches }] = await bus.fetch([position], { maxBytes: 1 << 20, waitMs: 0 });
  const [{ headers, value }] = recordsOf(batches);
  return `${headers.map(([header]) => header)} ${value.toString('hex', 0, 9)}`;
}

export async function expectJudged(project: Project, names: string[]) {
  const verdicts = expectStatus(await project.runToEnd(), 1).lines('verdict');
  for (const name of names) {
    const own = verdicts.filter(({ table }) => table === name);
    const seen = own.map(({ rows, status, checks }) => {
      const count = (wanted) =>
        checks.find(({ check, column }) => `${check} ${column}`.startsWith(wanted)).count;
      return [rows, ...['readable', 'nulls currency', 'nulls amount', 'duplicates'].map(count), status];
    });
    const changes = own.map(({ checks }) => checks.find(({ check }) => check === 'schema').outcome);
    expect(changes, name).toEqual(['warn', 'ok', 'ok']);
    expect(seen, name).toEqual([
      // The second version is news, once.
      [200, 0, 0, 0, 0, 'WARN'],
      [200, 0, 0, 100, 0, 'CRITICAL'],
      [200, 0, 0, 0, 10, 'CRITICAL'],
    ]);
  }
}
