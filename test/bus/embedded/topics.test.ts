import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { at, NOW, readTopic, write } from './ledger.ts';
import { bytesIn, filesIn, newFolder, open } from './support.ts';

const values = async (log, topic) => (await readTopic(log, topic)).map(({ value }) => String(value));

test('a new folder hides itself from git, and a .gitignore that was there is kept', async () => {
  const [fresh, used] = [join(newFolder(), 'deep', '.sentinel'), newFolder()];
  writeFileSync(join(used, '.gitignore'), 'mine\n');
  for (const folder of [fresh, used]) await open(folder, [{ name: 'rows' }]);
  expect([fresh, used].map((folder) => readFileSync(join(folder, '.gitignore'), 'utf8'))).toEqual([
    '*\n',
    'mine\n',
  ]);
});

test('a file in place of the folder is a clear error', async () => {
  const file = join(newFolder(), 'file');
  writeFileSync(file, '');
  await expect(openEmbeddedLog(file)).rejects.toMatchObject({
    code: 'storage',
    message: expect.stringContaining(file),
  });
});

test.each([
  ...['', '.', '..', '../up', 'a b', 'é', 'line\n', 'x'.repeat(250), 'a_b'].map((name) => ({ name })),
  ...[0, 1.5, 1e9].map((partitions) => ({ name: 'rows', partitions })),
  { name: 'rows', retentionMs: -1 },
])('the topic %j is refused, and so are those asked for with it', async (spec) => {
  const log = await open(newFolder(), [{ name: 'a.b' }]);
  await expect(log.ensureTopics([{ name: 'fine' }, spec])).rejects.toMatchObject({ code: 'usage' });
  expect(await log.describe(['fine'])).toEqual([undefined]);
});

test('names that trouble file systems or objects stay apart', async () => {
  const names = ['orders', 'Orders', 'CON', 'nul.txt', '...', '__proto__', 'x'.repeat(248), 'x'.repeat(249)];
  const folder = newFolder();
  const log = await open(
    folder,
    names.map((name) => ({ name })),
  );
  await log.append(names.map((name) => write(name, null, name)));
  for (const name of names) expect(await values(log, name)).toEqual([name]);
  expect(new Set(filesIn(folder, 'segments').map((file) => file.toLowerCase())).size).toBe(names.length);
});

test('a deleted topic frees its files and offsets, and comes back empty with another id', async () => {
  const folder = newFolder();
  const [log, reader] = [await open(folder, [{ name: 'rows' }]), await open(folder)];
  await (await log.openWriter('w')).commit([write('rows', null, 'old')], {
    group: 'g',
    positions: [at('rows', 1)],
  });
  const [before] = await reader.describe(['rows']);
  const waiting = reader.fetch([at('rows', 1)], { ...NOW, waitMs: 60_000 });
  await log.deleteTopic('rows');
  expect(await waiting).toMatchObject([{ outOfRange: true }]);
  expect([bytesIn(folder, 'segments'), await reader.committed('g')]).toEqual([0, []]);
  await expect(log.append([write('rows', null, 'v')])).rejects.toMatchObject({ code: 'gone' });
  await log.ensureTopics([{ name: 'rows' }]);
  await log.append([write('rows', null, 'new')]);
  expect((await reader.describe(['rows']))[0]?.id).not.toBe(before?.id);
  expect(await values(reader, 'rows')).toEqual(['new']);
});

test('partitions can be added, also past the number of files kept open, and never removed', async () => {
  const log = await open(newFolder(), [{ name: 'rows' }]);
  await log.append([write('rows', null, 'first')]);
  await log.addPartitions('rows', 300);
  const positions = Array.from({ length: 300 }, (_, partition) => ({ ...at('rows'), partition }));
  await log.append(positions.map(({ partition }) => ({ ...write('rows', null, 'v'), partition })));
  expect((await log.fetch(positions, NOW)).map(({ batches }) => batches.length)).toEqual([
    2,
    ...Array(299).fill(1),
  ]);
  await expect(log.addPartitions('rows', 2)).rejects.toThrow('300 to 10000 partitions, not 2');
});

test('batches that would harm readers are refused', async () => {
  const log = await open(newFolder(), [{ name: 'state', compact: true }]);
  const changed = write('state', 'k', 'v');
  changed.batches[0][65] ^= 1;
  await expect(log.append([changed])).rejects.toThrow('checksum');
  await expect(log.append([{ ...changed, batches: [Buffer.from('rows')] }])).rejects.toThrow(
    'whole record batch',
  );
  await expect(log.append([write('state', null, 'v')])).rejects.toThrow('give every record a key');
  expect(await values(log, 'state')).toEqual([]);
});

test('closing finishes the writes asked for in their order, ends waits, and refuses more', async () => {
  const folder = newFolder();
  const log = await open(folder, [{ name: 'rows' }, { name: 'quiet' }]);
  const waiting = log.fetch([at('quiet')], { ...NOW, waitMs: Infinity });
  await log.describe([]);
  await Promise.all([
    ...['a', 'b', 'c'].map((value) => log.append([write('rows', null, value)])),
    log.close(),
  ]);
  expect(await waiting).toMatchObject([{ batches: [] }]);
  await expect(log.describe(['rows'])).rejects.toThrow('has been closed');
  expect(await values(await open(folder), 'rows')).toEqual(['a', 'b', 'c']);
});
