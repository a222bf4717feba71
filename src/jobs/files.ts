import { openTableFile, type TableFile } from '../codecs/files/index.ts';
import { closeInputs, isStandardInput } from '../codecs/files/input.ts';
import { expandPath } from '../codecs/files/paths.ts';
import { type Contract, requireColumns, tableOf } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';

export interface FilesOptions {
  /** By table: files, folders, globs, pipes, or `-` for standard input. */
  readonly files: Readonly<Record<string, string | readonly string[]>>;
}

/** Runs a job, and then frees the copies that it made of pipes. */
export function withFiles<Result>({ files }: FilesOptions, job: () => Promise<Result>): Promise<Result> {
  return job().finally(() => closeInputs(Object.values(files).flat()));
}

/** The tables that have files, parents before their children. */
export function tablesWithFiles(
  contract: Contract,
  { files }: FilesOptions,
): { table: Table; paths: string[] }[] {
  const given = new Map(
    Object.entries(files).map(([name, paths]) => [
      tableOf(contract, name),
      [paths].flat().flatMap(expandPath),
    ]),
  );
  if (given.size === 0) throw new SentinelError('usage', 'No files were given. Name each as TABLE=PATH.');
  if ([...given.values()].flat().filter(isStandardInput).length > 1) {
    throw new SentinelError('usage', 'Standard input can be given only once. Save the other data to a file.');
  }
  const visited = new Set<Table>();
  const visit = (table: Table): Table[] => {
    if (visited.has(table)) return [];
    visited.add(table);
    return [...table.parents.flatMap((parent) => visit(tableOf(contract, parent))), table];
  };
  return [...contract.tables.values()].flatMap(visit).flatMap((table) => {
    const paths = given.get(table);
    return paths ? [{ table, paths }] : [];
  });
}

export async function openFiles(
  contract: Contract,
  table: Table,
  paths: readonly string[],
): Promise<TableFile[]> {
  if (table.rules.time === null && !table.static) {
    const message = 'a file has no record timestamps. Name a "time" column, or set "static: true".';
    throw contractError([{ at: ['tables', table.name], message }], contract.locate);
  }
  const files: TableFile[] = [];
  for (const path of paths) {
    const file = await openTableFile(path, {
      ...table.file,
      wanted: table.mentions.map(({ column }) => column),
    });
    requireColumns(contract, table.mentions, file.columns, path);
    files.push(file);
  }
  return files;
}
