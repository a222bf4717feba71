import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';

export const MB = 1024 * 1024;
export const POSIX = process.platform !== 'win32';
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 5 });

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-log-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function open(folder, topics = []) {
  const log = await openEmbeddedLog(folder, { sync: false });
  onTestFinished(() => log.close());
  await log.ensureTopics(topics);
  return log;
}

export const filesIn = (folder, part) =>
  readdirSync(join(folder, part)).map((name) => join(folder, part, name));
export const bytesIn = (folder, part) =>
  filesIn(folder, part).reduce((sum, file) => sum + statSync(file).size, 0);
export const segmentOf = (folder, topic) =>
  filesIn(folder, 'segments').find((file) => file.includes(`-${topic}-0-`));
export const journalOf = (folder) => filesIn(folder, 'journal').find((file) => file.endsWith('.journal'));

/** Moves this process's wall clock. */
export function skipAhead(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

/** Makes this process give up on a lock's holder after a few milliseconds. */
export function loseAllPatience() {
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() * 500);
  onTestFinished(() => clock.mockRestore());
}

/** Starts child.ts, under a limit on file size (in blocks of 512 bytes) if one is given. */
export function startChild(args, limitBlocks?) {
  const node = [
    process.execPath,
    '--import',
    'tsx',
    fileURLToPath(new URL('child.ts', import.meta.url)),
    ...args,
  ];
  const [command, ...rest] = limitBlocks
    ? ['sh', '-c', 'ulimit -f "$0" && exec "$@"', limitBlocks, ...node]
    : node;
  const env = limitBlocks ? { ...process.env, TSX_DISABLE_CACHE: '1' } : process.env;
  const child = spawn(command, rest.map(String), { stdio: ['pipe', 'pipe', 'inherit'], env });
  const lines: string[] = [];
  const output = createInterface(child.stdout).on('line', (line) => lines.push(line));
  const ended = once(child, 'close');
  const kill = () => {
    child.kill('SIGKILL');
    return ended;
  };
  onTestFinished(async () => void (await kill()));
  return {
    lines,
    ended,
    kill,
    signal: (signal) => child.kill(signal),
    async ask(line) {
      child.stdin.write(`${line}\n`);
      return (await once(output, 'line'))[0];
    },
  };
}
