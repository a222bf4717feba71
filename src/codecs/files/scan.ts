/** Turns a file's rows into blocks. */
import { BLOCK_ROWS, DECODED, type RowBlock, UNDECODABLE } from '../../core/rows.ts';
import type { BlockWriter } from '../avro/block-writer.ts';
import { columnWriter } from './column-writer.ts';
import type { OnBytes } from './input.ts';
import type { FileOptions, RowCursor, RowSource } from './source.ts';
import { forEachRow } from './spelling.ts';

export interface ScanHooks {
  onBlock(block: RowBlock): void;
  readonly onBytes?: OnBytes;
  /** Sees each row of a file without a schema, as the `visit` of `forEachRow` does. */
  readonly onRow?: (row: RowCursor) => void;
}

/** `output` must be empty, and is left so. It is costly to make, so one serves all of a table's files. */
export async function scanRows(
  source: RowSource,
  options: FileOptions,
  output: BlockWriter,
  { onBlock, onBytes, onRow }: ScanHooks,
): Promise<void> {
  if (source.typed) return source.typed.scan(output, onBlock, onBytes);
  const { block } = output;
  const writers = output.columns.map((column) => columnWriter(column, source, options));

  function flush(): void {
    const { count } = block;
    block.timestamps.fill(Number.NaN, 0, count);
    onBlock(block);
    output.reset(count);
  }

  function add(row: RowCursor): void {
    const at = block.count;
    const { fault } = row;
    block.offsets[at] = row.line;
    block.states[at] = fault ? UNDECODABLE : DECODED;
    block.shapes[at] = fault ? undefined : row.shape?.();
    if (fault) block.faults.set(at, fault);
    else {
      for (let index = 0; index < writers.length; index++) writers[index].write(row, at);
    }
    onRow?.(row);
    if (++block.count === BLOCK_ROWS) flush();
  }

  await forEachRow(source, add, { onBytes });
  if (block.count > 0) flush();
}
