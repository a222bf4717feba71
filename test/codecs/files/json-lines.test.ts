import { expect, it } from 'vitest';
import { keyOf, planOf, read, save } from './support.ts';

const readJson = (lines, entries, options?) =>
  read(save(lines.join('\n'), 'table.jsonl'), planOf(entries), options);

it('keeps every digit of a 64-bit integer, and matches it with the same text', async () => {
  const ids = ['9223372036854775807', '-9007199254740993', '42'];
  const { rows } = await readJson(
    ids.flatMap((id) => [`{"id": ${id}}`, `{"id":"${id}"}`]),
    ['id:key'],
  );
  expect(rows.flat()).toEqual(ids.flatMap((id) => [keyOf(id), keyOf(id)]));
});

it('tells apart long integers that round to the same double, beside NaN too', async () => {
  const line = '{"a":9007199254740993,"b":9007199254740992,"c":"9007199254740993","d":NaN}';
  const { rows } = await readJson([line], ['a:key', 'b:key']);
  expect(rows).toEqual([[keyOf('9007199254740993'), keyOf('9007199254740992')]]);
});

it('reads null, absent and NaN as null, and plain decimals in text as numbers', async () => {
  const values = ['null', 'NaN', '-Infinity', '1.5', '"1.5"', '""', '"NaN"', 'true', '"-"'];
  const lines = ['{}', ...values.map((value) => `{"a":${value}}`)];
  const { rows } = await readJson(lines, ['a:value'], { nullValues: ['-'] });
  expect(rows.flat()).toEqual([null, null, null, -Infinity, 1.5, 1.5, '', 'NaN', 'true', null]);
});

it('reads times from text and from numbers of any unit', async () => {
  const values = ['"2024-03-15T14:30:05.999Z"', '1710513005.999', '1710513005999999999', 'true'];
  const { rows } = await readJson(
    values.map((value) => `{"at":${value}}`),
    ['at:time'],
  );
  expect(rows.flat()).toEqual([1710513005999, 1710513005999, 1710513005999, Number.NaN]);
});

it('reaches nested and dotted names in any letter case, and nothing inherited', async () => {
  const lines = ['{"User":{"ID":1},"a.b":2}', '{"User":7}'];
  expect(await readJson(lines, ['user.id:value', 'a.b:value', 'constructor:presence'])).toMatchObject({
    columns: ['User', 'a.b', 'user.id'],
    rows: [
      [1, 2, null],
      [null, null, null],
    ],
  });
});

it('finds a wanted column that first appears on the last line', async () => {
  const { columns } = await readJson(
    [...Array(50_000).fill('{"a":1}'), '{"late":{"b":2}}'],
    ['late.b:value'],
  );
  expect(columns).toContain('late.b');
});

it('marks a line that is no object undecodable and goes on', async () => {
  expect(await readJson(['{"a":', '', '[1]', 'null', '{"a":1}'], ['a:value'])).toMatchObject({
    rows: ['undecodable', 'undecodable', 'undecodable', [1]],
    lines: [1, 3, 4, 5],
  });
});
