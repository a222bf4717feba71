/** What is kept on this machine: the results written onto nodes, and each catalogue's last answer. */
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Contract } from '../core/contract/contract.ts';
import { SentinelError } from '../core/errors.ts';

/** The same for the same parts, and safe in a path or a URN. */
export function stableId(...parts: readonly unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

/** One JSON file for each key, so that two commands at once lose nothing of each other's. */
export class Drawer<Value> {
  private readonly path: string;

  constructor({ name }: Contract, folder: string, kind: string) {
    this.path = join(folder, 'lineage', name, kind);
  }

  get(key: readonly unknown[]): Promise<Value | undefined> {
    return this.read(`${stableId(...key)}.json`);
  }

  async all(): Promise<Value[]> {
    const names = ((await readdir(this.path).catch(unlessMissing)) ?? []).sort();
    const values: Value[] = [];
    for (const name of names) {
      const value = name.endsWith('.json') ? await this.read(name) : undefined;
      if (value) values.push(value);
    }
    return values;
  }

  async put(key: readonly unknown[], value: Value): Promise<void> {
    await mkdir(this.path, { recursive: true });
    const draft = join(this.path, `${randomUUID()}.draft`);
    await writeFile(draft, JSON.stringify(value));
    await rename(draft, join(this.path, `${stableId(...key)}.json`));
  }

  private async read(name: string): Promise<Value | undefined> {
    const file = join(this.path, name);
    const text = await readFile(file, 'utf8').catch(unlessMissing);
    try {
      return text === undefined ? undefined : JSON.parse(text);
    } catch (cause) {
      throw new SentinelError('corrupt', `${file} is not JSON. Delete it.`, { cause });
    }
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}
