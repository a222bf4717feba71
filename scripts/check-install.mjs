/** Installs the package outside the checkout, from `npm pack` and from git's HEAD, and uses it there. */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './tools.mjs';

const CONSUMER = `
import { check, type ContractInput, SentinelError, type Verdict } from 'stream-sentinel';
import { openTestBed } from 'stream-sentinel/testing';

const contract: ContractInput = { tables: { orders: { time: 'at', key: ['id'] } } };
const verdicts: Verdict[] = [];
const summary = await check({
  contract,
  files: { orders: 'orders.csv' },
  onEvent: (event) => event.type === 'verdict' && verdicts.push(event),
});
// @ts-expect-error: the types must be real ones, not any.
summary.noSuchField;
const bed = await openTestBed({ contract });
await bed.feed('orders', [{ id: 1, at: '2024-01-01T00:00:00Z' }]);
await bed.finish();
bed.expectVerdict('orders', { rows: 1 });
await bed.close();
const refusal = await check({ contract: 'none.yaml', files: {} }).catch((error) => error);
console.log(JSON.stringify([verdicts.map(({ status }) => status), refusal instanceof SentinelError]));
`;

// Libraries are checked too, which shows a type that only our dev dependencies declare.
const compilerOptions = { strict: true, skipLibCheck: false, module: 'nodenext', types: ['node'] };

/** @type {(cwd: string, command: string, args: string[], statuses?: number[]) => string} */
function run(cwd, command, args, statuses = [0]) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    cwd,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (statuses.includes(status ?? -1)) return stdout;
  throw new Error(`${command} ${args.join(' ')} failed (${error ?? status}):\n${stdout}${stderr}`);
}

/** @type {(home: string, source: string) => void} */
function checkInstall(home, source) {
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  mkdirSync(home);
  const files = {
    'package.json': JSON.stringify({ private: true, type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'consumer.ts': CONSUMER,
    'orders.csv': 'id,at\n1,2024-01-01T00:00:00Z\n1,2024-01-01T00:01:00Z\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  const nodeTypes = `@types/node@${devDependencies['@types/node']}`;
  run(home, 'npm', ['install', '--prefer-offline', '--no-audit', source, nodeTypes]);

  const sentinel = join(home, 'node_modules/.bin/sentinel');
  const lines = run(home, sentinel, ['demo', '--days', '2', '--json', '--html', 'demo.html'], [0, 1])
    .trim()
    .split('\n');
  const { type, tableWindows, tieOut } = JSON.parse(lines[lines.length - 1]);
  assert.equal(type, 'scorecard');
  assert.ok(tableWindows > 0 && tieOut.rows > 0);
  assert.match(readFileSync(join(home, 'demo.html'), 'utf8'), /<script>.*Fever chart/s);

  run(home, join(ROOT, 'node_modules/.bin/tsc'), ['-p', '.']);
  assert.deepEqual(JSON.parse(run(home, process.execPath, ['consumer.js'])), [['CRITICAL'], true]);
}

const scratch = mkdtempSync(join(tmpdir(), 'sentinel-install-'));
try {
  const tarball = run(ROOT, 'npm', ['pack', '--silent', '--pack-destination', scratch]).trim();
  const sources = { pack: join(scratch, tarball), git: `git+${pathToFileURL(join(ROOT, '.git'))}` };
  for (const [name, source] of Object.entries(sources)) {
    checkInstall(join(scratch, name), source);
    console.log(
      `Installed from ${name}: the demo runs and writes its report, and the library type-checks and runs.`,
    );
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
