/** The one HTML document, with its script and styles inside. The dashboard serves it, and a report adds its data. */
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { SentinelError } from '../core/errors.ts';
import { escapeMarkup } from './markup.ts';
import type { Embedded } from './model.ts';

export interface Bundle {
  readonly script: string;
  readonly styles: string;
}

export async function readBundle(): Promise<Bundle> {
  const root = dirname(createRequire(import.meta.url).resolve('stream-sentinel/package.json'));
  const read = (name: string): Promise<string> =>
    readFile(join(root, 'dist/browser', name), 'utf8').catch((cause) => {
      throw new SentinelError('file', `dist/browser/${name} is missing. Run "npm run build".`, { cause });
    });
  return { script: await read('main.js'), styles: await read('main.css') };
}

/** Its policy lets only this script and these styles run, whatever the data holds. */
export function documentOf({ script, styles }: Bundle, embedded?: Embedded): string {
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const policy = `default-src 'none'; script-src ${hash(script)}; style-src ${hash(styles)}; img-src data:; base-uri 'none'; form-action 'none'${embedded ? '' : "; connect-src 'self'"}`;
  const data = embedded && JSON.stringify(embedded).replaceAll('<', '\\u003c');
  const tables = (embedded?.overview.tables ?? []).map(
    ({ name, status }) => ` ${name}: ${status ?? 'no verdict'}.`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>Stream Sentinel</title>
<link rel="icon" href="data:,">
<style>${styles}</style>
</head>
<body>
<noscript><p>The charts need JavaScript.${escapeMarkup(tables.join(''))}</p></noscript>
<div id="app"></div>
${data ? `<script type="application/json" id="data">${data}</script>\n` : ''}<script>${script}</script>
</body>
</html>
`;
}
