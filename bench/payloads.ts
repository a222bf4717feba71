/** The same orders as Avro, as JSON and inside Debezium's envelope, each at two sizes. */
import { deepStrictEqual } from 'node:assert';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import avsc from 'avsc';
import { Dataset } from './dataset.ts';
import { type Counts, countsOf, medianOf, report, untilEnd } from './measure.ts';
import { type Row, SHAPES } from './shapes.ts';

const SOURCE = { connector: 'postgresql', db: 'shop', table: 'orders' };
const SOURCE_FIELDS = [
  ...Object.keys(SOURCE).map((name) => ({ name, type: 'string' })),
  { name: 'ts_ms', type: 'long' },
];
const EVENT_SCHEMA = {
  type: 'record',
  name: 'Envelope',
  fields: [
    { name: 'before', type: ['null', SHAPES.plain.schema] },
    { name: 'after', type: ['null', 'Order'] },
    { name: 'source', type: { type: 'record', name: 'Source', fields: SOURCE_FIELDS } },
    { name: 'op', type: 'string' },
  ],
};
const CONNECT_TYPES = {
  at: 'int64',
  account_id: 'string',
  amount: 'double',
  order_id: 'string',
  quantity: 'int32',
  channel: 'string',
  email: 'string',
  coupon: 'string',
};
const CONNECT_SCHEMA = {
  type: 'struct',
  fields: Object.entries(CONNECT_TYPES).map(([field, type]) => ({ type, optional: true, field })),
};

const eventType = avsc.Type.forSchema(EVENT_SCHEMA as avsc.Schema);
const eventOf = (after: Row) => ({ before: null, after, source: { ...SOURCE, ts_ms: after.at }, op: 'c' });
const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

const FORMATS: Record<string, { settings: object; encode?: (order: Row) => Buffer }> = {
  Avro: { settings: {} },
  JSON: { settings: { schema: undefined }, encode: json },
  'Connect JSON': {
    settings: { schema: undefined },
    encode: (payload) => json({ schema: CONNECT_SCHEMA, payload }),
  },
  'Debezium Avro': {
    settings: { schema: 'event.avsc', envelope: 'debezium' },
    encode: (order) => eventType.toBuffer(eventOf(order)),
  },
  'Debezium JSON': {
    settings: { schema: undefined, envelope: 'debezium' },
    encode: (order) => json(eventOf(order)),
  },
};

export async function payloads(scratch: string, mostRows: number, runs: number): Promise<void> {
  for (const rows of [mostRows / 10, mostRows].map(Math.ceil)) {
    let expected: Counts | undefined;
    for (const [label, { settings, encode }] of Object.entries(FORMATS)) {
      const data = new Dataset(scratch, 'payloads', SHAPES.plain, rows);
      writeFileSync(join(data.folder, 'event.avsc'), JSON.stringify(EVENT_SCHEMA));
      await data.writeLog({ encode });
      const command = () => untilEnd(data.contract(settings));
      const measured = await medianOf(runs, command);
      expected ??= countsOf(measured);
      deepStrictEqual(countsOf(measured), { ...expected, rows });
      report(`run, ${label}`, data.records, measured, `${Math.round(data.bytes / data.records)} bytes a row`);
      rmSync(data.folder, { recursive: true });
    }
  }
}
