import { describe, expect, it } from 'vitest';
import { createAvroType } from '../../../src/codecs/avro/index.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { shapeOf } from '../../../src/codecs/avro/shape.ts';
import { keyOf, readerOf, record } from './support.ts';

const long = (value) => [...createAvroType('long').toBuffer(value)];
const read = (type, as, body) => readerOf(record('R', { x: type }), [`${as}:x`])(body)[0];
const VARIABLE = record('io.debezium.data.VariableScaleDecimal', { scale: 'int', value: 'bytes' });

describe('logical names', () => {
  it.each([
    ['io.debezium.time.Date', 'int', 19_905n, '2024-07-01T04:00:00Z'],
    ['io.debezium.time.Timestamp', 'long', 5000n, '1970-01-01T05:00:05Z'],
    ['io.debezium.time.MicroTimestamp', 'long', 5000n, '1970-01-01T05:00:00.005Z'],
    ['io.debezium.time.NanoTimestamp', 'long', 1_700_000_099_999_999_999n, '2023-11-15T03:14:59.999Z'],
    ['io.debezium.time.MicroTime', 'long', 5000n, 'never'],
    ['io.debezium.time.MicroTimestamp', 'long', 9_223_372_036_825_200_000n, 'never'],
    ['io.debezium.time.NanoTimestamp', 'long', 2n ** 63n - 1n, 'never'],
    ['io.debezium.time.NanoTimestamp', 'long', -9_223_372_036_832_400_000n, 'never'],
    ['org.apache.kafka.connect.data.Timestamp', 'long', 5000n, '1970-01-01T00:00:05Z'],
  ])('reads %s %s %d as %s', (name, type, value, iso) => {
    expect(read({ type, 'connect.name': name }, 'time', long(value))).toBe(Date.parse(iso));
  });

  it('reads decimals as numbers', () => {
    const decimal = {
      type: 'bytes',
      'connect.name': 'org.apache.kafka.connect.data.Decimal',
      'connect.parameters': { scale: '2' },
    };
    expect(read(decimal, 'value', [4, 0xcf, 0xc7])).toBe(-123.45);
    expect(read(VARIABLE, 'value', [...long(3), 4, 0x30, 0x39])).toBe(12.345);
    expect(read(VARIABLE, 'key', [...long(-2), 2, 42])).toBe(keyOf('4200'));
    expect(read(VARIABLE, 'value', [...long(-(2 ** 31)), 2, 42])).toBe('2a');
  });
});

describe('shapes', () => {
  it('names the type of each leaf', () => {
    const schema = record('R', {
      at: { type: 'long', logicalType: 'timestamp-millis' },
      either: ['string', 'null', 'int'],
      inner: ['null', record('Inner', { n: 'long', again: ['null', 'Inner'] })],
      price: VARIABLE,
      list: { type: 'array', items: 'Inner' },
      tags: { type: 'map', values: 'int' },
    });
    expect(Object.fromEntries(shapeOf('v', parseSchema(schema), undefined, '').fields)).toEqual({
      at: 'timestamp-millis',
      either: 'int|string',
      'inner.n': 'long',
      'inner.again': 'record',
      price: 'decimal',
      list: 'array',
      tags: 'map',
    });
  });

  it('lists the earlier names of a field, and finds it under them', () => {
    const buyer = { name: 'buyer', aliases: ['client'], type: record('Buyer', { id: 'int' }) };
    const schema = { type: 'record', name: 'R', fields: [buyer] };
    expect(shapeOf('v', parseSchema(schema), undefined, '').aliases).toEqual(new Set(['client.id']));
    expect(readerOf(schema, ['value:client.id', 'value:buyer.id'])(long(7))).toEqual([7, 7]);
  });
});
