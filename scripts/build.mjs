/** Compiles into an empty dist, unless it already holds these sources. `--force` compiles regardless. */
import './setup.mjs';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import bundle, { STAMP } from './bundle.mjs';
import { ROOT, runOrExit } from './tools.mjs';

const read = (/** @type {string} */ path) => readFileSync(join(ROOT, path), 'utf8');
export const BIN = join(ROOT, JSON.parse(read('package.json')).bin.sentinel);

function hashSources() {
  /** @type {string[]} */
  const folders = JSON.parse(read('tsconfig.json')).include;
  const sources = folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.(tsx?|css)$/.test(name))
      .map((name) => join(folder, name)),
  );
  const hash = createHash('sha256');
  for (const path of ['tsconfig.json', 'package-lock.json', 'scripts/bundle.mjs', ...sources.sort()])
    hash.update(`${path}\0${read(path)}\0`);
  return hash.digest('hex');
}

const sources = hashSources();
const isCurrent = existsSync(BIN) && existsSync(join(ROOT, STAMP)) && read(STAMP) === sources;
if (!isCurrent || process.argv.includes('--force')) {
  console.error('Building...');
  rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
  runOrExit(process.execPath, [
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    '-p',
    'tsconfig.json',
    '--emitDeclarationOnly',
  ]);
  await bundle();
  chmodSync(BIN, 0o755);
  writeFileSync(join(ROOT, STAMP), sources);
}
