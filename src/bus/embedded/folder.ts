import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { SentinelError } from '../../core/errors.ts';
import { createFile, damaged, syncFolder } from './disk.ts';
import { encodeEntry } from './entries.ts';

const FORMAT = 1;

export interface Folder {
  readonly root: string;
  readonly journal: string;
  readonly segments: string;
  readonly members: string;
  /** Whether writes are flushed to the disk before they count. */
  readonly sync: boolean;
}

/** Creates what is missing. Any number of processes may do so at once. */
export function openFolder(path: string, sync: boolean): Folder {
  const root = resolve(path);
  const [journal, segments, members] = ['journal', 'segments', 'members'].map((name) => join(root, name));
  const folder = { root, journal, segments, members, sync };
  if (!existsSync(journal)) create(folder);
  checkFormat(join(journal, 'format'));
  // Archives and copies tend to leave out empty folders.
  for (const part of [segments, members]) mkdirSync(part, { recursive: true });
  if (sync) syncFolder(root);
  return folder;
}

function create({ root, journal, segments, sync }: Folder): void {
  // The segments folder is made after the journal. Starting afresh would sweep its files away.
  if (existsSync(segments) && !existsSync(journal)) throw damaged(journal, 'it is missing');
  const draft = `${journal}-${randomUUID()}`;
  mkdirSync(draft, { recursive: true });
  try {
    const ignore = join(root, '.gitignore');
    if (!statSync(ignore, { throwIfNoEntry: false })?.size) createFile(ignore, Buffer.from('*\n'), sync);
    createFile(join(draft, 'format'), Buffer.from(`${FORMAT}\n`), sync);
    createFile(join(draft, '0.journal'), encodeEntry({ number: 0, by: '', changes: [] }), sync);
    if (sync) for (const changed of [draft, dirname(root)]) syncFolder(changed);
    renameSync(draft, journal);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(journal)) throw error;
  }
}

function checkFormat(path: string): void {
  if (!existsSync(path)) throw damaged(path, 'it is missing');
  const format = Number(readFileSync(path, 'utf8'));
  if (format > FORMAT) {
    throw new SentinelError(
      'storage',
      `${path} says that the log has format ${format}, and this release reads format ${FORMAT}. Upgrade stream-sentinel, or use another folder.`,
    );
  }
  if (format !== FORMAT) throw damaged(path, 'it holds no format number');
}
