import { BlockWriter } from '../../codecs/avro/block-writer.ts';
import { columnsOfType } from '../../codecs/avro/columns.ts';
import type { AvroType } from '../../codecs/avro/model.ts';
import { type RecordBatch, RecordCursor } from '../../codecs/record-batch.ts';
import {
  BLOCK_ROWS,
  DECODED,
  type RowBlock,
  type ScanPlan,
  TOMBSTONE,
  UNDECODABLE,
} from '../../core/rows.ts';
import { Misses, type WriterSources, Writers } from './writers.ts';

type Stop = 'batch-end' | 'block-full' | 'unknown-schema';

/** Turns one topic's records into blocks. Calls may overlap: the block is empty whenever one waits. */
export class RecordScanner {
  private readonly output: BlockWriter;
  private readonly writers: Writers;
  private readonly declared: AvroType | undefined;

  constructor(sources: WriterSources, plan: ScanPlan) {
    this.output = new BlockWriter(plan);
    this.writers = new Writers(sources, this.output.columns);
    this.declared = sources.declared;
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
    const misses = new Misses();
    try {
      for (const batch of batches) {
        if (batch.baseOffset >= to) break;
        if (batch.lastOffset < from) continue;
        const cursor = new RecordCursor(batch);
        if (!cursor.next()) continue;
        for (;;) {
          const stop = this.fill(cursor, from, to, misses);
          if (stop === 'batch-end') break;
          this.flush(onBlock);
          if (stop === 'block-full') continue;
          await this.writers.lookUp(cursor, misses);
        }
      }
      this.flush(onBlock);
    } catch (error) {
      this.output.reset(BLOCK_ROWS);
      throw error;
    }
  }

  /** The column paths of the declared schema, or else of the last record whose schema is found. */
  async columns(batches: readonly RecordBatch[]): Promise<string[] | undefined> {
    if (this.declared) return columnsOfType(this.declared);
    const misses = new Misses();
    for (const batch of batches.toReversed()) {
      let last: AvroType | undefined;
      for (const cursor = new RecordCursor(batch); cursor.next(); ) {
        if (cursor.valueLength < 0) continue;
        while (!this.writers.find(cursor, misses)) await this.writers.lookUp(cursor, misses);
        last = this.writers.find(cursor, misses)?.schema ?? last;
      }
      if (last) return columnsOfType(last);
    }
    return undefined;
  }

  /** Starts with the cursor's current record. When it stops early, the current record is still to be read. */
  private fill(cursor: RecordCursor, from: number, to: number, misses: Misses): Stop {
    const { writers, output } = this;
    const { block } = output;
    const { offsets, timestamps, states } = block;
    const { bytes } = cursor;
    do {
      const { offset, valueStart: start, valueLength: length } = cursor;
      if (offset >= to) break;
      if (offset < from) continue;
      const row = block.count;
      if (row === BLOCK_ROWS) return 'block-full';
      let state = TOMBSTONE;
      if (length >= 0) {
        const end = start + length;
        const writer = writers.find(cursor, misses);
        if (writer === undefined) return 'unknown-schema';
        const reason = writer.read(bytes, start + writer.prefixBytes, end, row);
        state = reason === undefined ? DECODED : UNDECODABLE;
        if (reason !== undefined) {
          block.faults.set(row, writers.explain(reason, writer, bytes, start, end));
          output.forgetLabels(row);
        }
      }
      states[row] = state;
      offsets[row] = offset;
      // Kafka writes -1 for a record without a timestamp.
      timestamps[row] = cursor.timestamp === -1 ? Number.NaN : cursor.timestamp;
      block.count = row + 1;
    } while (cursor.next());
    return 'batch-end';
  }

  private flush(onBlock: (block: RowBlock) => void): void {
    const { block } = this.output;
    const rows = block.count;
    if (rows === 0) return;
    onBlock(block);
    this.output.reset(rows);
  }
}
