import { describe, expect, it } from 'vitest';
import { createAvroType } from '../../../src/codecs/avro/index.ts';
import { refusal, save } from '../../codecs/files/support.ts';
import { openLog, tableOf } from './support.ts';

const plain = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part)));

/** The published schema, and the rows as avsc reads them. */
async function inferred(text, entries = []) {
  const log = await openLog();
  await log.produce([tableOf(save(text), entries)]);
  const { schema } = JSON.parse((await log.records('schemas'))[0].value);
  const type = createAvroType(schema);
  const rows = (await log.records('rows')).map(({ value }) => plain(type.fromBuffer(value.subarray(10))));
  const types = Object.fromEntries(schema.fields.map(({ name, type }) => [name, type.slice(1)]));
  return { schema, types, rows };
}

function declared(fields, text, entries = []) {
  const schema = { type: 'record', name: 'Row', fields };
  const schemaFile = save(JSON.stringify(schema), 'row.avsc');
  return { schema, table: tableOf(save(text), entries, { schemaFile }) };
}

describe('an inferred schema', () => {
  it('comes from the whole file, and keeps as text what a number would spoil', async () => {
    const filler = '2024-01-01,1,1,True,12345,5551234,1,\n'.repeat(20_000);
    const text = `at,n,x,ok,zip,phone,part,none\n${filler}2024-01-02,-9223372036854775808,0.5,false,01234,+15551234,1E2,\n`;
    const { types, rows } = await inferred(text, ['at:time']);
    expect(types).toEqual({
      at: [{ type: 'long', logicalType: 'timestamp-millis' }],
      n: ['long'],
      x: ['double'],
      ok: ['boolean'],
      zip: ['string'],
      phone: ['string'],
      part: ['string'],
      none: ['string'],
    });
    expect(rows.at(-1)).toEqual({
      at: Date.UTC(2024, 0, 2),
      n: '-9223372036854775808',
      x: 0.5,
      ok: false,
      zip: '01234',
      phone: '+15551234',
      part: '1E2',
      none: null,
    });
  });

  it('writes a listed number as null', async () => {
    const log = await openLog();
    const table = tableOf(save('a\n1\n-999\n'), ['a:value'], { file: { nullValues: ['-999'] } });
    await log.produce([table]);
    expect(await log.scan(table)).toEqual([[1], [null]]);
  });

  it('keeps a doubtful number as text when no check reads it', async () => {
    expect((await inferred('a;b\n1.234;1\n')).rows[0].a).toEqual('1.234');
  });

  it('gives legal, distinct names and keeps the originals', async () => {
    const { schema } = await inferred('Order ID,Order_ID,größe,1st\n1,2,3,4\n');
    expect(schema.fields.map((field) => [field.name, field['sentinel.column']])).toEqual([
      ['Order_ID_2', 'Order ID'],
      ['Order_ID', undefined],
      ['gro_e', 'größe'],
      ['_1st', '1st'],
    ]);
  });

  it('has records, arrays and maps for nested JSON', async () => {
    const lines = Array.from(
      { length: 300 },
      (_, row) => `{"r":{"a":true},"l":[0.5,null],"m":{"k${row}":"v"}}`,
    );
    expect((await inferred(lines.join('\n'))).rows[7]).toEqual({
      r: { a: true },
      l: [0.5, null],
      m: { k7: 'v' },
    });
  });

  it('refuses nesting past the limit', async () => {
    const text = `{"a":1}\n{"a":${'['.repeat(5000)}${']'.repeat(5000)}}`;
    await expect(inferred(text)).rejects.toMatchObject(refusal(/line 2: .*limit of 64/));
  });
});

const logical = (type, logicalType, more?) => ({ type, logicalType, ...more });
const money = logical('bytes', 'decimal', { precision: 30, scale: 2 });
const colour = { type: 'enum', name: 'Colour', symbols: ['red', 'green'] };
const bytes = (hex) => plain(Buffer.from(hex, 'hex'));

