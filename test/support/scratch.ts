import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** One temporary folder for the whole run, so that no test has to clean up its own. */
export default function setup() {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-'));
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
