import {
  createBlock,
  NULL,
  type Reading,
  type RowBlock,
  type ScanPlan,
  type Vector,
} from '../../core/rows.ts';
import { Zone } from '../../core/time/zone.ts';
import { Labels } from './labels.ts';

interface ColumnBase extends Vector {
  readonly path: string;
  readonly zone: Zone;
}

export type ValueColumn = ColumnBase & { readonly as: 'value'; readonly dictionary: Labels };
export type Column = ValueColumn | (ColumnBase & { readonly as: Exclude<Reading, 'value'> });

/** The block that a plan's readers fill. Every entry starts as NULL, so readers write only what they find. */
export class BlockWriter {
  readonly block: RowBlock;
  readonly columns: readonly Column[];

  constructor(plan: ScanPlan) {
    const zone = Zone.named(plan.timezone);
    this.block = createBlock(plan);
    this.columns = plan.columns.map(({ column: path, as }, index) => {
      const vector = this.block.vectors[index];
      const base = { ...vector, path, zone };
      return as === 'value' ? { ...base, as, dictionary: new Labels(vector.labels) } : { ...base, as };
    });
    this.reset(this.block.offsets.length);
  }

  /** Starts a new block, after one that used this many rows. */
  reset(rows: number): void {
    for (const column of this.columns) {
      column.kinds.fill(NULL, 0, rows);
      if (column.as === 'time') column.numbers.fill(Number.NaN, 0, rows);
    }
    this.forgetLabels(0);
    this.block.faults.clear();
    this.block.count = 0;
  }

  /** So that a record which proves undecodable leaves no category behind. */
  forgetLabels(fromRow: number): void {
    for (const column of this.columns) if (column.as === 'value') column.dictionary.forgetFrom(fromRow);
  }
}
