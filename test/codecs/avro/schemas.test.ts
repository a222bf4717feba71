import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalForm, crc64 } from '../../../src/codecs/avro/canonical.ts';
import { columnsOf, createAvroType, loadSchemaFile } from '../../../src/codecs/avro/index.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';
import { record, schemaFileOf } from './support.ts';

describe('loadSchemaFile', () => {
  it('allows a byte order mark and comments', () => {
    const schema = { ...record('R', { a: 'int' }), doc: 'see //here /* too */' };
    expect(loadSchemaFile(schemaFileOf(`\ufeff/* one\n */\n// two\n${JSON.stringify(schema)}`))).toEqual(
      schema,
    );
  });

  const fields = (list) => `/* */\n{"type": "record", "name": "R", "fields": [\n${list}\n]}`;
  it.each([
    [fields('{"name": "a", "type": "int"}\n{"name": "b"}'), 4, 'comma expected'],
    [fields('{"name": "a",\n"type": ["null",\n"strng"]}'), 5, '"strng" is neither'],
    [fields('{"name": "a", "type": "int"},\n{"name": "a", "type": "int"}'), 4, 'listed twice'],
    [fields('{"name": "a"}'), 3, 'needs a "name" and a "type"'],
    [fields('{"name": "a", "type": {"type": "array"}}'), 3, 'expected a type'],
    [fields('{"name": "a", "type": {"type": "fixed", "name": "F", "size": "1"}}'), 3, '"size"'],
    [fields('{"name": "a", "type": {"type": "enum", "name": "R", "symbols": []}}'), 3, 'defined twice'],
    [fields('{"name": "a", "type": [["int"]]}'), 3, 'may not hold a union'],
    ['', 1, 'value expected'],
    [`${'{"type": "array", "items": '.repeat(201)}"int"${'}'.repeat(201)}`, 1, 'deeper than 200'],
    [JSON.stringify(Array(50_000).fill('int')), 1, 'more than 50000 types'],
    ['['.repeat(1e6), 1, 'nests too deeply'],
  ])('names the file and line of fault %#', (text, line, words) => {
    const path = schemaFileOf(text);
    expect(() => loadSchemaFile(path)).toThrow(`${path}:${line}: `);
    expect(() => loadSchemaFile(path)).toThrow(words);
  });

  it('refuses a file that is missing or too large', () => {
    const path = schemaFileOf(' '.repeat(5e6));
    expect(() => loadSchemaFile(path)).toThrow(expect.objectContaining({ code: 'limit' }));
    expect(() => loadSchemaFile(`${path}x`)).toThrow(expect.objectContaining({ code: 'file' }));
  });
});

describe('columnsOf', () => {
  it('lists nested records and maps, and cuts recursion', () => {
    const schema = record('R', {
      home: ['null', record('Place', { city: 'string' })],
      work: 'Place',
      tags: { type: 'map', values: 'string' },
      items: { type: 'array', items: 'Place' },
      next: ['null', 'R'],
    });
    expect(columnsOf(schema).join(' ')).toBe('home home.city work work.city tags tags.* items next next.*');
  });

  it('stays bounded when shared names multiply', () => {
    let schema = record('R0', { x: 'int' });
    for (let level = 1; level < 50; level++) schema = record(`R${level}`, { a: schema, b: `R${level - 1}` });
    const columns = columnsOf(schema);
    expect(columns.length).toBeLessThan(101_000);
    expect(columns).toContain('b.*');
  });
});

describe('createAvroType', () => {
  it('keeps every long exact, in each way of writing the type', () => {
    const type = createAvroType(
      record('R', { a: ['null', 'long'], b: { type: 'long', logicalType: 'timestamp-nanos' } }),
    );
    fc.assert(
      fc.property(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), (long) => {
        const value = Number.isSafeInteger(Number(long)) ? Number(long) : long;
        expect({ ...type.fromBuffer(type.toBuffer({ a: long, b: value })) }).toEqual({ a: value, b: value });
      }),
      { seed: 1, numRuns: 2000, examples: [[-(2n ** 52n) - 1n], [2n ** 53n - 1n], [-1n]] },
    );
    expect([1.5, 2 ** 53, 2n ** 63n].map((b) => type.isValid({ a: null, b }))).toEqual([false, false, false]);
  });

  it('keeps sound defaults, and is not stopped by ones that avsc refuses', () => {
    const withDefault = (type, value) => ({
      ...record('R', {}),
      fields: [{ name: 'a', type, default: value }],
    });
    expect([...createAvroType(withDefault('long', 3)).toBuffer({})]).toEqual([6]);
    expect([...createAvroType(withDefault(['null', 'int'], 0)).toBuffer({ a: 3 })]).toEqual([2, 6]);
    expect(() => createAvroType('strng')).toThrow(expect.objectContaining({ code: 'schema' }));
  });
});

describe.skipIf(!hasSharedData)("Apache Avro's schema tests", () => {
  it('gives each canonical form and fingerprint', () => {
    const text = readFileSync(sharedData('avro/apache/schema-tests.txt'), 'utf8');
    const cases = [
      ...text.matchAll(/^<<INPUT(.*?)(?:^INPUT\n)?^<<canonical ([^\n]*)(?:\n<<fingerprint (\S+))?/gms),
    ];
    expect(cases).toHaveLength(34);
    for (const [, input, canonical, fingerprint] of cases) {
      expect(canonicalForm(parseSchema(JSON.parse(input)))).toBe(canonical);
      if (fingerprint)
        expect(Buffer.from(crc64(canonical), 'hex').readBigInt64LE()).toBe(BigInt(fingerprint));
    }
  });
});
