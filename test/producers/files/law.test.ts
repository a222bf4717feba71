/** The checks read the same from a produced topic as from the file. */
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { save } from '../../codecs/files/support.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';
import { fileRows, openLog, sortedText, tableOf } from './support.ts';

const NAMES = ['id', 'Order ID', 'größe', 'Order_ID', '1st', 'a.b', '__proto__', '名前'];
const instants = fc.integer({ min: 0, max: 4e12 });
const longs = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String);
const doubles = fc.double({ noNaN: true, noDefaultInfinity: true }).map(String);
const TEXTS = [
  fc.integer({ min: -50, max: 50 }).map(String),
  longs,
  doubles,
  fc.constantFrom('007', '1E2', '42.0', '1.50', '-0', '+5', ' 3', '$4', '0,5', '123456789012345678901234'),
  fc.constantFrom('true', 'false'),
  fc.constantFrom('', 'NaN', 'NA', 'TRUE', 'x "y"\nz', 'é😀'),
  instants.map((ms) => new Date(ms).toISOString()),
  instants.map((ms) => new Date(ms).toISOString().slice(0, 16).replace('T', ' ')),
  instants.map(String),
  fc.constantFrom('01/02/2024', '25/02/2024', '20240315', '2024-02-30'),
];
const JSONS = [
  ...TEXTS.slice(0, 3),
  instants.map(String),
  fc.constantFrom('true', 'false', 'null', 'NaN', '123456789012345678901234', '1e18'),
  fc.oneof(...TEXTS).map((text) => JSON.stringify(text)),
  fc.json({ maxDepth: 3 }),
];
// A key that is also measured, or is a date that needs dateOrder, has its own test.
const readings = fc.constantFrom(
  ['presence'],
  ['key', 'presence'],
  ['value', 'presence'],
  ['time'],
  ['time', 'key'],
);

/** Each column draws from a few families, so that both pure and mixed columns are common. */
function columnsOf(families) {
  const cells = fc
    .subarray(families, { minLength: 1, maxLength: 3 })
    .chain((chosen) => fc.array(fc.oneof(...chosen), { minLength: 8, maxLength: 8 }));
  const column = fc
    .record({ name: fc.constantFrom(...NAMES), readings, cells })
    .filter(({ readings, cells }) => readings.join() !== 'time,key' || !cells.join().includes('01/02/2024'));
  return fc.uniqueArray(column, { selector: ({ name }) => name, minLength: 2, maxLength: 5 });
}

async function expectLaw(log, table) {
  await log.produce([table]);
  expect(sortedText(await log.scan(table))).toEqual(sortedText(await fileRows(table)));
}

async function holdsFor(families, write, prefix = '') {
  const log = await openLog();
  const file = { dateOrder: 'dmy', decimal: '.', nullValues: ['NA'] };
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(columnsOf(families), (columns) => {
      const entries = columns.flatMap(({ name, readings }) => readings.map((as) => `${prefix}${name}:${as}`));
      const rows = columns[0].cells.map((_, row) => columns.map(({ cells }) => cells[row]));
      const path = write(
        columns.map(({ name }) => name),
        rows,
      );
      return expectLaw(log, tableOf(path, entries, { name: `t${runs++}`, timezone: 'Asia/Kolkata', file }));
    }),
    { seed: 7, numRuns: 150 },
  );
}

const jsonObject = (names, row) => `{${names.map((name, at) => `"${name}":${row[at]}`).join()}}`;

it('holds for any CSV', () =>
  holdsFor(TEXTS, (names, rows) => save(`${Papa.unparse([names, ...rows])}\nragged\n`)));

it('holds for any JSON Lines', () =>
  holdsFor(JSONS, (names, rows) =>
    save(`${rows.map((row) => jsonObject(names, row)).join('\n')}\n{}\n{"cut`),
  ));

it('holds for nested JSON whose keys are in another letter case', () =>
  holdsFor(
    JSONS,
    (names, rows) =>
      save(`${rows.map((row) => `{"BODY":${jsonObject(names, row)}}`).join('\n')}\n{"BODY":7}`),
    'body.',
  ));

it('holds inside an object that has too many keys for a record', async () => {
  const lines = Array.from({ length: 500 }, (_, row) => `{"tags":{"k${row}":${row},"all":"v${row % 3}"}}`);
  await expectLaw(await openLog(), tableOf(save(lines.join('\n')), ['tags.k300:value', 'tags.all:key']));
});

it('holds across files that differ in column order, spelling and format', async () => {
  const paths = [save('id,n\n007,1\n'), save('N;ID;more\n2,5;8;x\n'), save('{"id":9,"n":"many"}')];
  await expectLaw(await openLog(), tableOf(paths, ['id:key', 'n:value']));
});

it('holds for a key that is also measured, when its numbers are spelled plainly', async () => {
  await expectLaw(await openLog(), tableOf(save('n\n1\n2.5\n3.0\nnone\n'), ['n:key', 'n:value']));
});

it.each([
  ['value', ['12.50', '3.10', '12.50'], [12.5, 3.1, 12.5]],
  ['time', ['01/02/1970', '02/02/1970', '01/02/1970'], [31 * 864e5, 31 * 864e5, 32 * 864e5]],
])(
  'keeps the %s of a key that has to be respelled, and which keys are equal',
  async (as, cells, expected) => {
    const log = await openLog();
    const table = tableOf(save(`a\n${cells.join('\n')}`), [`a:${as}`, 'a:key'], {
      file: { dateOrder: 'dmy' },
    });
    await log.produce([table]);
    const rows = await log.scan(table);
    expect(rows.map(([number]) => number)).toEqual(expected);
    expect(new Set(rows.map(([, key]) => key)).size).toBe(2);
  },
);

describe.skipIf(!hasSharedData)('on nycflights13', () => {
  const flights = [
    'sched_dep:time',
    'carrier:key',
    'flight:key',
    'tailnum:key',
    'dep_time:presence',
    'distance:value',
  ];
  it.each([
    ['flights', flights],
    ['weather', ['time_hour:time', 'origin:value', 'humid:value', 'wind_gust:value']],
    ['airports', ['faa:key', 'lat:value', 'name:value']],
    ['planes', ['tailnum:key', 'year:value', 'model:key']],
  ])(
    'holds for %s',
    async (name, entries) => {
      const path = sharedData(`nycflights13/${name}.csv.gz`);
      await expectLaw(await openLog(), tableOf(path, entries, { timezone: 'America/New_York' }));
    },
    60_000,
  );
});