describe('a declared schema', () => {
  it.each([
    ['int', '-7', -7],
    ['long', '9223372036854775807', '9223372036854775807'],
    ['long', '42.0', 42],
    ['float', '1.5', 1.5],
    ['double', '"1,234.5"', 1234.5],
    ['boolean', 'Yes', true],
    ['string', '007', '007'],
    [colour, 'green', 'green'],
    [money, '-123.45', bytes('cfc7')],
    [money, '1.28', bytes('0080')],
    [logical('fixed', 'decimal', { name: 'D', size: 3, precision: 6, scale: 1 }), '-0.10', bytes('ffffff')],
    [
      logical('fixed', 'uuid', { name: 'U', size: 16 }),
      `abababab-abab-abab-abab-${'ab'.repeat(6)}`,
      bytes('ab'.repeat(16)),
    ],
    [logical('int', 'date'), '1970-01-11', 10],
    [logical('int', 'time-millis'), '00:01:02.5', 62_500],
    [logical('long', 'timestamp-millis'), '1710513005', 1710513005000],
    [logical('long', 'timestamp-micros'), '2024-03-15T14:30:05.1234567Z', 1710513005123456],
    [logical('long', 'timestamp-nanos'), '1710513005999999999', '1710513005999999999'],
    [['null', 'int'], '', null],
  ])('converts to %j from %s', async (type, cell, expected) => {
    const fields = [
      { name: 'a', type },
      { name: 'b', type: 'int' },
      { name: 'absent', type: 'string', default: 'GBP' },
    ];
    const { schema, table } = declared(fields, `B,A\n1,${cell}\n`);
    const log = await openLog();
    await log.produce([table]);
    const [{ value }] = await log.records('rows');
    expect(plain(createAvroType(schema).fromBuffer(value))).toEqual({ a: expected, b: 1, absent: 'GBP' });
  });

  it.each([
    ['int', '2147483648'],
    ['long', '9223372036854775808'],
    ['long', '1.5'],
    ['float', '1e+39'],
    [['null', 'double'], 'many'],
    ['boolean', 'maybe'],
    [colour, 'blue'],
    [money, '1.2345'],
    [logical('int', 'date'), '2024-01-01 10:00'],
    [logical('long', 'timestamp-millis'), '2024-02-30'],
  ])('refuses %j from %s before it writes anything', async (type, cell) => {
    const log = await openLog();
    const first = tableOf(save('a\n1\n'), [], { name: 'first', static: true });
    const { table } = declared([{ name: 'a', type }], `a\n\n${cell}\n`);
    const error = await log.produce([first, table]).catch((thrown) => thrown);
    expect(error.message).toContain(`table.csv, line 3: "${cell}" in column a does not fit`);
    expect(await log.bus.describe(['first', 'rows', 'schemas'])).toEqual([undefined, undefined, undefined]);
  });

  it.each([
    ['a,b\n1,\n2,x\n', /line 3: "x" would be lost, as column b has no field/],
    ['{"a":1}\n{"a":2,"b":[1]}', /line 2: \[1\] would be lost/],
    ['{"a":1}\n{}', /line 2: a missing value in column a/],
  ])('refuses %j', async (text, message) => {
    const { table } = declared([{ name: 'a', type: 'int' }], text);
    await expect((await openLog()).produce([table])).rejects.toMatchObject(refusal(message));
  });

  it('follows a type that contains itself', async () => {
    const fields = [
      { name: 'n', type: 'int' },
      { name: 'next', type: ['null', 'Row'] },
    ];
    const { table } = declared(fields, '{"n":1,"next":{"n":"2"}}', ['next.n:value']);
    const log = await openLog();
    await log.produce([table]);
    expect(await log.scan(table)).toEqual([[2]]);
  });

  it('keeps a bad line undecodable even when its text is sound Avro', async () => {
    const { table } = declared([{ name: 'a', type: 'int' }], '{"a":1}\nx\n', ['a:value']);
    const log = await openLog();
    await log.produce([table]);
    expect(await log.scan(table)).toEqual([[1], 'undecodable']);
  });
});
