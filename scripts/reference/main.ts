/** `npm run reference`: rewrites the contract's JSON Schema and the reference tables in docs. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../tools.mjs';
import { referenceFiles } from './files.ts';

for (const [path, text] of Object.entries(referenceFiles())) {
  writeFileSync(join(ROOT, path), text);
  console.log(`Wrote ${path}`);
}
