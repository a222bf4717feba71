import { type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { SentinelError } from '../../core/errors.ts';

/** Writers such as Spark keep markers, checksums and unfinished work under these names. */
const NOT_DATA = ['**/_*', '**/_*/**'];
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The files that a folder or a glob stands for, in the order of their names. Any other path is itself. */
export function expandPath(path: string): string[] {
  const info = infoOf(path);
  if (info?.isDirectory()) {
    const names = globSync('**', { cwd: path, ignore: NOT_DATA });
    if (names.length === 0)
      throw new SentinelError('file', `The folder ${path} has no files. Check the path.`);
    return names.sort(byName).map((name) => join(path, name));
  }
  if (info || !isDynamicPattern(path)) return [path];
  // Matching starts in the last folder that is named outright, so that a pattern may lead anywhere.
  const steps = path.split('/');
  const fixed = Math.max(
    steps.findIndex((step) => step !== '' && isDynamicPattern(step)),
    0,
  );
  const folder = fixed === 0 ? '.' : `${steps.slice(0, fixed).join('/')}/`;
  const pattern = steps.slice(fixed).join('/');
  const ignore = /(^|\/)_/.test(pattern) ? [] : NOT_DATA;
  const names = globSync(pattern, { cwd: folder, ignore, expandDirectories: false });
  if (names.length === 0) throw new SentinelError('file', `No file matches ${path}. Check the pattern.`);
  return names.sort(byName).map((name) => join(folder, name));
}

/** Opening the path reports whatever is wrong with it. */
function infoOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
