import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../../src/codecs/json/syntax.ts';
import { keyOf, record } from '../avro/support.ts';
import { fieldsOf, jsonReaderOf } from './support.ts';

const read = (as, token) => jsonReaderOf([`${as}:x`])(`{"x":${token}}`)[0];

describe('readings', () => {
  it.each(['42', '42.0', '4.2e1', '"42"', '"\\u0034\\u0032"'])('gives %s the key 42', (token) => {
    expect(read('key', token)).toBe(keyOf('42'));
  });

  it('keeps every digit of a long key', () => {
    const longs = ['9007199254740992', '9007199254740993', '-9223372036854775808', '18446744073709551615'];
    expect(longs.map((digits) => read('key', digits))).toEqual(longs.map(keyOf));
    expect(new Set(longs.map(keyOf)).size).toBe(4);
  });

  it.each([
    ['"12.50"', { numericText: 12.5 }],
    ['"-0.5"', { numericText: -0.5 }],
    ...['007', '1e3', '+1', '.5', '5.', '-', '', ' 1', '1.2.3'].map((text) => [`"${text}"`, text]),
    ['true', 'true'],
    ['NaN', null],
    ['-Infinity', -Infinity],
    ['[1]', null],
  ])('reads the value %s', (token, expected) => {
    expect(read('value', token)).toEqual(expected);
  });

  it.each([
    ['1700000000.123', '2023-11-14T22:13:20.123Z'],
    ['1700000099999999999', '2023-11-14T22:14:59.999Z'],
    ['20240701', '2024-07-01T04:00:00Z'],
    ['"2024-07-01 00:00"', '2024-07-01T04:00:00Z'],
    ['9223372036825200000', 'never'],
    ['-9223372036832400000', 'never'],
    ['"infinity"', 'never'],
  ])('reads the time %s as %s', (token, iso) => {
    expect(read('time', token)).toBe(Date.parse(iso));
  });

  it('takes the last of a repeated name, with all that is below it', () => {
    expect(jsonReaderOf(['value:a.b', 'time:c'])('{"a":{"b":1},"c":5,"\\u0061":{},"c":null}')).toEqual([
      null,
      null,
    ]);
  });

  it('finds a name with dots, and passes over a byte order mark', () => {
    expect(jsonReaderOf(['value:a.b.c'])('\ufeff{"a.b":{"c":1}}')).toEqual([1]);
  });

  it('takes units from a declared schema', () => {
    const declared = record('R', { day: ['null', { type: 'int', logicalType: 'date' }] });
    expect(jsonReaderOf(['time:day'], declared)('{"day":19905}')).toEqual([Date.parse('2024-07-01T04:00Z')]);
  });
});

describe('faults and limits', () => {
  it.each([
    ['{"x":"secret', /ends early/],
    ['{"x":secret}', /out of place/],
    ['{"x":"secret\n"}', /control character/],
    ['{"x":"secret","y":01}', /number is malformed/],
    ['{"x":1} "secret"', /left over/],
  ])('says what is wrong with %j, and quotes none of it', (text, reason) => {
    const fault = jsonReaderOf(['value:x'])(text);
    expect(fault).toMatch(reason);
    expect(fault).not.toContain('secret');
  });

  it.each([
    ['{"a":', '}'],
    ['[', ']'],
  ])('reads %s up to the limit on depth', (open, close) => {
    const nested = (depth) => `{"x":1,"a":${open.repeat(depth - 1)}0${close.repeat(depth - 1)}}`;
    const reader = jsonReaderOf(['value:x']);
    expect(reader(nested(LIMITS.depth))).toEqual([1]);
    expect(reader(nested(LIMITS.depth + 1))).toMatch(/deeper than 500/);
    expect(reader(nested(100_000))).toMatch(/deeper than 500/);
  });

  it('reads up to the limit on size', () => {
    const sized = (bytes) => `{"x":"${'a'.repeat(bytes - 8)}"}`;
    const reader = jsonReaderOf(['presence:x']);
    expect(reader(sized(LIMITS.bytes))).toEqual([true]);
    expect(reader(sized(LIMITS.bytes + 1))).toMatch(/longer than/);
  });
});

