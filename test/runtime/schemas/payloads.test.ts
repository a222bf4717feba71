import { describe, expect, it } from 'vitest';
import { createAvroType, loadSchemaFile } from '../../../src/codecs/avro/index.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { parseBatch } from '../../../src/codecs/record-batch.ts';
import { DECODED, TOMBSTONE } from '../../../src/core/rows.ts';
import { confluentPrefix } from '../../../src/runtime/schemas/framing.ts';
import { cellsOf, keyOf, planOf, record, schemaFileOf } from '../../codecs/avro/support.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';
import { startRegistry } from './registry-stand-in.ts';
import { catalogOf, framed, openBus } from './support.ts';

const bytesOf = (part) =>
  part === null || Buffer.isBuffer(part)
    ? part
    : Buffer.from(typeof part === 'string' ? part : JSON.stringify(part));
const hex = (digits) => Buffer.from(digits, 'hex');
const keyless = (values) => values.map((value) => [null, value]);
const UNAVAILABLE = '__debezium_unavailable_value';

function batchesOf(records) {
  const builder = new BatchBuilder();
  for (const [key, value] of records) builder.add(bytesOf(key), bytesOf(value), 1000);
  return builder.finish().map(parseBatch);
}

async function open(source, requests, registry) {
  const catalog = catalogOf(await openBus(), registry && { url: registry.url });
  return catalog.scanner({ topic: 't', ...source }, planOf(requests));
}

/** From [key, value] pairs: each record's kind and cells, or its fault. */
async function scan(source, requests, records, registry) {
  const scanner = await open(source, requests, registry);
  const rows = [];
  const shapes = [];
  await scanner.scan(batchesOf(records), 0, Infinity, (block) => {
    for (let row = 0; row < block.count; row++) {
      const kind = { [DECODED]: block.updates[row] ? 'update' : 'row', [TOMBSTONE]: 'tombstone' }[
        block.states[row]
      ];
      rows.push(kind ? [kind, ...cellsOf(block, planOf(requests), row)] : block.faults.get(row));
      shapes.push(block.shapes[row]);
    }
  });
  return Object.defineProperty(rows, 'shapes', { value: shapes });
}

describe('format', () => {
  const ID = record('R', { id: 'int' });

  it('reads JSON beside Avro, bare or behind the id of a JSON schema', async () => {
    const registry = await startRegistry();
    const avro = framed(confluentPrefix(registry.add('a', ID)), ID, { id: 1 });
    const prefix = confluentPrefix(registry.add('j', { type: 'object' }, { schemaType: 'JSON' }));
    const records = keyless([
      avro,
      ' {"id":2}',
      Buffer.concat([prefix, bytesOf({ id: 3 })]),
      avro,
      '{"id":',
      'id=4',
    ]);
    const rows = await scan({}, ['value:id'], records, registry);
    expect(rows).toEqual([
      ['row', 1],
      ['row', 2],
      ['row', 3],
      ['row', 1],
      'the JSON ends early',
      expect.stringMatching(/no schema/),
    ]);
    expect(rows.shapes.map((shape) => shape?.version)).toEqual([
      'schema 1',
      null,
      null,
      'schema 1',
      undefined,
      undefined,
    ]);
    expect(rows.shapes[3]).toBe(rows.shapes[0]);
    const asAvro = await scan({ format: 'avro' }, ['value:id'], records, registry);
    expect(asAvro.filter(Array.isArray)).toEqual([
      ['row', 1],
      ['row', 1],
    ]);
  });

  it('leaves to a declared schema a record that starts with a brace', async () => {
    const schemaFile = schemaFileOf(ID);
    const records = keyless([createAvroType(ID).toBuffer({ id: -62 }), { id: 2 }]);
    expect(records[0][1].toString()).toBe('{');
    expect(await scan({ schemaFile }, ['value:id'], records)).toEqual([
      ['row', -62],
      expect.stringMatching(/format: json/),
    ]);
  });

  it('needs no registry for `format: json`, and wants objects', async () => {
    const values = [
      Buffer.concat([confluentPrefix(9), bytesOf({ id: 1 })]),
      '[1]',
      '',
      { schema: null, payload: null },
      null,
    ];
    expect(
      await scan(
        { format: 'json', key: ['id'] },
        ['key:id'],
        values.map((value) => ['1', value]),
      ),
    ).toEqual([
      ['row', keyOf('1')],
      'the JSON is not an object',
      'the JSON ends early',
      ['tombstone', null],
      ['tombstone', null],
    ]);
  });
});

