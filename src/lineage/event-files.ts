/** Files of JSON events: one on each line, an array of them, or a single one. */
import { open, readFile, stat } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import { SentinelError } from '../core/errors.ts';

export interface Located {
  readonly value: unknown;
  readonly where: string;
}

export async function filesAt(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isFile()) return [path];
  const files = await (found
    ? glob('**/*.{json,jsonl,ndjson}', { cwd: path, absolute: true })
    : glob(path, { absolute: true }));
  if (files.length > 0) return files.sort();
  throw new SentinelError('file', `No file of events is at ${path}. Check lineage.openlineage.events.`);
}

export async function* valuesIn(file: string): AsyncGenerator<Located> {
  const handle = await open(file).catch((cause: NodeJS.ErrnoException) => {
    throw new SentinelError(
      'file',
      `Cannot read ${file} (${cause.code}). Check the path and its permissions.`,
      { cause },
    );
  });
  let number = 0;
  let isFirst = true;
  try {
    for await (const line of handle.readLines()) {
      const where = `${file}:${++number}`;
      if (line.trim() === '') continue;
      const value = parsed(line);
      if (value === undefined && isFirst) return yield* each(parsed(await readFile(file, 'utf8')), file);
      isFirst = false;
      yield* each(value, where);
    }
  } finally {
    await handle.close();
  }
}

function* each(value: unknown, where: string): Generator<Located> {
  if (value === undefined)
    throw new SentinelError(
      'file',
      `${where} is not JSON. Give one event on each line, or an array of them.`,
    );
  if (!Array.isArray(value)) yield { value, where };
  else for (const [at, item] of value.entries()) yield { value: item, where: `${where}, event ${at + 1}` };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}
