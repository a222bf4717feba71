/**
 * The one order that all processes agree on. The system appends each write whole to the end of the
 * file, so "append entry n + 1, then read back who was first" is a compare-and-swap.
 */
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { createFile, damaged, discard, readAll, syncFolder, systemCode } from './disk.ts';
import { type Entry, encodeEntry, nextEntry } from './entries.ts';
import type { Folder } from './folder.ts';
import { type Change, LogState } from './state.ts';

const ROTATE_BYTES = 512 * 1024;
const OPEN_ATTEMPTS = 20;
const scratch = Buffer.allocUnsafeSlow(64 * 1024);

export class Journal {
  state = new LogState();
  /** Of the last entry that counted. */
  number = -1;
  private readonly id = randomBytes(8).toString('base64url');
  private fd = -1;
  private path = '';
  private position = 0;
  private snapshotBytes = 0;
  private ended = false;

  constructor(private readonly folder: Folder) {}

  /** Whether starting a new file from a snapshot is worth its cost. */
  get overgrown(): boolean {
    return this.position > ROTATE_BYTES + 2 * this.snapshotBytes;
  }

  /** Catches up with what any process has written. */
  refresh(): void {
    do {
      if (this.fd < 0 || this.ended) this.openNewest();
      this.readOn();
    } while (this.ended);
  }

  /** Tries to make `changes` the entry that follows `after`. False when another came first. */
  propose(after: number, changes: readonly Change[], last?: true): boolean {
    if (this.number !== after) return false;
    const bytes = encodeEntry({ number: after + 1, by: this.id, changes, last });
    // The rest of a short write could land after another's entry. A second try gets the system's reason.
    while (writeSync(this.fd, bytes) < bytes.length);
    const first = this.readOn();
    if (!first) throw damaged(this.path, 'it was cut short while in use');
    return first.by === this.id;
  }

  flush(): void {
    if (this.folder.sync) fdatasyncSync(this.fd);
  }

  /** For the lock's holder. The draft gets a journal's name only after the old file has pointed to it. */
  rotate(ticket: number): boolean {
    const { journal, sync } = this.folder;
    const number = ticket + 1;
    const draft = join(journal, `${number}.draft`);
    try {
      createFile(draft, encodeEntry({ number, by: this.id, changes: this.state.snapshot() }), sync);
      if (sync) syncFolder(journal);
    } catch (error) {
      discard(draft);
      throw error;
    }
    if (!this.propose(ticket, [], true)) return false;
    this.refresh();
    const current = Number.parseInt(this.path.slice(journal.length + 1), 10);
    for (const name of readdirSync(journal)) {
      if (Number.parseInt(name, 10) < current) discard(join(journal, name));
    }
    return true;
  }

  close(): void {
    if (this.fd >= 0) closeSync(this.fd);
    this.fd = -1;
  }

  /** Applies the new entries of this file, and returns the first that counted. */
  private readOn(): Entry | undefined {
    const bytes = this.unread();
    if (!bytes) return undefined;
    let first: Entry | undefined;
    for (let at = 0; !this.ended; ) {
      const found = nextEntry(bytes, at, this.path);
      if (!found) break;
      const [entry, end] = found;
      if (entry.number > this.number + 1) throw damaged(this.path, `entry ${this.number + 1} is unreadable`);
      if (entry.number > this.number) {
        if (this.position === 0) this.snapshotBytes = end;
        this.state.apply(entry.changes);
        this.number = entry.number;
        this.ended = entry.last === true;
        first ??= entry;
      }
      this.position += end - at;
      at = end;
    }
    return first;
  }

  private unread(): Buffer | undefined {
    const count = readSync(this.fd, scratch, 0, scratch.length, this.position);
    if (count === 0) return undefined;
    if (count < scratch.length) return scratch.subarray(0, count);
    const bytes = Buffer.allocUnsafe(fstatSync(this.fd).size - this.position);
    return bytes.subarray(0, readAll(this.fd, bytes, bytes.length, this.position));
  }

  private openNewest(): void {
    const { journal, sync } = this.folder;
    for (let attempt = 1; ; attempt++) {
      const numbers = readdirSync(journal).flatMap((name) => /^\d+(?=\.journal$)/.exec(name) ?? []);
      const newest = Math.max(0, ...numbers.map(Number));
      const unnamed = this.ended && newest < this.number;
      const number = unnamed ? this.number : newest;
      const path = join(journal, `${number}.journal`);
      try {
        if (unnamed) renameSync(join(journal, `${number}.draft`), path);
        if (sync) syncFolder(journal);
        this.startFrom(openSync(path, constants.O_RDWR | constants.O_APPEND), path, number);
        return;
      } catch (error) {
        // Another process renamed or removed the file since the listing. Windows may call that EPERM.
        const missing = systemCode(error) === 'ENOENT';
        if (attempt < OPEN_ATTEMPTS && (missing || systemCode(error) === 'EPERM')) continue;
        throw missing ? damaged(path, 'it is missing') : error;
      }
    }
  }

  private startFrom(fd: number, path: string, number: number): void {
    this.close();
    this.fd = fd;
    this.path = path;
    this.state = new LogState();
    this.number = number - 1;
    this.position = 0;
    this.ended = false;
    if (this.readOn()) return;
    this.close();
    throw damaged(path, 'its first entry is unreadable');
  }
}
