import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { keyOf, planOf, read, refusal, save } from './support.ts';

const plan = planOf(['id:key', 'at:time', 'amount:value']);
const clean = 'id,at,amount\n007,2024-02-01,1234.5\n8,2024-02-13,\n9,2024-02-14,-2\n';
const rows = [
  [keyOf('007'), Date.UTC(2024, 1, 1), 1234.5],
  [keyOf('8'), Date.UTC(2024, 1, 13), null],
  [keyOf('9'), Date.UTC(2024, 1, 14), -2],
];
const column = async (text, entry, options?) =>
  (await read(save(text), planOf([entry]), options)).rows.map((row) => row[0]);

describe('a file as people save it', () => {
  it.each([
    ['plainly', clean],
    ['gzipped', gzipSync(clean)],
    ['with a byte-order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['with CR', clean.replaceAll('\n', '\r')],
    ['with no last line ending', clean.trimEnd()],
    ['with tabs', clean.replaceAll(',', '\t')],
    ['with decimal commas', clean.replaceAll(',', ';').replace('1234.5', '1.234,5')],
    ['with spaces after commas', clean.replaceAll(',', ', ').replace('1234.5', '"1,234.5"')],
    ['with every cell quoted', Papa.unparse(Papa.parse(clean.trim()).data, { quotes: true })],
    ['with another header case', clean.replace('id,at,amount', 'ID,At ,AMOUNT')],
    ['with a sep line', `sep=~\n${clean.replaceAll(',', '~')}`],
    ['with a title', `Orders, by day\nExported,today,by me\n\n${clean}`],
    ['with blank rows', `\n${clean.replace('\n8', '\n\n  \n,,\n8')},,\n`],
    ['joined from two exports', clean.replace('\n8', '\nid,at,amount\n8')],
    ['with the day first', clean.replace(/2024-02-(\d\d)/g, '$1/02/2024')],
    ['with the month first', clean.replace(/2024-02-(\d\d)/g, '2/$1/24')],
    ['with accounting formats', clean.replace('1234.5', '"$1,234.50"').replace(',-2\n', ',($2.00)\n')],
  ])('reads the same %s', async (_, content) => {
    expect(await read(save(content), plan)).toMatchObject({ columns: ['id', 'at', 'amount'], rows });
  });

  it.each(['utf-16le', 'windows-1252'])('needs file.encoding for %s', async (encoding) => {
    const content = encoding === 'utf-16le' ? Buffer.from('\ufeffa\nx\né€\n', 'utf16le') : 'a\nx\n\xe9\x80\n';
    const bytes = typeof content === 'string' ? Buffer.from(content, 'latin1') : content;
    const message = encoding === 'utf-16le' ? /file\.encoding/ : /line 3: .*file\.encoding/;
    await expect(column(bytes, 'a:value')).rejects.toMatchObject(refusal(message));
    expect(await column(bytes, 'a:value', { encoding })).toEqual(['x', 'é€']);
  });

  it('lists the real header when it has none of the wanted columns', async () => {
    const { columns } = await read(save('Report\n\na;b;;a\n1;2;3;4\n5;6;7;8\n'), plan);
    expect(columns).toEqual(['a', 'b', 'column_3', 'a_4']);
  });
});

describe('cells', () => {
  it('takes only empty cells, NaN and listed texts for null', async () => {
    const text = 'a,b\n,1\nNaN,1\nNA,1\nNULL,1\n';
    expect(await column(text, 'a:value')).toEqual([null, null, 'NA', 'NULL']);
    expect(await column(text, 'a:value', { nullValues: ['NA'] })).toEqual([null, null, null, 'NULL']);
  });

  it('takes a number for null when it is listed', async () => {
    expect(await column('a\n-999\n999\n', 'a:value', { nullValues: ['-999'] })).toEqual([null, 999]);
  });

  it('keeps apart keys that are equal only as doubles', async () => {
    const keys = await column('a\n007\n7\n1E2\n100\n9007199254740993\n9007199254740992\n', 'a:key');
    expect(new Set(keys).size).toBe(6);
  });

  it('tells numbers from labels', async () => {
    const values = await column('a\n007\n1E2\n.5\n 3 \n0x10\n1.2.3\n-\n2024-01-02\n', 'a:value');
    expect(values).toEqual([7, 100, 0.5, 3, '0x10', '1.2.3', '-', '2024-01-02']);
  });

  it('reads any double exactly', async () => {
    const decimals = fc.tuple(fc.integer(), fc.nat(9)).map(([whole, places]) => whole / 10 ** places);
    const doubles = fc.oneof(decimals, fc.double({ noNaN: true, noDefaultInfinity: true }));
    const numbers = fc.sample(doubles, { seed: 2, numRuns: 5000 }).map((number) => number + 0);
    expect(await column(`a\n${numbers.join('\n')}`, 'a:value')).toEqual(numbers);
  });
});

describe('an ambiguous value', () => {
  it('is refused with its line and the setting', async () => {
    const dates = 'a,b\n2024-01-05,1\n01/02/2024,1\n';
    await expect(column(dates, 'a:time')).rejects.toMatchObject(
      refusal(/line 3: "01\/02\/2024".*file\.dateOrder/),
    );
    expect((await column(dates, 'a:time', { dateOrder: 'dmy' }))[1]).toBe(Date.UTC(2024, 1, 1));
    const numbers = 'a;b\n1.234;1\n';
    await expect(column(numbers, 'a:value')).rejects.toMatchObject(
      refusal(/line 2: "1\.234".*file\.decimal/),
    );
    expect(await column(numbers, 'a:value', { decimal: ',' })).toEqual([1234]);
    expect(await column(numbers, 'a:value', { decimal: '.' })).toEqual([1.234]);
  });

  it('is settled by a value far below it, and no row is repeated', async () => {
    const times = await column(`a,b\n${'01/02/2024,1\n'.repeat(30_000)}13/02/2024,1\n`, 'a:time');
    expect(times).toEqual([...Array(30_000).fill(Date.UTC(2024, 1, 1)), Date.UTC(2024, 1, 13)]);
  });

  it('is settled by other columns, or by commas between the cells', async () => {
    expect(await column('a;b\n1.234;0,5\n', 'a:value')).toEqual([1234]);
    expect(await column('a,b\n1.234,1\n', 'a:value')).toEqual([1.234]);
  });

  it('is not settled by a column that mixes both ways', async () => {
    const text = 'a\n13/01/2024\n01/13/2024\n01/02/2024\n';
    await expect(column(text, 'a:time')).rejects.toMatchObject(refusal(/line 4/));
  });

  it("is refused when it is a spreadsheet's day number, unless it stands among real times", async () => {
    await expect(column('a\n45352.5\n45353\n', 'a:time')).rejects.toMatchObject(
      refusal(/line 2.*day number/),
    );
    expect(await column('a\n45352\n1710513005\n', 'a:time')).toEqual([45_352_000, 1_710_513_005_000]);
  });
});

describe('damage', () => {
  it('marks a bad row undecodable and goes on, with true line numbers', async () => {
    const text = 'a,b\n1\n\n"two\nlines",2\n1,2,3\n"x"y,2\n5" nail,2\n';
    expect(await read(save(text), planOf(['a:value']))).toMatchObject({
      rows: ['undecodable', ['two\nlines'], 'undecodable', 'undecodable', ['5" nail']],
      lines: [2, 4, 6, 7, 8],
      faults: [
        'The row has 1 cell; the header has 2.',
        'The row has 3 cells; the header has 2.',
        'A quoted cell has text after its closing quote.',
      ],
    });
  });

  it.each(['3,4\n', '3,"quoted"\n5,6\n'])('refuses an unclosed quote followed by %j', async (rest) => {
    await expect(column(`a,b\n1,2\n1,"open\n${rest}`, 'a:key')).rejects.toMatchObject(
      refusal(/line 3: a quote/),
    );
  });

  it('refuses a wanted column that is there twice', async () => {
    await expect(column('a,b,a\n1,2,3\n', 'a:key')).rejects.toMatchObject(refusal(/columns 1 and 3/));
  });
});

it('reads back whatever a CSV writer wrote, across chunks', async () => {
  const text = fc.string({
    unit: fc.constantFrom('x', ',', '"', '\n', '\r\n', ' ', 'é', '😀'),
    maxLength: 12,
  });
  const cells = fc.sample(text, { seed: 3, numRuns: 60_000 });
  const written = Papa.unparse([['n', 'a', 'b'], ...cells.map((cell, at) => [at, cell, cells[at >> 1]])]);
  expect(await column(written, 'a:value')).toEqual(cells.map((cell) => cell || null));
});
