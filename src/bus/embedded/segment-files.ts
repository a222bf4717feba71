import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { damaged, systemCode } from './disk.ts';

/** Well under the usual limit on open files. */
const MAX_OPEN_FILES = 128;

/** A place in a segment where a batch starts. Every record before it has an offset below `end`. */
export interface Mark {
  readonly end: number;
  readonly position: number;
}

export interface SeekIndex {
  /** Sparse and ascending. */
  readonly marks: Mark[];
  /** Where the last read stopped, which is where the next one usually starts. */
  resume: Mark;
}

/** What one connection keeps at hand about segment files. */
export class SegmentFiles {
  private readonly descriptors = new Map<string, number>();
  private readonly indexes = new Map<string, SeekIndex>();

  constructor(private readonly folder: string) {}

  path(file: string): string {
    return join(this.folder, file);
  }

  /** Valid until the next call. */
  descriptor(file: string, create = false): number {
    let fd = this.descriptors.get(file);
    if (fd !== undefined) return fd;
    if (this.descriptors.size >= MAX_OPEN_FILES)
      this.closeFile(this.descriptors.keys().next().value as string);
    try {
      fd = openSync(this.path(file), create ? 'w+' : 'r+');
    } catch (error) {
      throw systemCode(error) === 'ENOENT' ? damaged(this.path(file), 'it is missing') : error;
    }
    this.descriptors.set(file, fd);
    return fd;
  }

  index(file: string): SeekIndex {
    let index = this.indexes.get(file);
    if (!index) {
      const start = { end: 0, position: 0 };
      index = { marks: [start], resume: start };
      this.indexes.set(file, index);
    }
    return index;
  }

  /** A deleted file keeps its disk space while anyone has it open. */
  forget(file: string): void {
    this.closeFile(file);
    this.indexes.delete(file);
  }

  forgetAll(): void {
    for (const file of this.descriptors.keys()) this.closeFile(file);
    this.indexes.clear();
  }

  private closeFile(file: string): void {
    const fd = this.descriptors.get(file);
    this.descriptors.delete(file);
    if (fd !== undefined) closeSync(fd);
  }
}
