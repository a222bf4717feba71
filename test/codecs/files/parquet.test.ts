import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { parquetMetadata } from 'hyparquet';
import { beforeAll, describe, expect, it } from 'vitest';
import { openRowSource } from '../../../src/codecs/files/formats.ts';
import { CODEC_BY_NAME } from '../../../src/codecs/files/parquet/pages.ts';
import { check } from '../../../src/jobs/check.ts';
import { fileRows, openLog, sortedText, tableOf } from '../../producers/files/support.ts';
import { parquetPython } from './python.ts';
import { expectSurvivesDamage, folder, keyOf, planOf, read, refusal, save, shapesOf } from './support.ts';

const python = parquetPython();
const home = folder();
const at = (name) => join(home, `${name}.parquet`);
const START_MS = Date.UTC(2024, 2, 1);
const ENTRIES = ['at:time', 'id:key', 'shop name:key', 'amount:value', 'paid:value'];
const plan = planOf(ENTRIES);

/** Twelve days, with duplicates on the tenth, missing shops on the eleventh and large amounts on the last. */
function orderLine(row) {
  const day = Math.floor(row / 500);
  const id = 2n ** 60n + BigInt(day === 9 ? row - (row % 2) : row);
  const shop = row % (day === 10 ? 2 : 50) === 0 ? '' : `Café ${row % 7}`;
  const amount = ((row * 7919) % 1000) / 4 + (day === 11 ? 200 : 0);
  return `${id},${new Date(START_MS + row * 172_800).toISOString()},${shop},${amount},${row % 3 === 0}\n`;
}

async function verdictsOf(path) {
  const orders = { time: 'at', window: '1d', key: ['id'], nulls: ['shop name'], drift: ['amount', 'paid'] };
  const verdicts = [];
  const contract = save(JSON.stringify({ tables: { orders } }), 'sentinel.yaml');
  await check({
    contract,
    files: { orders: path },
    onEvent: (event) => event.type === 'verdict' && verdicts.push(event),
  });
  // A CSV's first row is on line 2.
  return verdicts.map(({ offsets, ...verdict }) => verdict);
}

