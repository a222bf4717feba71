import kafkajs from 'kafkajs';
import { describe, expect, it, vi } from 'vitest';
import { refusal, save } from '../../codecs/files/support.ts';
import { NOW, openLog, tableOf } from './support.ts';

const timed = (times, settings?) =>
  tableOf(
    save(`n,at\n${times.map((time, n) => `${n},${time}`).join('\n')}`),
    ['n:value', 'at:time'],
    settings,
  );

describe('order', () => {
  it.each([
    ['by time, ties as in the file', ['2024-01-03', '2024-01-01', '2024-01-03', '2024-01-02'], [1, 3, 0, 2]],
    ['a bad time after its neighbour', ['2024-01-03', '', 'soon', '2024-01-01'], [3, 0, 1, 2]],
    ['a bad first time before its neighbour', ['', '2024-01-03', '2024-01-01'], [2, 0, 1]],
    ['a stray beside its neighbour', ['2024-01-02', '2024-01-03', '1970-01-01', '2024-01-01'], [3, 0, 1, 2]],
    ['strays at both ends', ['2099-01-01', '2024-01-02', '2024-01-01', '1970-01-01'], [2, 3, 0, 1]],
    ['a new era in its own place', ['2024-01-01', '2024-01-02', '2020-01-01', '2020-01-02'], [2, 3, 0, 1]],
    [
      'a lone time within the span by time',
      ['2024-01-01', '2024-01-02', '2017-01-01', '2010-01-01', '2010-01-02'],
      [3, 4, 2, 0, 1],
    ],
    ['a file from the future by time', ['2040-01-01', '2031-01-01', '2035-01-01'], [1, 2, 0]],
  ])('sends %s', async (_, times, order) => {
    const log = await openLog();
    const table = timed(times);
    await log.produce([table]);
    expect((await log.scan(table)).map(([n]) => n)).toEqual(order);
  });

  it('finishes static tables first, then keeps the others in step', async () => {
    const log = await openLog();
    const pad = 'x'.repeat(2000);
    const rows = Array.from({ length: 3000 }, (_, n) => `${1.7e9 + n},${pad}`).reverse();
    const path = save(`at,pad\n${rows.join('\n')}`);
    const tables = ['parent', 'child'].map((name) => tableOf(path, ['at:time'], { name }));
    const append = vi.spyOn(log.bus, 'append');
    await log.produce([...tables, timed(['2031-01-01'], { name: 'lookup', static: true })]);
    const topics = append.mock.calls.map(([writes]) => writes.map(({ topic }) => topic).join());
    expect(topics.filter((topic) => topic !== 'schemas')).toEqual([
      'lookup',
      ...Array(3).fill('parent,child'),
    ]);
  });
});

describe('partitions', () => {
  it("are those of another client's Java-compatible partitioner", async () => {
    const log = await openLog();
    const ids = Array.from({ length: 300 }, (_, n) => `${'é-key-'.slice(0, n % 7)}${n}`);
    await log.produce([tableOf(save(`id\n${ids.join('\n')}`), [], { key: ['id'] })], { partitions: 7 });
    const choose = kafkajs.Partitioners.DefaultPartitioner();
    const partitionMetadata = Array.from({ length: 7 }, (_, partitionId) => ({ partitionId, leader: 0 }));
    for (let partition = 0; partition < 7; partition++) {
      const expected = ids.filter((key) => choose({ partitionMetadata, message: { key } }) === partition);
      expect((await log.records('rows', partition)).map(({ key }) => String(key))).toEqual(expected);
    }
  });

  it('of an existing topic stay, and keyless rows are spread evenly', async () => {
    const log = await openLog();
    await log.bus.ensureTopics([{ name: 'rows', partitions: 3 }]);
    await log.produce([timed(Array(9).fill('2024-01-01'))], { partitions: 8 });
    expect((await log.bus.describe(['rows']))[0].partitions.map(({ end }) => end)).toEqual([3, 3, 3]);
  });
});

it('writes a composite key as JSON, a bad line as it stands, and counts both', async () => {
  const log = await openLog();
  const table = tableOf(save('a,b\n"x,y",1\nz,\nbad é\n'), [], { key: ['a', 'b'] });
  expect(await log.produce([table])).toEqual([{ table: 'rows', topic: 'rows', rows: 2, undecodable: 1 }]);
  const records = await log.records('rows');
  expect(records.map(({ key }) => key?.toString())).toEqual(['["x,y","1"]', undefined, undefined]);
  expect(String(records[2].value)).toBe('bad é');
});

it('makes the topic for a file with no rows', async () => {
  const log = await openLog();
  expect(await log.produce([timed([])])).toMatchObject([{ rows: 0 }]);
  expect(await log.bus.retentionMs('rows')).toBe(Infinity);
});

it('refuses a row that a broker would', async () => {
  const table = tableOf(save(`a\nx\n${'x'.repeat(1_100_000)}`), []);
  await expect((await openLog()).produce([table])).rejects.toMatchObject(refusal(/line 3: .*1 MB/));
});

describe('timestamps', () => {
  it.each([
    [false, [NOW, NOW]],
    [true, [Date.UTC(2024, 0, 1), Date.UTC(2024, 0, 1)]],
  ])('with stampWithEventTime %s', async (stampWithEventTime, expected) => {
    const log = await openLog();
    await log.produce([timed(['2024-01-01', ''], { stampWithEventTime })]);
    expect((await log.records('rows')).map(({ timestamp }) => timestamp)).toEqual(expected);
  });

  it.each([
    ['2024-01-01', /would delete it: its retention\.ms is 86400000/],
    ['1969-01-01', /before 1970/],
    ['2030-01-02', /over an hour ahead/],
  ])('refuse %s where the log would not keep it', async (time, message) => {
    const log = await openLog();
    await log.bus.ensureTopics([{ name: 'rows', retentionMs: 86_400_000 }]);
    const producing = log.produce([timed([time], { stampWithEventTime: true })]);
    await expect(producing).rejects.toMatchObject(refusal(message, 'usage'));
    expect(await log.records('rows')).toEqual([]);
  });
});
