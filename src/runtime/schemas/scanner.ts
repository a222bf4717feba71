import { type RecordBatch, RecordCursor } from '../../codecs/record-batch.ts';
import { BLOCK_ROWS, type RowBlock, type ScanPlan } from '../../core/rows.ts';
import { listColumns } from './column-list.ts';
import type { PayloadSettings } from './payload-settings.ts';
import { LookUps, RecordReader } from './record-reader.ts';
import { UNKNOWN_SCHEMA } from './value-reader.ts';
import type { WriterSources } from './writers.ts';

type Stop = 'batch-end' | 'block-full' | 'unknown-schema';

/** Turns one topic's records into blocks. Calls may overlap: the block is empty whenever one waits. */
export class RecordScanner {
  private readonly reader: RecordReader;

  constructor(
    private readonly sources: WriterSources,
    private readonly plan: ScanPlan,
    private readonly settings: PayloadSettings = {},
  ) {
    this.reader = new RecordReader(sources, plan, settings);
  }

  /**
   * One partition's records with `from <= offset < to`, in order. If a schema look-up throws, every record
   * before the one that needed it has been delivered, and none after.
   */
  async scan(
    batches: readonly RecordBatch[],
    from: number,
    to: number,
    onBlock: (block: RowBlock) => void,
  ): Promise<void> {
    const lookUps = new LookUps();
    try {
      for (const batch of batches) {
        if (batch.baseOffset >= to) break;
        if (batch.lastOffset < from) continue;
        const cursor = new RecordCursor(batch);
        if (!cursor.next()) continue;
        for (;;) {
          const stop = this.fill(cursor, from, to, lookUps);
          if (stop === 'batch-end') break;
          this.flush(onBlock);
          if (stop === 'unknown-schema') await lookUps.settle(cursor);
        }
      }
      this.flush(onBlock);
    } catch (error) {
      this.reader.reset(BLOCK_ROWS);
      throw error;
    }
  }

  /** The column paths that a contract may name. Undefined when no record tells. */
  columns(batches: readonly RecordBatch[]): Promise<string[] | undefined> {
    return listColumns(batches, this.sources, this.plan, this.settings);
  }

  /** Starts with the cursor's current record. When it stops early, the current record is still to be read. */
  private fill(cursor: RecordCursor, from: number, to: number, lookUps: LookUps): Stop {
    const { reader } = this;
    const { block } = reader;
    const { offsets, timestamps, states } = block;
    do {
      const { offset } = cursor;
      if (offset >= to) break;
      if (offset < from) continue;
      const row = block.count;
      if (row === BLOCK_ROWS) return 'block-full';
      const state = reader.read(cursor, lookUps, row);
      if (state === UNKNOWN_SCHEMA) return 'unknown-schema';
      states[row] = state;
      offsets[row] = offset;
      // Kafka writes -1 for a record without a timestamp.
      timestamps[row] = cursor.timestamp === -1 ? Number.NaN : cursor.timestamp;
      block.count = row + 1;
    } while (cursor.next());
    return 'batch-end';
  }

  private flush(onBlock: (block: RowBlock) => void): void {
    const { block } = this.reader;
    const rows = block.count;
    if (rows > 0) onBlock(block);
    this.reader.reset(rows);
  }
}
