import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SentinelError } from '../../core/errors.ts';

/** So that v10 comes after v9. */
const BY_NAME = new Intl.Collator('en', { numeric: true });

/** The path itself, or a folder's .avsc files by name. */
export function schemaFilesAt(path: string): string[] {
  let names: string[];
  try {
    if (!statSync(path).isDirectory()) return [path];
    names = readdirSync(path).filter((name) => name.endsWith('.avsc'));
  } catch {
    // Loading it will say what is wrong.
    return [path];
  }
  if (names.length === 0)
    throw new SentinelError('file', `The folder ${path} has no .avsc file. Check \`schema\`.`);
  return names.sort(BY_NAME.compare).map((name) => join(path, name));
}

export function newestSchemaFile(path: string): string {
  return schemaFilesAt(path).at(-1) ?? path;
}