describe('shapes', () => {
  it('lists leaves, and hands out one object for rows that are alike', () => {
    const reader = jsonReaderOf([]);
    const [first, other, again] = ['1', '"1"', '2.5'].map((n) => {
      reader(`{"n":${n},"a":{"b":null,"c":[{"d":1}]},"t":true}`);
      return reader.shape();
    });
    expect(fieldsOf(first)).toEqual({ n: 'number', 'a.b': '', 'a.c': 'array', t: 'boolean' });
    expect([first.version, other.fields.get('n')]).toEqual([null, 'string']);
    expect(again).toBe(first);
  });

  it('still reads a row with too many fields, and rows whose names are data', () => {
    const reader = jsonReaderOf(['value:tags.last']);
    const wide = (fields, row) =>
      `{"tags":{${Array.from({ length: fields - 2 }, (_, at) => `"k${row}-${at}":0,`).join('')}"last":${row}}}`;
    for (let row = 0; row < 30; row++) {
      const isTooWide = row % 2;
      expect(reader(wide(LIMITS.shapeFields + isTooWide, row))).toEqual([row]);
      expect(reader.shape()?.fields.get(`tags.k${row}-7`)).toBe(isTooWide ? undefined : 'number');
    }
  });
});

describe("Kafka Connect's wrapper", () => {
  const decimal = {
    type: 'bytes',
    name: 'org.apache.kafka.connect.data.Decimal',
    parameters: { scale: '2' },
  };
  const variable = {
    type: 'struct',
    name: 'io.debezium.data.VariableScaleDecimal',
    fields: [
      { type: 'int32', field: 'scale' },
      { type: 'bytes', field: 'value' },
    ],
  };
  const schemaOf = (type) => ({ type: 'struct', fields: [{ ...type, field: 'x' }] });
  const wrap = (type, token) => `{"schema":${JSON.stringify(schemaOf(type))},"payload":{"x":${token}}}`;

  it.each([
    [decimal, 'value', '"MDk="', 123.45],
    [decimal, 'value', '"z8c="', -123.45],
    [decimal, 'value', '123.45', 123.45],
    [decimal, 'key', '"EGg="', keyOf('42')],
    [variable, 'value', '{"scale":3,"value":"MDk="}', 12.345],
    [variable, 'key', '{"scale":-2,"value":"Kg=="}', keyOf('4200')],
    [{ type: 'bytes' }, 'key', '"YWJj"', keyOf('abc')],
    [{ type: 'int32', name: 'io.debezium.time.Date' }, 'time', '19905', Date.parse('2024-07-01T04:00Z')],
    [{ type: 'int64', name: 'org.apache.kafka.connect.data.Timestamp' }, 'time', '-5000', -5000],
    [{ type: 'int64', name: 'io.debezium.time.NanoTime' }, 'time', '1700000000000', Number.NaN],
  ])('reads %j as a %s from %s', (type, as, token, expected) => {
    const reader = jsonReaderOf([`${as}:x`]);
    expect([reader(wrap(type, token)), reader(wrap(type, token))]).toEqual([[expected], [expected]]);
  });

  it('follows a change of schema, in either order and with spaces', () => {
    const reader = jsonReaderOf(['value:x']);
    const swapped = JSON.stringify({ payload: { x: 'MDk=' }, schema: schemaOf(decimal) }, null, 2);
    const texts = [wrap(decimal, '"MDk="'), wrap({ type: 'string' }, '"MDk="'), swapped, '{"x":1}'];
    expect(texts.map((text) => reader(text))).toEqual([[123.45], ['MDk='], [123.45], [1]]);
  });

  it('leaves alone a record that only looks like it', () => {
    const reader = jsonReaderOf(['value:x', 'value:payload.x']);
    const wrapped = wrap({ type: 'int32' }, 1);
    expect(reader(wrapped)).toEqual([1, null]);
    expect(reader(`${wrapped.slice(0, -1)},"more":{}}`)).toEqual([null, 1]);
    expect(reader('{"schema":"orders/v2","payload":{"x":1}}')).toEqual([null, 1]);
    expect(reader(wrapped.slice(0, -1))).toMatch(/ends early/);
  });
});
