import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../../scripts/tools.mjs';
import { folder } from '../codecs/files/support.ts';
import { Command, sentinel } from '../support/cli.ts';

it("runs the README's commands on the flights, and holds the blizzard until it is released", async () => {
  const cwd = folder();
  cpSync(join(ROOT, 'examples/flights'), cwd, {
    recursive: true,
    filter: (path) => !path.endsWith('.sentinel'),
  });
  const ran = {};
  for (const line of readFileSync(join(ROOT, 'examples/README.md'), 'utf8').match(/(?<=^sentinel ).*/gm)) {
    const args = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    ran[args[0]] = await sentinel([...args, '--json'], { cwd });
  }
  expect(Object.values(ran).map(({ status }) => status)).toEqual([1, 0, 1, 0, 1, 0]);

  const judged = (command) =>
    command
      .lines('verdict')
      .filter(({ table }) => table === 'flights')
      .map(({ start, rows, status }) => ({ start, rows, status }));
  const inTheBlizzard = judged(ran.check).find(({ start }) => start === '2013-02-08T20:00:00.000Z');
  expect(inTheBlizzard.status).toBe('CRITICAL');
  expect(judged(ran.run)).toEqual(judged(ran.check));
  expect(ran.replay.lines('replay')).toMatchObject([{ windows: 24, differences: 0 }]);

  const gateOf = (command) => command.lines('status')[0].tables.find(({ gate }) => gate).gate;
  const critical = judged(ran.run).filter(({ status }) => status === 'CRITICAL');
  expect(gateOf(ran.status).held).toBe(critical.reduce((sum, { rows }) => sum + rows, 0));
  expect(gateOf(await sentinel(['status', '--json'], { cwd }))).toMatchObject({ passed: 18_216, held: 0 });
});

it('runs the library example', async () => {
  // This tsconfig maps the package's name to its source, so no build is needed.
  const env = { TSX_TSCONFIG_PATH: 'tsconfig.tools.json' };
  const command = [process.execPath, '--import', 'tsx', 'examples/library.mjs'];
  const { stdout, status } = await new Command(command, { cwd: ROOT, env }).ended;
  expect(status).toBe(0);
  expect(stdout).toMatch(/^2013-02-08T.* nulls\(dep_time\)/m);
  expect(stdout).toMatch(/incidents in 18216 rows/);
});