describe.skipIf(!python)('Parquet from pyarrow and DuckDB', () => {
  let csv = { rows: [], verdicts: [] };
  beforeAll(async () => {
    const path = join(home, 'orders.csv');
    writeFileSync(
      path,
      `id,at,Shop Name,amount,paid\n${Array.from({ length: 6000 }, (_, row) => orderLine(row)).join('')}`,
    );
    execFileSync(python, [fileURLToPath(new URL('write_files.py', import.meta.url)), home]);
    csv = { rows: (await read(path, plan)).rows, verdicts: await verdictsOf(path) };
  });

  it.each([
    ...['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4', 'int96', 'v2', 'delta'].map(
      (name) => `arrow-${name}`,
    ),
    ...['snappy', 'zstd', 'lz4'].map((name) => `duckdb-${name}`),
  ])('%s gives the rows and verdicts of its CSV', async (name) => {
    const { rows, lines } = await read(at(name), plan);
    expect(rows).toEqual(csv.rows);
    expect([lines[0], lines.at(-1)]).toEqual([1, 6000]);
    expect(csv.verdicts.map(({ status }) => status)).toContain('CRITICAL');
    expect(await verdictsOf(at(name))).toEqual(csv.verdicts);
  });

  it('reads a gzipped file, and one without rows', async () => {
    expect((await read(save(gzipSync(readFileSync(at('small')))), plan)).rows).toEqual(csv.rows.slice(0, 40));
    expect((await read(at('empty'), plan)).rows).toEqual([]);
  });

  const NOON = Date.UTC(2024, 2, 1, 12, 0, 0, 123);
  const INDIA_MS = 5.5 * 3600_000;
  const keys = (...texts) => texts.map((text) => text && keyOf(text));
  const TYPES = {
    'long:key': keys('9223372036854775807', '-9007199254740993', null),
    'unsigned:key': keys('18446744073709551615', '7', null),
    'u32:value': [2 ** 32 - 1, 7, null],
    'flag:value': ['true', 'false', null],
    'single:value': [1.5, null, null],
    'price:value': [123.45, -0.01, null],
    'wide:key': keys('1234567890123456789012.5', '42', null),
    'day:time': [START_MS - INDIA_MS, -86_400_000 - INDIA_MS, Number.NaN],
    'ms:time': [NOON, -1, Number.NaN],
    'us:time': [NOON, -1, Number.NaN],
    'ns:time': [NOON, -1, Number.NaN],
    'wall:time': [NOON - INDIA_MS, -INDIA_MS, Number.NaN],
    'uuid:key': keys('00000000-0000-0000-0000-000000000001', '00000000-0000-0000-0000-0000000000ff', null),
    'digits:value': [12.5, '007', null],
    'nothing:presence': [null, null, null],
    'buyer:presence': [true, true, null],
    'buyer.id:key': keys('1', null, null),
    'buyer.home.city:value': ['Pune', null, null],
    'tags.a:value': [1, null, null],
    'lines:presence': [true, true, null],
  };

  it.each(['types', 'types-v2'])('%s holds every type exactly, also once produced', async (name) => {
    const found = {};
    for (const entry of Object.keys(TYPES))
      found[entry] = (await read(at(name), planOf([entry], 'Asia/Kolkata'))).rows.flat();
    expect(found).toEqual(TYPES);
    const table = tableOf(at(name), [...Object.keys(TYPES), 'lines:key'], { timezone: 'Asia/Kolkata' });
    const log = await openLog();
    await log.produce([table]);
    expect(sortedText(await log.scan(table))).toEqual(sortedText(await fileRows(table)));
  });

  async function cellsOf(path, column) {
    const source = await openRowSource(path, { wanted: [] });
    const [field, cells] = [source.locate(column), []];
    for await (const row of source.chunks()) while (row.next()) cells.push(row.cell(field));
    return cells;
  }

  it('keeps lists, maps and every digit of a time', async () => {
    expect(await cellsOf(at('types'), 'lines')).toEqual([[{ n: [1, null] }, null, { n: [] }], [], null]);
    expect(await cellsOf(at('types'), 'tags')).toEqual([{ a: 1, b: null }, {}, null]);
    expect(await cellsOf(at('types'), 'ns')).toEqual([
      '2024-03-01T12:00:00.123456789Z',
      '1969-12-31T23:59:59.999999999Z',
      null,
    ]);
    const lists = Array.from({ length: 3000 }, (_, row) => [...Array(row % 7).keys()]);
    expect(await cellsOf(at('lists'), 'items')).toEqual(lists);
  });

  it('reads the same once produced, beside a CSV', async () => {
    const table = tableOf([at('duckdb-zstd'), join(home, 'orders.csv')], ENTRIES, { key: ['id'] });
    const log = await openLog();
    await log.produce([table]);
    expect(await log.scan(table)).toEqual(csv.rows.flatMap((row) => [row, row]));
  });

  it('gives the whole schema as its shape, though few columns are read', async () => {
    const [{ version, fields }] = await shapesOf(at('small'));
    expect([version, [...fields.keys()]]).toEqual([
      'small.parquet',
      ['id', 'at', 'Shop Name', 'amount', 'paid'],
    ]);
  });

  it('meets damage only in the columns that it needs', async () => {
    const bytes = readFileSync(at('arrow-v2'));
    const { meta_data: amount } = parquetMetadata(new Uint8Array(bytes).buffer).row_groups[0].columns[3];
    bytes[Number(amount.data_page_offset) - 1] ^= 1;
    expect((await read(save(bytes), planOf(['id:key']))).rows).toHaveLength(6000);
    await expect(read(save(bytes), plan)).rejects.toMatchObject(
      refusal(/damaged at or after row 1: .*checksum/),
    );
  });

  it.each([
    ['deep', /deeper than 64 levels/],
    ['huge', /row 1: a page or a row is over 256 MiB/],
  ])('refuses a file that is too %s', async (name, message) => {
    await expect(read(at(name), plan)).rejects.toMatchObject(refusal(message, 'limit'));
  });

  it('refuses a cut file', async () => {
    const path = save(readFileSync(at('small')).subarray(0, -100));
    await expect(read(path, plan)).rejects.toMatchObject(refusal(/damaged: it is cut short/));
  });

  it.each([
    ['small', plan],
    ['types', planOf(Object.keys(TYPES))],
  ])('gives rows or a clear error, whichever byte of %s is damaged', (name, columns) =>
    expectSurvivesDamage(readFileSync(at(name)), columns, 120),
  );
});

it('reads LZ4 with and without the framing of Hadoop', async () => {
  const lz4 = await CODEC_BY_NAME.LZ4();
  const block = Buffer.from('\x90abcdefghi', 'latin1');
  const framed = Buffer.concat([Buffer.from('000000090000000a', 'hex'), block]);
  expect(String(lz4(block, 9))).toBe('abcdefghi');
  expect(String(lz4(Buffer.concat([framed, framed]), 18))).toBe('abcdefghiabcdefghi');
});
