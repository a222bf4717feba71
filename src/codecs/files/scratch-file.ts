import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SentinelError } from '../../core/errors.ts';

/** Scratch space on disk. Its name is removed at once, so not even a killed process leaves it behind. */
export class ScratchFile {
  length = 0;
  readonly descriptor = guarded(() => {
    const folder = mkdtempSync(join(tmpdir(), 'sentinel-'));
    try {
      return openSync(join(folder, 'scratch'), 'wx+');
    } finally {
      rmSync(folder, { recursive: true });
    }
  });

  append(bytes: Buffer): void {
    guarded(() => writeFileSync(this.descriptor, bytes));
    this.length += bytes.length;
  }

  read(into: Buffer, length: number, position: number): void {
    guarded(() => {
      if (readSync(this.descriptor, into, 0, length, position) < length) throw new Error('a read fell short');
    });
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

function guarded<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    const problem = `Cannot keep a temporary file in ${tmpdir()} (${(cause as Error).message}).`;
    throw new SentinelError('storage', `${problem} Free some space there, or set TMPDIR.`, { cause });
  }
}
