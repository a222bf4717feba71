/** Scans a table's files in their order. Large ones are read in a second thread while this one takes their blocks. */
import { availableParallelism } from 'node:os';
import type { RowBlock, ScanPlan } from '../../core/rows.ts';
import { BlockWriter } from '../avro/block-writer.ts';
import { openParcel, type Parcel } from '../block-parcel.ts';
import { release } from '../block-ring.ts';
import { hearThread } from '../thread.ts';
import type { TableFile } from './index.ts';
import { isPipe } from './input.ts';
import { scanRows } from './scan.ts';
import type { FileOptions } from './source.ts';

/** On less, the booking that it overlaps takes no longer than a thread does to start and warm up. */
const THREAD_BYTES = 128 * 2 ** 20;
/** The thread opens each file again, which costs more than a smaller one takes to read. */
const THREAD_FILE_BYTES = 128 * 1024;

export interface ScanOrder {
  readonly files: readonly { path: string; options: FileOptions }[];
  readonly plan: ScanPlan;
  readonly taken: Int32Array;
}

export interface ScanReport {
  readonly file: number;
  readonly done: number;
  readonly parcel?: Parcel;
}

export interface FileListeners {
  onBlock(file: number, block: RowBlock): void;
  onBytes?(file: number, done: number): void;
}

function paysForThread(files: readonly TableFile[]): boolean {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const isLarge = bytes >= Math.max(THREAD_BYTES, files.length * THREAD_FILE_BYTES);
  return isLarge && availableParallelism() > 1 && !files.some(({ path }) => isPipe(path));
}

/** The blocks are the same with a thread and without. */
export async function scanFiles(
  files: readonly TableFile[],
  plan: ScanPlan,
  { onBlock, onBytes }: FileListeners,
  inThread = paysForThread(files),
): Promise<void> {
  if (inThread) {
    const taken = new Int32Array(new SharedArrayBuffer(4));
    const order: ScanOrder = {
      files: files.map(({ path, options }) => ({ path, options })),
      plan,
      taken,
    };
    for await (const { file, done, parcel } of hearThread<ScanReport>(
      'src/codecs/files/scan-thread.ts',
      order,
    )) {
      if (parcel) {
        onBlock(file, openParcel(parcel));
        release(taken);
      }
      onBytes?.(file, done);
    }
    return;
  }
  const output = new BlockWriter(plan);
  for (const [file, { source, options }] of files.entries()) {
    await scanRows(source, options, output, {
      onBlock: (block) => onBlock(file, block),
      onBytes: (done) => onBytes?.(file, done),
    });
  }
}
