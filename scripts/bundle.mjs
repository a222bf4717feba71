/** Writes all the JavaScript in dist. The tests run it too, and so try the command as it ships. */
import { readFileSync, rmSync } from 'node:fs';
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

/** Each keeps its path. */
const ENTRIES = [
  'src/cli/main.ts',
  'src/index.ts',
  'src/testing/index.ts',
  'src/codecs/files/scan-thread.ts',
  'src/runtime/threads/scan-thread.ts',
];
/** Names the sources of a whole build. */
export const STAMP = 'dist/.sources';

export default async function bundle() {
  const { build } = await import('esbuild');
  for (const path of [STAMP, 'dist/chunks']) rmSync(join(ROOT, path), { recursive: true, force: true });
  await Promise.all([bundleForNode(build), bundleForBrowser(build)]);
}

/**
 * Loading some 600 modules one by one would be half of start-up. Libraries stay outside.
 * @param {typeof import('esbuild').build} build
 */
function bundleForNode(build) {
  return build({
    absWorkingDir: ROOT,
    entryPoints: ENTRIES,
    outbase: '.',
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    logLevel: 'warning',
  });
}

/** @param {typeof import('esbuild').build} build */
async function bundleForBrowser(build) {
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
