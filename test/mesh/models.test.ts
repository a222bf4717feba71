import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants, open } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { certify } from '../../src/index.ts';
import { folder, save } from '../codecs/files/support.ts';
import { sentinel } from '../support/cli.ts';
import { losing, shops } from './support.ts';

const feeds = ['a', 'b', 'c'];
const PAIR = { order: 2, minimalFailureSet: ['a', 'b'] };
const AWK = `awk '{ print (/"a"/ && /"b"/) ? ".5" : 0.9 }'`;

describe('a command', () => {
  it('is asked about each coalition once, with no contract', async () => {
    const cwd = folder();
    const args = [
      'mesh',
      'certify',
      '--feeds',
      'a,b,c',
      '--score',
      `tee asked | ${AWK}`,
      '--floor',
      '0.01',
      '--json',
    ];
    const ran = await sentinel(args, { cwd });
    expect(ran.status).toBe(0);
    expect(ran.lines().at(-1)).toMatchObject({ ...PAIR, shapley: { a: expect.closeTo(-0.2), c: 0 } });
    const asked = readFileSync(join(cwd, 'asked'), 'utf8').trim().split('\n');
    expect([asked.length, new Set(asked).size, asked[3]]).toEqual([8, 8, '{"degraded":["a","b"]}']);
  });

  it('may open its input as a file, and save its own after its last answer', async () => {
    const saved = join(folder(), 'saved');
    const score = `cat /dev/stdin | ${AWK}; exec >&-; sleep 1.2; echo done > ${saved} # a comment`;
    expect((await certify({ feeds, score })).certificates).toMatchObject([PAIR]);
    expect(readFileSync(saved, 'utf8')).toBe('done\n');
  });

  it.each([
    ['dies', 'read x; echo 1; echo no memory >&2; exit 3', /status 3 after 1 of 8 answers.*\n.*\nno memory/],
    ['is missing', 'no-such-scorer', /status 127.*\n.*\n.*not found/],
    ['answers words', 'echo loading; cat', /answered {"degraded":\[\]} with 'loading'/],
    ['answers nothing', 'sed s/.*//', /with '', which is not a number/],
    ['answers NaN', 'sed s/.*/NaN/', /'NaN'/],
    ['overflows', 'sed s/.*/1e999/', /Infinity/],
    ['says too much', `echo 42; ${AWK}`, /more lines than the 8/],
    ['changes its holdout', 'echo [1,0]; echo [1,0,1]', /3 scores, and before with 2/],
  ])('gets a clear error if it %s', async (_, score, message) => {
    await expect(certify({ feeds, score })).rejects.toThrow(message);
  });

  it('is ended with its children if it hangs', async () => {
    const pipe = join(folder(), 'pipe');
    const hung = certify({ feeds, score: `mkfifo ${pipe}; cat ${pipe} & wait`, timeout: '300ms' });
    await expect(hung).rejects.toThrow(/no answer to {"degraded":\[\]} in 300ms/);
    // Opening a pipe to write, without waiting, fails when nothing reads it.
    const opened = () =>
      open(pipe, constants.O_WRONLY | constants.O_NONBLOCK).then(
        (file) => file.close(),
        ({ code }) => code,
      );
    await expect.poll(opened).toMatch(/ENXIO|ENOENT/);
  });
});

it('asks a module', async () => {
  const module = save(
    'export const score = ({ degraded }) => (degraded.join().startsWith("a,b") ? 0 : 1);',
    'model.mjs',
  );
  expect((await certify({ feeds, module })).certificates).toMatchObject([PAIR]);
  await expect(certify({ feeds, module, label: 'y' })).rejects.toThrow(/exports no function "predict"/);
  await expect(certify({ feeds, score: () => new Promise(() => {}), timeout: '1ms' })).rejects.toThrow(
    /no answer in 1ms/,
  );
});

it('keeps what a module prints out of the results, and ends though the module would not', async () => {
  const module = save(
    'setInterval(() => {}, 1000); export default () => { console.log("hello"); return 1; };',
    'model.mjs',
  );
  const ran = await sentinel(['mesh', 'explain', '--feeds', 'a', '--module', module, '--json'], {
    cwd: folder(),
  });
  expect([ran.status, ran.lines().map(({ type }) => type)]).toEqual([0, ['explanation']]);
});

it('asks an endpoint for scores or predictions, and keeps its path out of errors', async () => {
  const { files, options } = shops();
  const { predict, ...probe } = options;
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (request.url === '/secret') response.writeHead(500).end('no model');
    else
      response.end(
        JSON.stringify(
          body.instances ? { predictions: predict(body.instances) } : losing({ 'a+b': 0.4 })(body),
        ),
      );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  expect((await certify({ feeds, endpoint })).certificates).toMatchObject([PAIR]);
  expect((await certify({ ...probe, files, endpoint })).certificates).toMatchObject([
    { order: 2, healthy: 1 },
  ]);
  await expect(certify({ feeds, endpoint: `${endpoint}/secret` })).rejects.toThrow(
    `The endpoint at ${endpoint} answered {"degraded":[]} with status 500. 'no model'`,
  );
});
