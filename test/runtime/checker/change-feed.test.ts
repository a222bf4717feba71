import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { produce } from '../../../src/jobs/produce.ts';
import { tempFolder } from '../../codecs/avro/support.ts';
import { readTopic } from '../support/log.ts';
import { checkOf, hourOf, msAt } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

const json = (value) => (value === null ? null : Buffer.from(JSON.stringify(value)));
const customer = (id) => ({ id, email: `c${id}@example.com` });
const change = (op, before, after) => ({ before, after, op });

/** The values of customer 3's creation, update and deletion. */
const FEEDS = {
  debezium: {
    create: (id) => change('c', null, customer(id)),
    update: change('u', { id: 3 }, { id: 3, email: '__debezium_unavailable_value' }),
    deletion: [change('d', { id: 3, email: null }, null), null],
  },
  upsert: { create: customer, update: { id: 3, email: 'new@example.com' }, deletion: [null] },
};

test.each(['debezium', 'upsert'] as const)(
  'the life of a row in a %s feed is healthy, and orphans its children',
  async (envelope) => {
    const { create, update, deletion } = FEEDS[envelope];
    const stage = await stageOf({
      window: '1h',
      tables: {
        customers: { schema: undefined, envelope, key: ['id'], nulls: { email: '0%' }, gate: true },
        orders: { time: 'at', references: [{ columns: ['ref'], to: 'customers' }] },
      },
    });
    const message = (hour, id, value) => ({
      key: json({ id }),
      value: json(value),
      timestamp: msAt(hour),
      headers: [],
    });
    const feed = [
      message(0.1, 3, create(3)),
      message(0.2, 4, create(4)),
      message(0.3, 3, update),
      message(1.2, 5, create(5)),
      ...deletion.map((value) => message(1.3, 3, value)),
      message(2.2, 6, create(6)),
    ];
    await stage.send('customers', feed);
    await stage.send('orders', [
      { id: 1, at: msAt(0.5), ref: 3 },
      { id: 2, at: msAt(2.5), ref: 3 },
      { id: 3, at: msAt(2.6), ref: 4 },
    ]);
    await stage.runToEnd(4);

    const customers = await stage.verdicts('customers');
    expect(
      customers.map(({ status, rows, tombstones, undecodable }) => [status, rows, tombstones, undecodable]),
    ).toEqual([
      ['OK', 3, 0, 0],
      ['OK', 1, deletion.length, 0],
      ['OK', 1, 0, 0],
    ]);
    for (const name of ['duplicates', 'nulls']) {
      expect(customers.map((verdict) => checkOf(verdict, name)?.count)).toEqual([0, 0, 0]);
    }
    const orders = await stage.verdicts('orders');
    expect(orders.map((verdict) => [hourOf(verdict.start), checkOf(verdict, 'orphans')?.count])).toEqual([
      [0, 0],
      [1, 0],
      [2, 1],
    ]);
    const [clean] = await readTopic(stage.bus, 'customers.clean');
    expect(clean.map(({ value }) => value)).toEqual(feed.map(({ value }) => value));
  },
);

test.each(['format: json', 'envelope: debezium'])(
  'produce writes no plain Avro to a table with %s',
  async (setting) => {
    const [contract, file] = ['sentinel.yaml', 't.csv'].map((name) => join(tempFolder(), name));
    writeFileSync(contract, `tables: { t: { ${setting} } }`);
    writeFileSync(file, 'id,n\n1,2\n');
    await expect(produce({ contract, files: { t: file } })).rejects.toThrow(`Remove its \`${setting}\``);
  },
);
