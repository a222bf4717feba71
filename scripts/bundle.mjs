/** Bundles the dashboard's browser code and libraries into dist/browser. The tests run it too. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './tools.mjs';

/** Their licences ask that every copy carry the notice, and each report is a copy. */
const LIBRARIES = {
  preact: 'LICENSE',
  uplot: 'LICENSE',
  '@dagrejs/dagre': 'LICENSE',
  '@dagrejs/graphlib': 'LICENSE',
  luxon: 'LICENSE.md',
};

export default async function bundle() {
  const { build } = await import('esbuild');
  const notices = Object.entries(LIBRARIES).map(
    ([name, file]) => `/*! ${name}\n${readFileSync(join(ROOT, 'node_modules', name, file), 'utf8')}*/`,
  );
  await build({
    absWorkingDir: ROOT,
    entryPoints: ['src/web/browser/main.tsx'],
    outdir: 'dist/browser',
    bundle: true,
    minify: true,
    target: 'es2022',
    legalComments: 'none',
    // A browser would turn a carriage return into a line feed, and the script would no longer match its hash.
    footer: { js: notices.join('\n').replaceAll('\r', '') },
    logLevel: 'warning',
  });
}
