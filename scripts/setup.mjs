/** Installs the dependencies unless they match the lock file. Plain JavaScript, since it runs before them. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runOrExit } from './tools.mjs';

/** @returns {Record<string, { version?: string, optional?: boolean }>} */
function packagesIn(/** @type {string} */ lockFile) {
  const path = join(ROOT, lockFile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

function isInstalled() {
  // npm writes this record last, so an install that was cut short has none.
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(([path, { version, optional }]) =>
    installed[path] ? installed[path].version === version : optional || path === '',
  );
}

if (!isInstalled()) {
  console.error('Installing dependencies...');
  // No dependency needs its install script. The other flags undo what a calling npm may have been told.
  const args = ['ci', '--ignore-scripts', '--include=dev', '--no-global', '--no-dry-run', '--no-audit'];
  const npm = process.env.npm_execpath;
  if (npm?.endsWith('npm-cli.js')) runOrExit(process.execPath, [npm, ...args, '--prefix', ROOT]);
  else runOrExit('npm', [...args, '--prefix', ROOT]);
}