describe('the columns of JSON', () => {
  const batches = batchesOf(keyless([{ user_id: 1, a: { b: 1 } }, 'junk', { rare: null }, { user_id: 2 }]));
  const columnsFor = async (requests) => (await open({}, requests)).columns(batches);

  it('are those of many records, and any other', async () => {
    expect(await columnsFor(['presence:optional', 'key:$key'])).toEqual([
      'user_id',
      'a',
      'a.b',
      'rare',
      '$key',
      '$key.*',
      '*',
    ]);
  });

  it('leave out only another spelling of a field that is there', async () => {
    expect(await columnsFor(['key:userId', 'presence:optional'])).toEqual([
      'user_id',
      'a',
      'a.b',
      'rare',
      'optional',
    ]);
  });
});

describe('record keys', () => {
  const KEY = record('Key', { id: 'long' });
  const keysOf = async (source, keys, registry) =>
    (
      await scan(
        source,
        ['key:$key', 'key:$key.id'],
        keys.map((key) => [key, {}]),
        registry,
      )
    ).map(([, whole, field]) => field ?? whole);

  it('match in every format that `auto` tells apart', async () => {
    const registry = await startRegistry();
    const prefixes = [KEY, '"string"'].map((schema) => confluentPrefix(registry.add('k', schema)));
    const keys = [
      '42',
      '"42"',
      { id: 42 },
      { schema: { type: 'int32' }, payload: 42 },
      hex('0000002a'),
      hex('000000000000002a'),
      framed(prefixes[0], KEY, { id: 42 }),
      framed(prefixes[1], 'string', '42'),
    ];
    expect(await keysOf({}, keys, registry)).toEqual(keys.map(() => keyOf('42')));
  });

  it('tell text of four or eight bytes from numbers, and a long from a prefix', async () => {
    const keys = [
      'abcd',
      'ORD-1234',
      'éé',
      '{oops',
      hex('ffffffff'),
      hex('0000018bcfe56800'),
      hex('0000000000007b7d'),
      null,
    ];
    const texts = ['abcd', 'ORD-1234', 'éé', '{oops', '-1', '1700000000000', '31613'];
    expect(await keysOf({}, keys, await startRegistry())).toEqual([...texts.map(keyOf), null]);
  });

  it.each([
    ['int', 'abcd', '1633837924', 'abc'],
    ['long', hex('7fffffffffffffff'), '9223372036854775807', 'abcd'],
    ['text', '"a"', '"a"', null],
    ['json', '"a"', 'a', '{"id":1,'],
  ])('are read as %s when told, and are null when they are not', async (keyFormat, key, text, bad) => {
    expect(await keysOf({ keyFormat }, [key, bad])).toEqual([keyOf(text), null]);
  });

  it('are read with `keySchema`', async () => {
    const keys = [createAvroType(KEY).toBuffer({ id: 42 }), hex('5454')];
    expect(await keysOf({ keySchemaFile: schemaFileOf(KEY) }, keys)).toEqual([keyOf('42'), null]);
  });
});

describe('upsert', () => {
  it("gives a tombstone the table's key, and nothing of a reference", async () => {
    const records = [
      ['3', { id: 3, ref: 9 }],
      ['3', null],
      [{ id: 3, ref: 9 }, null],
      [{ other: 3 }, null],
      [null, null],
    ];
    expect(
      await scan({ envelope: 'upsert', key: ['id'] }, ['key:ref', 'key:id', 'value:id'], records),
    ).toEqual([
      ['update', keyOf('9'), keyOf('3'), 3],
      ['tombstone', null, keyOf('3'), null],
      ['tombstone', null, keyOf('3'), null],
      ['tombstone', null, null, null],
      ['tombstone', null, null, null],
    ]);
  });

  it('finds a composite key by name alone', async () => {
    const records = [
      [{ b: 2, a: 1 }, null],
      ['1', null],
    ];
    expect(
      await scan({ envelope: 'upsert', key: ['a', '$key.b'] }, ['key:a', 'key:$key.b'], records),
    ).toEqual([
      ['tombstone', keyOf('1'), keyOf('2')],
      ['tombstone', null, null],
    ]);
  });
});

