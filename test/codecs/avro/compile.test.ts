import { describe, expect, it } from 'vitest';
import { createAvroType } from '../../../src/codecs/avro/index.ts';
import { js } from '../../../src/codecs/avro/program.ts';
import { keyOf, readerOf, record } from './support.ts';

const long = (value) => [...createAvroType('long').toBuffer(value)];
const text = (value) => [...createAvroType('string').toBuffer(value)];
const read = (type, as, body) => readerOf(record('R', { x: type }), [`${as}:x`])(body);
const decimal = (scale) => ({ type: 'bytes', logicalType: 'decimal', precision: 38, scale });

describe('readings', () => {
  it('reads decimals with their sign and scale', () => {
    expect(read(decimal(2), 'value', [4, 0x30, 0x39])).toEqual([123.45]);
    expect(read(decimal(2), 'value', [4, 0xcf, 0xc7])).toEqual([-123.45]);
    expect(read(decimal(2), 'key', [4, 0x30, 0x39])).toEqual([keyOf('123.45')]);
  });

  it.each([
    ['int', long(42)],
    ['long', long(42)],
    ['double', createAvroType('double').toBuffer(42)],
    ['string', text('42')],
    [decimal(2), [4, 0x10, 0x68]],
  ])('gives 42 one key as %j', (type, body) => {
    expect(read(type, 'key', body)).toEqual([keyOf('42')]);
  });

  it.each([
    ['timestamp-millis', 1_700_000_000_123n, '2023-11-14T22:13:20.123Z'],
    ['timestamp-micros', -1n, '1969-12-31T23:59:59.999Z'],
    ['timestamp-nanos', 1_700_000_099_999_999_999n, '2023-11-14T22:14:59.999Z'],
    ['local-timestamp-micros', 1_700_000_000_000_000n, '2023-11-15T03:13:20Z'],
    ['timestamp-millis', 2n ** 63n - 1n, 'never'],
    ['date', 19_905n, '2024-07-01T04:00:00Z'],
    [undefined, 1_700_000_000n, '2023-11-14T22:13:20Z'],
  ])('reads %s %d as %s', (logicalType, value, iso) => {
    const type = { type: logicalType === 'date' ? 'int' : 'long', logicalType };
    expect(read(type, 'time', long(value))).toEqual([Date.parse(iso)]);
  });

  it('takes NaN for null, but not an empty string', () => {
    expect(read('double', 'presence', createAvroType('double').toBuffer(Number.NaN))).toEqual([null]);
    expect(read('string', 'presence', [0])).toEqual([true]);
  });

  it('reads blocks that state their size, and takes the last of a repeated map key', () => {
    const schema = record('R', { m: { type: 'map', values: ['null', 'int'] } });
    const reader = readerOf(schema, ['value:m.a', 'time:m.a', 'value:m.b.c']);
    const sized = [...long(-1), ...long(4), ...text('a'), 2, 10];
    expect(reader([...sized, 2, ...text('b.c'), 2, 12, 0])).toEqual([5, 5000, 6]);
    expect(reader([...sized, 2, ...text('a'), 0, 0])).toEqual([null, null, null]);
  });

  it('prefers a field whose own name matches the whole path', () => {
    const schema = record('R', { a: record('A', { b: 'int', c: 'int' }), 'a.b': 'int' });
    expect(readerOf(schema, ['value:a.b', 'value:a.c'])([2, 4, 6])).toEqual([3, 2]);
  });
});

describe('the declared schema', () => {
  const v1 = record('R', { id: 'int' });
  const v2 = (field) => ({ ...v1, fields: [...v1.fields, { name: 'x', ...field }] });

  it.each([
    ['string', 'GBP', 'x', 'GBP'],
    [['null', 'string'], null, 'x', null],
    [['null', 'string'], 'GBP', 'x', 'GBP'],
    ['long', -(2 ** 40), 'x', -(2 ** 40)],
    ['float', 1.5, 'x', 1.5],
    ['double', 0.1, 'x', 0.1],
    ['boolean', true, 'x', 'true'],
    [decimal(2), '\u00cf\u00c7', 'x', -123.45],
    [{ type: 'fixed', name: 'F', size: 1 }, '\u00ff', 'x', 'ff'],
    [{ type: 'enum', name: 'E', symbols: ['A', 'B'] }, 'B', 'x', 'B'],
    [record('S', { l: { type: 'array', items: 'int' }, y: 'int' }), { l: [1, 2], y: 3 }, 'x.y', 3],
    [{ type: 'map', values: 'int' }, { j: 1, k: 2 }, 'x.k', 2],
    ['string', 7, 'x', null],
    ['string', undefined, 'x', null],
    ['R', { id: 1 }, 'x.id', null],
  ])('fills a missing %j from the default %j', (type, value, path, expected) => {
    const reader = readerOf(v1, ['value:id', `value:${path}`], v2({ type, default: value }));
    expect(reader([6])).toEqual([3, expected]);
  });

  it('finds a renamed field by its alias, before any default', () => {
    const declared = v2({ type: 'string', aliases: ['old'], default: 'GBP' });
    expect(readerOf(record('R', { old: 'string' }), ['value:x'], declared)(text('EUR'))).toEqual(['EUR']);
  });

  it('gives no default to a written null, under a null parent, or to another record of a union', () => {
    const declared = v2({ type: 'string', default: 'GBP' });
    expect(readerOf(record('R', { x: ['null', 'string'] }), ['value:x'], declared)([0])).toEqual([null]);
    const outer = (inner) => record('O', { p: ['null', inner, record('Other', {})] });
    const reader = readerOf(outer(v1), ['value:p.x'], outer(declared));
    expect([[0], [2, 6], [4]].map(reader)).toEqual([[null], ['GBP'], [null]]);
  });
});

