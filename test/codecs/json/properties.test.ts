/** The JSON reader, held to JSON.parse and to the Avro reader. */
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createAvroType } from '../../../src/codecs/avro/index.ts';
import { text as textCells } from '../avro/oracle.ts';
import { keyOf, readerOf, record } from '../avro/support.ts';
import { fieldsOf, jsonReaderOf } from './support.ts';

const runs = { seed: 11, numRuns: 1500 };
const NAMES = ['a', 'ab', 'é', '"', '__proto__'];
const PATHS = [...NAMES, 'a.a', 'a.ab', 'é.a.a'];
const REQUESTS = PATHS.flatMap((path) => ['presence', 'key', 'value'].map((as) => `${as}:${path}`));

const space = fc.constantFrom('', '', '', ' ', '\r\n\t');
const escaped = (text) =>
  `"${text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
const quoted = (texts) =>
  fc.oneof(
    texts.map((text) => JSON.stringify(text)),
    texts.map(escaped),
  );
const spaced = (tokens) => fc.tuple(space, tokens, space).map((parts) => parts.join(''));
/** As text, so that names repeat and spellings vary. */
const { object } = fc.letrec((tie) => ({
  value: spaced(
    fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('null', 'true', 'false', '0', '-0.0', '1E+2', '2.50', '1e-7'),
      fc.maxSafeInteger().map(String),
      fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map(String),
      fc.integer().map((cents) => (cents / 100).toFixed(2)),
      quoted(fc.oneof(fc.string({ unit: 'binary', maxLength: 5 }), fc.stringMatching(/^[-0-9.]{1,20}$/))),
      fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items.join()}]`),
      tie('object'),
    ),
  ),
  object: fc
    .array(fc.tuple(spaced(quoted(fc.constantFrom(...NAMES))), tie('value')), { maxLength: 5 })
    .map((fields) => `{${fields.map((field) => field.join(':')).join()}}`),
}));

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function expectedCells(parsed) {
  return PATHS.flatMap((path) => {
    const value = path
      .split('.')
      .reduce((at, name) => (isObject(at) && Object.hasOwn(at, name) ? at[name] : null), parsed);
    if (value === null) return [null, null, null];
    if (typeof value === 'object') return [true, expect.any(String), null];
    if (typeof value === 'number') return [true, keyOf(String(value)), value + 0];
    const cells = textCells(String(value));
    return [true, cells.key, cells.value];
  });
}

function leaves(value, path) {
  if (isObject(value)) return Object.entries(value).flatMap(([name, each]) => leaves(each, [...path, name]));
  return [[path.join('.'), value === null ? '' : Array.isArray(value) ? 'array' : typeof value]];
}

it('reads what JSON.parse reads, whatever came before', () => {
  const read = jsonReaderOf(REQUESTS);
  fc.assert(
    fc.property(object, (text) => {
      const parsed = JSON.parse(text);
      expect(read(text)).toEqual(expectedCells(parsed));
      read(JSON.stringify(parsed));
      expect(fieldsOf(read.shape())).toEqual(Object.fromEntries(leaves(parsed, [])));
    }),
    runs,
  );
});

it('refuses damaged text exactly when JSON.parse does, under any plan', () => {
  const [read, readNothing] = [jsonReaderOf(REQUESTS), jsonReaderOf([])];
  const damage = fc.constantFrom('', ...'{}[]":,\\u0-.eE+t \n\0');
  const outcomes = new Set();
  fc.assert(
    fc.property(object, fc.nat(), fc.constantFrom(0, 1, 1, Infinity), damage, (sound, at, cut, added) => {
      const bytes = Buffer.from(sound);
      const from = at % bytes.length;
      const text = Buffer.concat([bytes.subarray(0, from), Buffer.from(added), bytes.subarray(from + cut)]);
      let isSound = true;
      try {
        JSON.parse(text.toString());
      } catch {
        isSound = false;
      }
      outcomes.add(isSound);
      const outcome = read(text);
      expect(Array.isArray(outcome)).toBe(isSound);
      expect(readNothing(text, '')).toEqual(isSound ? [] : outcome);
    }),
    { ...runs, numRuns: 4000 },
  );
  expect(outcomes.size).toBe(2);
});

it('gives the cells that the same row gives as Avro', () => {
  const nanos = { type: 'long', logicalType: 'local-timestamp-nanos' };
  const schema = record('R', { n: 'long', t: nanos, d: 'double', s: ['null', 'string'], b: 'boolean' });
  const requests = [...'ntdsb'].flatMap((name) =>
    ['presence', 'key', 'value', 'time'].map((as) => `${as}:${name}`),
  );
  const [type, readAvro, readJson] = [
    createAvroType(schema),
    readerOf(schema, requests),
    jsonReaderOf(requests, schema),
  ];
  const long = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
  const epochNumber = long.filter((value) => !/^(19|20)(\d{6}|\d{10}|\d{12})$/.test(String(value)));
  const row = fc.record({
    n: epochNumber,
    t: long,
    d: fc.double({ min: -1e6, max: 1e6 }),
    s: fc.option(
      fc.oneof(
        fc.string({ unit: 'grapheme' }),
        long.map(String),
        fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
      ),
    ),
    b: fc.boolean(),
  });
  fc.assert(
    fc.property(row, ({ n, t, d, s, b }) => {
      const text = `{"n":${n},"t":${t},"d":${d},"s":${JSON.stringify(s)},"b":${b}}`;
      const expected = readAvro(type.toBuffer({ n, t, d, s, b }));
      expect(expected).toHaveLength(requests.length);
      expect(readJson(text)).toEqual(expected);
    }),
    runs,
  );
});
