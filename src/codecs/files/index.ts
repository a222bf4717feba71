import type { RowBlock, ScanPlan } from '../../core/rows.ts';
import { BlockWriter } from '../avro/block-writer.ts';
import { openRowSource } from './formats.ts';
import { scanRows } from './scan.ts';
import type { FileOptions, RowSource } from './source.ts';

export { expandPath } from './paths.ts';
export { scanFiles } from './scan-files.ts';
export type { FileOptions } from './source.ts';

export interface TableFile {
  /** As it was given. */
  readonly path: string;
  readonly options: FileOptions;
  readonly source: RowSource;
  /** Wanted columns are in the contract's spelling. For nested rows these are dotted paths. */
  readonly columns: readonly string[];
  /** The size on disk, which `onBytes` counts up to. */
  readonly bytes: number;
  /** Offsets are line or row numbers. Each call reads from the top, and no file stays open between calls. */
  scan(plan: ScanPlan, onBlock: (block: RowBlock) => void, onBytes?: (done: number) => void): Promise<void>;
}

export async function openTableFile(path: string, options: FileOptions): Promise<TableFile> {
  const source = await openRowSource(path, options);
  return {
    path,
    options,
    source,
    columns: source.columns,
    bytes: source.bytes,
    scan: (plan, onBlock, onBytes) => scanRows(source, options, new BlockWriter(plan), { onBlock, onBytes }),
  };
}
