/** The Chromium on PATH, or the one that CHROMIUM names. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

export const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

export function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('There is no chromium on PATH. Install it, or name it in CHROMIUM.');
  const off = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'];
  return chromium.launch({
    executablePath: CHROMIUM,
    args: ['--no-first-run', ...off.map((feature) => `--disable-${feature}`)],
  });
}
