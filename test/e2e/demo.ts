import { readdirSync } from 'node:fs';
import { startSentinel } from '../support/cli.ts';
import { expectStatus, newFolder } from './support.ts';

/** A small demo, with a folder of its own for temporary files. */
export function startDemo(...args: string[]) {
  const folder = newFolder();
  const flags = ['--days', '1', '--arrears-scale', '0.01', '--p-schema', '1', '--json'];
  const command = startSentinel(['demo', ...flags, ...args], { cwd: folder, env: { TMPDIR: folder } });
  // The TypeScript loader keeps its cache there too.
  return { command, files: () => readdirSync(folder).filter((name) => !name.startsWith('tsx-')) };
}

export async function runDemo(...args: string[]) {
  const { command, files } = startDemo(...args);
  const lines = expectStatus(await command.ended, 0, 1).lines();
  return { scorecard: lines.at(-1), status: command.status, files: files() };
}
