import {
  createBlock,
  NULL,
  type Reading,
  type RowBlock,
  type ScanPlan,
  type Vector,
} from '../../core/rows.ts';
import { Zone } from '../../core/time/zone.ts';
import { FlagLabels, Labels } from './labels.ts';

interface ColumnBase extends Vector {
  /** Dotted; '' for the whole value. */
  readonly path: string;
  readonly zone: Zone;
  /** Whether a change feed's stand-in for an unchanged value may turn up. */
  readonly hasPlaceholders?: boolean;
  /** Whether a record, array or map leaves the entry as it is. */
  readonly skipsContainers?: boolean;
}

export type ValueColumn = ColumnBase & {
  readonly as: 'value';
  readonly dictionary: Labels;
  /** Set for the `text` reading. */
  readonly keepsText?: boolean;
  /** Set for the `instant` reading. */
  readonly readsTimes?: boolean;
};
export type Column =
  ValueColumn | (ColumnBase & { readonly as: Extract<Reading, 'presence' | 'key' | 'time'> });

/** Undoes what a row has stored. */
export function clearEntry(column: Column, row: number): void {
  column.kinds[row] = NULL;
  if (column.as === 'time') column.numbers[row] = Number.NaN;
}

/** Also drops any category that only this row had. It must be the block's last. */
export function clearRow(columns: readonly Column[], row: number): void {
  for (const column of columns) {
    clearEntry(column, row);
    if (column.as === 'value') column.dictionary.forgetFrom(row);
  }
}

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
      if (as === 'presence' || as === 'key' || as === 'time') return { ...base, as };
      const dictionary = as === 'flag' ? new FlagLabels(vector.labels) : new Labels(vector.labels);
      return { ...base, as: 'value', dictionary, keepsText: as === 'text', readsTimes: as === 'instant' };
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
    this.block.updates.fill(0, 0, rows);
    this.block.faults.clear();
    this.block.count = 0;
  }

  /** So that a record which proves undecodable leaves no category behind. */
  forgetLabels(fromRow: number): void {
    for (const column of this.columns) if (column.as === 'value') column.dictionary.forgetFrom(fromRow);
  }
}
