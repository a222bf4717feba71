import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fileRows, openLog, tableOf } from '../../producers/files/support.ts';
import { keyOf, planOf, read, refusal, save, shapesOf } from './support.ts';

const plan = planOf(['a:key']);
const CHUNK_BYTES = 256 * 1024;

it('gives the rows of JSON Lines, wherever a chunk ends', async () => {
  const values = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('\\', '"],{', '\\"}')), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(values, fc.constantFrom(0, 2), fc.noBias(fc.nat()), async (cells, indent, cut) => {
      const rows = cells.map((a) => ({ a }));
      const text = JSON.stringify(rows, null, indent);
      const padded = ' '.repeat(CHUNK_BYTES - (cut % text.length)) + text;
      const lines = rows.map((row) => JSON.stringify(row)).join('\n');
      expect(await read(save(padded), plan)).toEqual(await read(save(lines), plan));
    }),
    { seed: 3, numRuns: 100 },
  );
});

it('reads an array on one line that is longer than a row may be', async () => {
  const item = JSON.stringify({ a: 1, pad: 'x'.repeat(1 << 20) });
  expect((await read(save(`[${Array(17).fill(item)}]`), plan)).rows).toHaveLength(17);
});

it('counts a bad item and goes on, keeps long integers, and reads the same once produced', async () => {
  const path = save(gzipSync('\ufeff[\r\n{"a":\r\n9007199254740993},7,{"a":},{"a":"x"},]\n[{"a":null}]'));
  const { rows, lines, faults } = await read(path, plan);
  expect(rows).toEqual([[keyOf('9007199254740993')], 'undecodable', 'undecodable', [keyOf('x')], [null]]);
  expect(lines).toEqual([1, 2, 3, 4, 5]);
  expect(faults).toEqual(['The row is not a JSON object.', 'The row is not valid JSON.']);
  const [log, table] = [await openLog(), tableOf(path, ['a:key'])];
  await log.produce([table]);
  expect(await log.scan(table)).toEqual(await fileRows(table));
});

it('gives one shape to rows that are alike', async () => {
  const shapes = await shapesOf(save('[{"a":1,"b":{"c":"x"}},{"a":2,"b":{"c":"y"}},{"a":null,"d":[]},3]'));
  expect(shapes[1]).toBe(shapes[0]);
  expect(shapes.slice(1).map((shape) => shape && Object.fromEntries(shape.fields))).toEqual([
    { a: 'number', 'b.c': 'string' },
    { a: '', d: 'array' },
    undefined,
  ]);
});

it.each([
  ['a cut array', '[{"a":1},{"a":2},{"a"', /row 3: the JSON array is not closed/],
  ['an array cut between rows', '[{"a":1},', /row 2: the JSON array is not closed/],
  ['text after the array', '[{"a":1}] x', /row 2: text follows/],
  ['an empty array', '[]', /no row that is a JSON object/],
  ['an endless row', `[{"a":"${'x'.repeat(17 << 20)}`, /row 1: .*16 MB/],
])('refuses %s', async (_, text, message) => {
  await expect(read(save(text), plan)).rejects.toMatchObject(refusal(message));
});
