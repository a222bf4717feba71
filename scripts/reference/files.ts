import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../tools.mjs';
import { assertionReference } from './assertions.ts';
import { contractJsonSchema, contractReference } from './contract.ts';
import { eventReference } from './events.ts';
import { withGenerated } from './markdown.ts';

/** What each generated file should hold, by its path in the project. */
export function referenceFiles(): Record<string, string> {
  const page = (path: string, text: string) => ({
    [path]: withGenerated(readFileSync(join(ROOT, path), 'utf8'), text),
  });
  return {
    'schemas/contract.schema.json': `${JSON.stringify(contractJsonSchema(), null, 2)}\n`,
    ...page('docs/contract.md', contractReference()),
    ...page('docs/assertions.md', assertionReference()),
    ...page('docs/events.md', eventReference(join(ROOT, 'schemas/events'))),
  };
}
