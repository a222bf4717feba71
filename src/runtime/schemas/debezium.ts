/** Debezium's change events: `op` tells what happened to the row that is in `before` and `after`. */
import { BlockWriter, type Column } from '../../codecs/avro/block-writer.ts';
import { fingerprintText } from '../../core/fingerprint.ts';
import { DECODED, NULL, type RowBlock, TOMBSTONE, UNDECODABLE } from '../../core/rows.ts';

export const AFTER = 'after.';
const ENVELOPE_MARK = '$';

/** Create, snapshot read, update, delete, truncate and message. */
const OPERATIONS = [...'crudtm'].map((letter) => {
  const print = new Int32Array(2);
  fingerprintText(letter, print, 0);
  return { letter, high: print[0], low: print[1] };
});

/** Where in an event a column lies. */
export function eventPathOf(column: string): string {
  if (column === '') return AFTER.slice(0, -1);
  return column.startsWith(ENVELOPE_MARK) ? column.slice(1) : AFTER + column;
}

export function columnOfEventPath(path: string): string {
  return path.startsWith(AFTER) ? path.slice(AFTER.length) : ENVELOPE_MARK + path;
}

export class Debezium {
  /** What has to be read of each event besides the plan's columns. */
  readonly extras: BlockWriter;
  /** The plan's key readings, in the order of their twins from `before` in `extras`. */
  private readonly keys: readonly Column[];

  /** `columns` are the plan's, under their paths in an event. */
  constructor(columns: readonly Column[]) {
    this.keys = columns.filter(({ as, path }) => as === 'key' && path.startsWith(AFTER));
    const before = this.keys.map(({ path }) => ({
      column: `before.${path.slice(AFTER.length)}`,
      as: 'key' as const,
    }));
    this.extras = new BlockWriter({
      columns: [{ column: 'op', as: 'key' }, { column: 'after', as: 'presence' }, ...before],
      timezone: 'UTC',
    });
  }

  /** The state of an event that has been read. Sets `updates`, or the fault. */
  stateOf(block: RowBlock, row: number): number {
    const letter = this.operationOf(row);
    if (letter === 'd' || letter === 't' || letter === 'm') return TOMBSTONE;
    if (letter !== undefined && this.extras.columns[1].kinds[row] !== NULL) {
      block.updates[row] = +(letter !== 'c');
      return DECODED;
    }
    const advice = 'if its envelope has been taken off, set `envelope: upsert`';
    block.faults.set(
      row,
      letter ? 'the change event has no `after`' : `the record has no Debezium \`op\`; ${advice}`,
    );
    return UNDECODABLE;
  }

  isDelete(row: number): boolean {
    return this.operationOf(row) === 'd';
  }

  /** Gives the plan's key readings what the row was before. */
  storeDeletedKey(row: number): void {
    for (const [index, column] of this.keys.entries()) {
      const before = this.extras.columns[index + 2];
      column.kinds[row] = before.kinds[row];
      column.keys[row * 2] = before.keys[row * 2];
      column.keys[row * 2 + 1] = before.keys[row * 2 + 1];
    }
  }

  private operationOf(row: number): string | undefined {
    const { kinds, keys } = this.extras.columns[0];
    if (kinds[row] === NULL) return undefined;
    for (const { letter, high, low } of OPERATIONS) {
      if (keys[row * 2] === high && keys[row * 2 + 1] === low) return letter;
    }
    return undefined;
  }
}
