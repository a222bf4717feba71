/** pyarrow and DuckDB, in a virtual environment that is kept between runs. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGES = ['pyarrow==27.0.0', 'duckdb==2.0.1'];
const HOME = fileURLToPath(new URL(`../../../node_modules/.cache/${PACKAGES.join('-')}`, import.meta.url));

/** The path of its Python, or undefined where it cannot be installed. */
export function parquetPython(): string | undefined {
  if (existsSync(HOME)) return join(HOME, 'bin/python');
  mkdirSync(dirname(HOME), { recursive: true });
  const draft = mkdtempSync(`${HOME}-`);
  try {
    execFileSync('python3', ['-m', 'venv', draft], { stdio: 'pipe' });
    execFileSync(join(draft, 'bin/python'), ['-m', 'pip', 'install', '-q', ...PACKAGES], { stdio: 'pipe' });
    try {
      renameSync(draft, HOME);
    } catch (error) {
      // Another test file may have installed it meanwhile.
      if (!existsSync(HOME)) throw error;
      rmSync(draft, { recursive: true });
    }
    return join(HOME, 'bin/python');
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (process.env.CI === 'true') throw error;
    console.warn(`SKIPPED: Parquet, which needs python3 with venv, and ${PACKAGES.join(' and ')} from PyPI.`);
    return undefined;
  }
}