describe('faults', () => {
  const array = (items) => ({ type: 'array', items });

  it.each([
    ['double', [1, 2, 3], 'ends early'],
    ['long', [0x80], 'ends early'],
    ['long', [...Array(10).fill(0x80), 0], 'too long'],
    ['long', [...Array(9).fill(0xff), 2], 'too long'],
    ['int', long(2 ** 31), 'too long'],
    ['int', [...Array(5).fill(0x80), 0], 'too long'],
    ['boolean', [7], 'boolean'],
    ['string', long(-1), 'length'],
    ['string', long(2 ** 32), 'length'],
    [['null', 'int'], long(2), 'union index'],
    [['null', 'int'], long(2 ** 32), 'union index'],
    [{ type: 'enum', name: 'E', symbols: ['A'] }, long(-1), 'enum index'],
    [array('int'), [...long(2e9), 0], 'count'],
    [array('null'), [...long(2e9), 0], 'count'],
    [array('null'), [...long(6e6), ...long(6e6), 0], 'count'],
    [array('int'), [...long(-(2n ** 63n)), 0, 0], 'count'],
    [{ type: 'map', values: 'null' }, [...long(2e9), 0], 'count'],
    [array('int'), [...long(-1), ...long(2), 0, 0], 'stated size'],
  ])('refuses %j written as %j, read or not, and names the field', (type, body, words) => {
    const expected = expect.stringMatching(new RegExp(`${words}.* \\(field "x"\\)$`));
    expect(read(type, 'key', body)).toEqual(expected);
    expect(readerOf(record('R', { x: type }), [])(body)).toEqual(expected);
  });

  it('reads 500 levels and refuses more', () => {
    const reader = readerOf(record('R', { next: ['null', 'R'] }), ['presence:next.next']);
    expect(reader([...Array(499).fill(2), 0])).toEqual([true]);
    expect(reader([...Array(500).fill(2), 0])).toMatch('deeper than 500');
    expect(reader(Buffer.alloc(1e6, 2))).toMatch('deeper than 500');
    expect(readerOf(record('R', { a: 'R', b: 'R' }), [])([])).toMatch('deeper than 500');
  });

  it('does no work for records that take no bytes, however they multiply', () => {
    let schema = record('R0', {});
    for (let level = 1; level < 90; level++) schema = record(`R${level}`, { a: schema, b: `R${level - 1}` });
    expect(readerOf(schema, ['presence:b.a.b'])([])).toEqual([true]);
  });

  it('compiles a chain of 15,000 names, and a record of 20,000 fields', () => {
    const chain = Array.from({ length: 15_000 }, (_, i) => record(`R${i}`, { x: i ? `R${i - 1}` : 'int' }));
    const reader = readerOf(record('Root', { u: chain }), ['value:u.x.x']);
    expect(reader([2, 6])).toEqual([3]);
    expect(reader([...long(14_999), 6])).toMatch('deeper');
    const wide = record('W', Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`c${i}`, 'int'])));
    expect(readerOf(wide, ['value:c19999'])(Buffer.alloc(20_000, 4))).toEqual([2]);
  });
});

describe('generated code', () => {
  it.each(['__proto__', 'constructor', '"\'`*/\n\u2028\\', '});throw 1;//', 'two words'])(
    'treats the name %j as text',
    (name) => {
      const symbols = { type: 'enum', name: `E${name}`, symbols: [name] };
      const schema = record(name, { [name]: { type: 'map', values: symbols } });
      const reader = readerOf(schema, [`value:${name}.${name}`]);
      expect(reader([2, ...text(name), 0, 0])).toEqual([name]);
      expect(reader([])).toContain(JSON.stringify(name));
    },
  );

  it('cannot be built from a string', () => {
    expect(() => js`${'text'}`).toThrow(TypeError);
    expect(() => js`${{ source: 'text' }}`).toThrow(TypeError);
  });
});
