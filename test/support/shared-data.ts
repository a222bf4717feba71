import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const folder = new URL('../../../shared/data/', import.meta.url);

/** For `describe.skipIf(!hasSharedData)`. The data is public but not ours to ship. */
export const hasSharedData = existsSync(folder);

if (!hasSharedData) {
  const message = `No test data at ${fileURLToPath(folder)}`;
  if (process.env.CI === 'true') throw new Error(message);
  console.warn(`SKIPPED: the tests on real data. ${message}`);
}

export function sharedData(path: string): string {
  return fileURLToPath(new URL(path, folder));
}
