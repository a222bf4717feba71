import { type Contract, tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';

export interface FilesOptions {
  /** Paths by table. */
  readonly files: Readonly<Record<string, string | readonly string[]>>;
}

/** The tables that have files, parents before their children. */
export function tablesWithFiles(
  contract: Contract,
  { files }: FilesOptions,
): { table: Table; paths: string[] }[] {
  const given = new Map(
    Object.entries(files).map(([name, paths]) => [tableOf(contract, name), [paths].flat()]),
  );
  if (given.size === 0) throw new SentinelError('usage', 'No files were given. Name each as TABLE=PATH.');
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
