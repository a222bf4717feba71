import { readFileSync } from 'node:fs';
import { deflateRawSync, gzipSync } from 'node:zlib';
import { compress } from '@mongodb-js/zstd';
import { describe, expect, it } from 'vitest';
import { openTableFile } from '../../../src/codecs/files/index.ts';
import { fileRows, openLog, sortedText, tableOf } from '../../producers/files/support.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';
import { container, PACKERS } from './containers.ts';
import { expectSurvivesDamage, keyOf, planOf, read, refusal, save, shapesOf } from './support.ts';

const schema = {
  type: 'record',
  name: 'Order',
  fields: [
    { name: 'ID', type: 'long' },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } },
    { name: 'note', type: ['null', 'string'] },
  ],
};
const START_MS = Date.UTC(2024, 2, 1);
const orders = Array.from({ length: 5000 }, (_, row) => ({
  ID: row,
  at: (START_MS - row) * 1000,
  note: row % 2 ? 'é' : null,
}));
const entries = ['id:key', 'at:time', 'note:value'];
const plan = planOf(entries);
const expected = orders.map(({ ID, at, note }) => [keyOf(String(ID)), at / 1000, note]);

it.each(Object.keys(PACKERS))(
  'reads the codec %s, whatever the name, and numbers the rows',
  async (codec) => {
    const { rows, lines } = await read(save(await container(schema, orders, codec), 'orders.csv'), plan);
    expect(rows).toEqual(expected);
    expect(lines).toEqual(orders.map((_, row) => row + 1));
  },
);

it('reads a gzipped container, and gives its schema as the one shape', async () => {
  const path = save(gzipSync(await container(schema, orders)), 'a.gz');
  expect((await read(path, plan)).rows).toEqual(expected);
  const fields = new Map([
    ['ID', 'long'],
    ['at', 'timestamp-micros'],
    ['note', 'string'],
  ]);
  expect([...new Set(await shapesOf(path))]).toEqual([
    { version: 'a.gz', fields, units: new Map([['at', 'us']]) },
  ]);
});

it.each([
  [
    'a cut file',
    async () => (await container(schema, orders)).subarray(0, -20),
    /damaged at or after row \d{4}: it is cut short/,
  ],
  ['a cut header', async () => (await container(schema, orders)).subarray(0, 30), /damaged: it is cut short/],
  [
    'a wrong marker',
    async () => Buffer.concat([(await container(schema, orders)).subarray(0, -1), Buffer.of(0)]),
    /marker/,
  ],
  [
    'a wrong checksum',
    () =>
      container(schema, orders, 'snappy', (bytes) =>
        PACKERS.snappy(bytes).fill(0, PACKERS.snappy(bytes).length - 4),
      ),
    /checksum/,
  ],
  [
    'a cut row',
    () => container(schema, orders.slice(0, 3), 'null', (bytes) => bytes.subarray(0, -2)),
    /row 3: the record ends early/,
  ],
  [
    'rows past the count',
    () => container(schema, orders, 'null', (bytes) => Buffer.concat([bytes, bytes])),
    /more than its stated rows/,
  ],
  ['another codec', () => container(schema, orders, 'xz', (bytes) => bytes), /codec "xz".*deflate/],
  ['rows that are no records', () => container('int', [1]), /has no columns/],
])('refuses %s', async (_, make, message) => {
  await expect(read(save(await make()), plan)).rejects.toMatchObject(refusal(message));
});

it.each([
  ['deflate', () => deflateRawSync(Buffer.alloc(257 << 20), { level: 1 })],
  ['snappy', () => Buffer.from('ffffffff0700000000', 'hex')],
  ['zstandard', async () => Buffer.concat(Array(257).fill(await compress(Buffer.alloc(1 << 20))))],
])('refuses a %s block that expands past the limit', async (codec, pack) => {
  const path = save(await container(schema, orders.slice(0, 1), codec, pack));
  await expect(read(path, plan)).rejects.toMatchObject(refusal(/row 1: .*256 MiB/, 'limit'));
});

it('gives rows or a clear error, whichever byte is damaged', async () => {
  await expectSurvivesDamage(await container(schema, orders.slice(0, 20)), plan);
});

it('is produced in time order with its own bytes, beside other schemas and formats', async () => {
  const wider = { ...schema, fields: [{ name: 'extra', type: 'int' }, ...schema.fields] };
  const paths = [
    save(await container(schema, orders.slice(0, 2), 'deflate')),
    save(await container(wider, [{ ...orders[2], extra: 1 }])),
    save('id,at,note\nx,2024-03-02,y\n'),
  ];
  const log = await openLog();
  const table = tableOf(paths, entries, { key: ['id'] });
  await log.produce([table]);
  const records = await log.records('rows');
  expect(records.map(({ key }) => String(key))).toEqual(['2', '1', '0', 'x']);
  expect(
    (await container(schema, [orders[1]]))
      .subarray(0, -16)
      .toString('hex')
      .endsWith(records[1].value.toString('hex', 10)),
  ).toBe(true);
  expect(sortedText(await log.scan(table))).toEqual(sortedText(await fileRows(table)));
});

it.each([
  ['the same', schema.fields],
  [
    'another',
    [
      { name: 'note', type: ['string', 'null'] },
      { name: 'id', type: 'string' },
      { name: 'at', type: { type: 'long', logicalType: 'timestamp-nanos' } },
    ],
  ],
])('is produced under a declared schema that is %s', async (_, fields) => {
  const schemaFile = save(JSON.stringify({ ...schema, fields }), 'order.avsc');
  const id = fields.find(({ name }) => /id/i.test(name)).name;
  const table = tableOf(
    save(await container(schema, orders.slice(0, 9))),
    [`${id}:key`, ...entries.slice(1)],
    { schemaFile },
  );
  const log = await openLog();
  await log.produce([table]);
  expect(await log.scan(table)).toEqual(expected.slice(0, 9).reverse());
});

describe.skipIf(!hasSharedData)('files of other writers', () => {
  const { files } = hasSharedData
    ? JSON.parse(readFileSync(sharedData('avro/expected.json'), 'utf8'))
    : { files: {} };
  const isRefused = (name) => /bzip2|xz/.test(name);

  it.each(Object.keys(files).filter((name) => !isRefused(name)))(
    '%s has its known rows and nulls, also once produced',
    async (name) => {
      const path = sharedData(`avro/${name}`);
      const all = (await openTableFile(path, { wanted: [] })).columns.filter(
        (column) => !column.endsWith('*'),
      );
      const top = all.filter((column) => !column.includes('.'));
      const { rows } = await read(path, planOf(top.map((column) => `${column}:presence`)));
      const nulls = top.map((column, at) => [column, rows.filter((row) => row[at] === null).length]);
      expect(rows).toHaveLength(files[name].rows);
      expect(Object.fromEntries(nulls.filter(([, count]) => count > 0))).toEqual(files[name].nulls);

      const table = tableOf(
        path,
        all.flatMap((column) => [`${column}:key`, `${column}:value`]),
        { key: top },
      );
      const log = await openLog();
      await log.produce([table]);
      expect(await log.scan(table)).toEqual(await fileRows(table));
    },
  );

  it.each(Object.keys(files).filter(isRefused))('%s is refused by its codec', async (name) => {
    await expect(read(sharedData(`avro/${name}`), plan)).rejects.toMatchObject(refusal(/codec "(bzip2|xz)"/));
  });
});
