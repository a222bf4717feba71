import { hostname } from 'node:os';
import { systemCode } from './disk.ts';

/** The process behind a lock, a compaction or a group member. */
export interface Owner {
  /** Containers that share a folder do not share process ids. */
  readonly host: string;
  readonly pid: number;
}

export const THIS_PROCESS: Owner = { host: hostname(), pid: process.pid };

/** Only ever shortens a wait: a wrong answer, either way, costs time and no data. */
export function isDead(owner: Owner): boolean {
  if (owner.host !== THIS_PROCESS.host) return false;
  try {
    process.kill(owner.pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}
