import { closeSync, fsyncSync, openSync, readSync, unlinkSync, writeSync, writevSync } from 'node:fs';
import { SentinelError } from '../../core/errors.ts';

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'syscall' in error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** Words a failed system call for a person. Any other error passes unchanged. */
export function explain(error: unknown, folder: string): unknown {
  const code = systemCode(error);
  if (!code) return error;
  const seen = (error as Error).message;
  const message = NO_ROOM.includes(code)
    ? `There is no room to write to the log in ${folder} (${seen}). Nothing committed is lost. Free some space and run again.`
    : `Cannot use the log in ${folder} (${seen}). Check that it is a folder on a local disk that you can write to.`;
  return new SentinelError('storage', message, { cause: error });
}

export function damaged(path: string, problem: string): SentinelError {
  return new SentinelError(
    'corrupt',
    `The log file ${path} is damaged: ${problem}. Restore its folder from a copy, or delete the folder and produce the rows again.`,
  );
}

function withFile<T>(path: string, flags: string, use: (fd: number) => T): T {
  const fd = openSync(path, flags);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** A short write hides its reason, so the rest is written until the system gives one. */
export function writeAll(fd: number, buffers: readonly Buffer[], position: number): void {
  let written = writevSync(fd, buffers, position);
  let start = 0;
  for (const buffer of buffers) {
    const end = start + buffer.length;
    while (written < end)
      written += writeSync(fd, buffer, written - start, end - written, position + written);
    start = end;
  }
}

/** Fills `target` as far as the file goes, and returns how far that is. */
export function readAll(fd: number, target: Buffer, length: number, position: number): number {
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, target, filled, length - filled, position + filled);
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

export function createFile(path: string, content: Buffer, sync: boolean): void {
  withFile(path, 'w', (fd) => {
    writeAll(fd, [content], 0);
    if (sync) fsyncSync(fd);
  });
}

/** Makes new names durable. Windows has no such call. */
export function syncFolder(path: string): void {
  if (process.platform !== 'win32') withFile(path, 'r', fsyncSync);
}

export function discard(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // Another process was first, or Windows has the file in use and a later sweep will take it.
  }
}
