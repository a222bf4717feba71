import { expect, it } from 'vitest';
import { openLog, tableOf } from '../../producers/files/support.ts';
import { planOf, read, refusal, save, shapesOf } from './support.ts';

const plan = planOf(['shop:value', 'kg:value']);
const HEADER = 'shop,note,kg\n';
const BODY = 'a,x,1\nb,y,2\nc,z,3\n';
const ROWS = [
  ['a', 1],
  ['b', 2],
  ['c', 3],
];

it.each([
  ['a row of units', `${HEADER},,kg\n${BODY}`],
  ['units in brackets', `${HEADER},,[m3]\n${BODY}`],
  ['a row of totals', `${HEADER}${BODY}Total,,6\n,,\n\n# end\n`],
  ['quoted totals', `${HEADER}${BODY}"Grand total","","6.0"`],
  ['comments', `# shops\n${HEADER}# first, all\n${BODY}#end\n`],
  ['a Markdown fence', `\`\`\`csv\n${HEADER}${BODY}\`\`\`\n`],
  ['a delimiter after each row', HEADER + BODY.replaceAll('\n', ',\n')],
  ['a delimiter after the header', HEADER.replace('\n', ',\n') + BODY],
])('passes over %s, also when producing', async (_, text) => {
  const path = save(text);
  expect((await read(path, plan)).rows).toEqual(ROWS);
  const [log, table] = [await openLog(), tableOf(path, ['shop:value', 'kg:value'])];
  await log.produce([table]);
  expect(await log.scan(table)).toEqual(ROWS);
});

it.each([
  ['a shop called Total', `${HEADER}Total,,9\n\nSum,,8\n${BODY}`, [['Total', 9], ['Sum', 8], ...ROWS]],
  ['a last row that is whole', `${HEADER}${BODY}Total,oil,9`, [...ROWS, ['Total', 9]]],
  ['a first row with a word for a number', `${HEADER}d,,heavy\n${BODY}`, [['d', 'heavy'], ...ROWS]],
  ['a first row of nulls', `${HEADER},,N/A\n${BODY}`, [[null, 'N/A'], ...ROWS]],
  ['a whole row that starts like a comment', `${HEADER}${BODY}# 4,x,4`, [...ROWS, ['# 4', 4]]],
  ['a Total above such a row', `${HEADER}${BODY}Total,,9\n# 4,x,4`, [...ROWS, ['Total', 9], ['# 4', 4]]],
  ['a short row whose key has a hash', `${HEADER}${BODY}#4,x`, [...ROWS, 'undecodable']],
  ['one row that a stray delimiter shifts', `${HEADER}${BODY}d,x,y,\n`, [...ROWS, 'undecodable']],
])('keeps %s', async (_, text, rows) => {
  expect((await read(save(text), plan)).rows).toEqual(rows);
});

it('gives the header as the shape', async () => {
  const fields = new Map(['shop', 'note', 'kg'].map((name) => [name, '']));
  expect([...new Set(await shapesOf(save(HEADER + BODY)))]).toEqual([{ version: 'table.csv', fields }]);
});

it('refuses to produce a date that contradicts dateOrder, which a topic would read as sound', async () => {
  const table = tableOf(save('at\n01/02/2024\n02/25/2024\n'), ['at:time'], { file: { dateOrder: 'dmy' } });
  await expect((await openLog()).produce([table])).rejects.toMatchObject(
    refusal(/line 3: "02\/25\/2024".*file.dateOrder/),
  );
});