describe('debezium', () => {
  const ROW = record('Value', { id: 'int', note: ['null', 'string'] });
  const EVENT = record('Envelope', {
    before: ['null', ROW],
    after: ['null', 'Value'],
    source: record('Source', { ts_ms: 'long' }),
    op: 'string',
  });
  const KEY = record('Key', { id: 'int' });
  const AT_MS = 1_700_000_000_000;
  const event = (op, before, after) => ({ before, after, source: { ts_ms: AT_MS }, op });
  const events = [
    event('c', null, { id: 3, note: 'a' }),
    event('r', null, { id: 4, note: null }),
    event('u', { id: 3, note: 'a' }, { id: 3, note: UNAVAILABLE }),
    event('d', { id: 3, note: null }, null),
    null,
    event('t', null, null),
    event('m', null, null),
    event('c', null, null),
    event('x', null, { id: 3, note: 'a' }),
  ];
  const requests = ['key:id', 'key:$key.id', 'presence:note', 'value:note', 'key:note', 'time:$source.ts_ms'];
  const three = keyOf('3');
  const blank = ['tombstone', null, null, null, null, null, null];
  const writers = {
    avro: (registry, schema, row) => framed(confluentPrefix(registry.add(schema.name, schema)), schema, row),
    json: (_registry, _schema, row) => row,
    'wrapped json': (_registry, _schema, payload) => ({ schema: { type: 'struct', fields: [] }, payload }),
  };

  it.each(Object.keys(writers))(
    'reads a life of a row in %s, to the same states under any plan',
    async (format) => {
      const registry = await startRegistry();
      const write = (schema, row) => row && writers[format](registry, schema, row);
      const records = events.map((each) => [write(KEY, { id: 3 }), write(EVENT, each)]);
      const source = { envelope: 'debezium', key: ['id'] };
      const rows = await scan(source, requests, records, registry);
      expect(rows).toEqual([
        ['row', three, three, true, 'a', keyOf('a'), AT_MS],
        ['update', keyOf('4'), three, null, null, null, AT_MS],
        ['update', three, three, true, null, null, AT_MS],
        ['tombstone', three, three, null, null, null, null],
        blank,
        blank,
        blank,
        'the change event has no `after`',
        expect.stringMatching(/no Debezium `op`/),
      ]);
      expect([...rows.shapes[0].fields.keys()]).toEqual(['id', 'note']);
      const states = (outcomes) => outcomes.map((outcome) => (Array.isArray(outcome) ? outcome[0] : outcome));
      expect(states(await scan(source, [], records, registry))).toEqual(states(rows));
      const columns = await (await open(source, [], registry)).columns(batchesOf(records));
      expect(columns).toEqual(expect.arrayContaining(['id', 'note', '$op', '$source.ts_ms', '$before.id']));
    },
  );

  it('carries nothing from a record that waited for its key into a later one', async () => {
    const registry = await startRegistry();
    const key = writers.avro(registry, KEY, { id: 3 });
    const records = [
      [null, events[0]],
      [key, events[3]],
      [null, { after: {} }],
    ];
    const rows = await scan({ envelope: 'debezium' }, ['key:$key.id'], records, registry);
    expect(rows).toEqual([['row', null], ['tombstone', three], expect.stringMatching(/no Debezium `op`/)]);
  });

  it.skipIf(!hasSharedData)("reads events in a real connector's schema", async () => {
    const schemaFile = sharedData('avro/schemas/cdc_envelope_new.avsc');
    const type = createAvroType(loadSchemaFile(schemaFile));
    const created = '2024-03-01T12:00:00.123456Z';
    const row = {
      id: Buffer.from('k1'),
      account_id: 7,
      title: UNAVAILABLE,
      created,
      created_by: 1,
      updated_by: 1,
    };
    const source = {
      version: '2',
      connector: 'mysql',
      name: 'n',
      ts_ms: AT_MS,
      db: 'd',
      server_id: 1,
      file: 'f',
      pos: 1,
      row: 0,
    };
    const values = [
      { op: 'u', before: row, after: row },
      { op: 'd', before: row },
    ].map((each) => type.toBuffer({ ...each, source }));
    const reads = [
      'key:id',
      'time:created',
      'time:$source.ts_ms',
      'value:status',
      'value:title',
      'presence:title',
    ];
    const rows = await scan({ schemaFile, envelope: 'debezium' }, reads, keyless(values));
    expect(rows).toEqual([
      ['update', keyOf('k1'), Date.parse(created), AT_MS, 'TO_DO', null, true],
      ['tombstone', keyOf('k1'), null, null, null, null, null],
    ]);
    expect([rows.shapes[0].fields.size, rows.shapes[0].fields.get('account_id')]).toEqual([24, 'int']);
  });
});
