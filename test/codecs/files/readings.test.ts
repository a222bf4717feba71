import { expect, it } from 'vitest';
import { openTableFile } from '../../../src/codecs/files/index.ts';
import { LABEL } from '../../../src/core/rows.ts';
import { planOf, read, save } from './support.ts';

it.each([
  ['table.csv', 'a\n007\n1.50\n42\n"1""2"\n', ['007', '1.50', '42', '1"2']],
  ['table.jsonl', '{"a":"1.50"}\n{"a":1.50}\n{"a":"\\u0031"}\n', ['1.50', 1.5, '1']],
])('keeps the spelling of text in %s', async (name, content, expected) => {
  const file = await openTableFile(save(content, name), { wanted: ['a'] });
  const found = [];
  await file.scan(planOf(['a:text']), ({ count, vectors: [{ kinds, numbers, labels }] }) => {
    for (let row = 0; row < count; row++)
      found.push(kinds[row] === LABEL ? labels[numbers[row]] : numbers[row]);
  });
  expect(found).toEqual(expected);
});

it.each([
  ['table.csv', 'a,b\nx,y\n"x","y"\nxy,\n,xy\n'],
  ['table.jsonl', '{"a":"x","b":1}\n{ "a": "x", "b": 1 }\n{"a":"x","b":2}\n{"a":"x"}\n'],
])('fingerprints whole rows of %s, whatever their layout', async (name, content) => {
  const { rows } = await read(save(content, name), planOf([':key']), { wanted: [] });
  expect(rows[1]).toEqual(rows[0]);
  expect(new Set(rows.flat()).size).toBe(3);
});

it('finds a quoted cell over several lines wherever a chunk ends, and counts its lines', async () => {
  const rows = Array.from({ length: 9000 }, (_, row) => [`é "${row}"\r\n\n${'x'.repeat(row % 13)}`, row]);
  const text = rows.map(([note, row]) => `"${note.replaceAll('"', '""')}",${row}\r\n`).join('');
  const found = await read(save(`note,n\r\n${text}`), planOf(['note:value', 'n:value']));
  expect(found.rows).toEqual(rows);
  expect(found.lines).toEqual(rows.map((_, row) => 2 + 3 * row));
});
