import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { expandPath } from '../../../src/codecs/files/index.ts';
import { check } from '../../../src/jobs/check.ts';
import { produce } from '../../../src/jobs/produce.ts';
import { COMMAND } from '../../support/cli.ts';
import { folder, refusal, save } from './support.ts';

const newContract = () =>
  save('tables: { a: { time: at, window: 1h }, b: { static: true } }', 'sentinel.yaml');
const csv = (rows) => `id,at\n${'1,2024-03-01T10:00:00Z\n'.repeat(rows)}`;

function tree(files) {
  const root = folder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

describe('a path', () => {
  const names = [
    'p10.csv',
    'p2.csv',
    'q[1].csv',
    'day=1/p.json',
    '_SUCCESS',
    '.p2.csv.crc',
    '_temporary/p.csv',
  ];
  const root = tree(Object.fromEntries(names.map((name) => [name, ''])));

  it.each([
    ['', ['day=1/p.json', 'p2.csv', 'p10.csv', 'q[1].csv']],
    ['p*.csv', ['p2.csv', 'p10.csv']],
    ['p?.csv', ['p2.csv']],
    ['**/p.{csv,json}', ['day=1/p.json']],
    ['_*/*', ['_temporary/p.csv']],
    ['q[1].csv', ['q[1].csv']],
  ])('such as "%s" stands for its files in order', (pattern, expected) => {
    for (const base of [root, relative('.', root)])
      expect(expandPath(join(base, pattern))).toEqual(expected.map((name) => join(base, name)));
  });

  it('is refused when it stands for none', () => {
    expect(() => expandPath(join(root, '*.avro'))).toThrow(/No file matches .*\*\.avro/);
    expect(() => expandPath(folder())).toThrow(/has no files/);
  });
});

it('judges a thousand files as one table, each a partition', async () => {
  const hour = (at) => new Date(Date.UTC(2024, 0, 1, at)).toISOString();
  const root = tree(
    Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`${at}.csv`, `at\n${hour(at)}\n`])),
  );
  const offsets = [];
  await check({
    contract: newContract(),
    files: { a: root },
    onEvent: (event) => event.type === 'verdict' && offsets.push(...event.offsets),
  });
  expect(offsets).toEqual(
    Array.from({ length: 1000 }, (_, partition) => ({ partition, from: '2', to: '2' })),
  );
});

it('reads a named pipe anew for each job', async () => {
  const pipe = join(folder(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const options = { contract: newContract(), files: { a: pipe } };
  const [summary] = await Promise.all([check(options), writeFile(pipe, csv(30_000))]);
  const [produced] = await Promise.all([produce(options), writeFile(pipe, gzipSync(csv(3)))]);
  expect([summary.tables[0].rows, produced[0].rows]).toEqual([30_000, 3]);
});

describe('standard input', () => {
  function start() {
    const scratch = folder();
    const child = spawn(COMMAND[0], [...COMMAND.slice(1), 'check', '-c', newContract(), 'a=-', '--json'], {
      env: { ...process.env, TMPDIR: scratch, TSX_DISABLE_CACHE: '1' },
    });
    return { child, leftovers: () => readdirSync(scratch).filter((name) => name.startsWith('sentinel')) };
  }

  it('is judged, and its copy has no name that a killed process could leave behind', async () => {
    const { child, leftovers } = start();
    const output = text(child.stdout);
    // More than a pipe holds, so the copy has begun once it is taken.
    await new Promise((resolve) => child.stdin.write(csv(100_000), resolve));
    expect(leftovers()).toEqual([]);
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
    expect(JSON.parse((await output).split('\n')[0])).toMatchObject({ type: 'verdict', rows: 100_000 });
  });

  it('cannot serve two tables', async () => {
    const job = check({ contract: newContract(), files: { a: '-', b: '-' } });
    await expect(job).rejects.toMatchObject(refusal(/only once/, 'usage'));
  });
});
