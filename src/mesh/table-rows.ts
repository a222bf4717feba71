/** Collects a table's blocks in memory, for the probe. */
import { SentinelError } from '../core/errors.ts';
import type { Cell, Rows } from '../core/mesh/holdout.ts';
import {
  type ColumnRequest,
  DECODED,
  LABEL,
  NULL,
  type RowBlock,
  TOMBSTONE,
  type Vector,
} from '../core/rows.ts';

const MOST_CELLS = 20_000_000;

export interface Wanted {
  readonly table: string;
  /** Null for the records' timestamps. */
  readonly time: string | null;
  readonly columns: readonly string[];
  /** Each list of columns that it is matched by. The first is its own key. */
  readonly keys: readonly (readonly string[])[];
  readonly fromMs: number;
  readonly toMs: number;
}

function cellAt({ kinds, numbers, labels }: Vector, row: number): Cell {
  if (kinds[row] === NULL) return null;
  return kinds[row] === LABEL ? labels[numbers[row]] : numbers[row];
}

/** By fingerprint, so that a key matches across formats as it does in the orphans check. */
function keyAt(parts: readonly Vector[], row: number): string | null {
  if (parts.some(({ kinds }) => kinds[row] === NULL)) return null;
  return parts.map(({ keys }) => `${keys[2 * row]} ${keys[2 * row + 1]}`).join();
}

export class RowCollector {
  readonly requests: ColumnRequest[];
  /** By list of key columns, and then by row. */
  readonly keys: (string | null)[][];
  /** Records that were undecodable, or had no time. */
  unreadable = 0;
  private readonly times: number[] = [];
  private readonly cells: Cell[][];
  private readonly keyColumns: string[];

  constructor(private readonly wanted: Wanted) {
    const { columns, keys, time } = wanted;
    this.keyColumns = [...new Set(keys.flat())];
    this.requests = [
      ...columns.map((column) => ({ column, as: 'value' as const })),
      ...this.keyColumns.map((column) => ({ column, as: 'key' as const })),
      ...(time === null ? [] : [{ column: time, as: 'time' as const }]),
    ];
    this.cells = columns.map(() => []);
    this.keys = keys.map(() => []);
  }

  get rows(): Rows {
    const columns = new Map(this.wanted.columns.map((column, at) => [column, this.cells[at]]));
    return { times: this.times, keys: this.keys[0], columns };
  }

  add({ count, states, vectors, timestamps }: RowBlock): void {
    const { table, time, columns, keys, fromMs, toMs } = this.wanted;
    const times = time === null ? timestamps : vectors[this.requests.length - 1].numbers;
    const parts = keys.map((key) =>
      key.map((column) => vectors[columns.length + this.keyColumns.indexOf(column)]),
    );
    for (let row = 0; row < count; row++) {
      if (states[row] === TOMBSTONE) continue;
      if (states[row] !== DECODED || Number.isNaN(times[row])) this.unreadable++;
      else if (times[row] >= fromMs && times[row] < toMs) {
        this.times.push(times[row]);
        for (let at = 0; at < columns.length; at++) this.cells[at].push(cellAt(vectors[at], row));
        for (let at = 0; at < parts.length; at++) this.keys[at].push(keyAt(parts[at], row));
      }
    }
    if (this.times.length * this.requests.length > MOST_CELLS) {
      const limit = `${MOST_CELLS / 1e6} million values`;
      throw new SentinelError(
        'limit',
        `${table} has over ${limit}, and the probe holds them in memory. Narrow it with --from and --to.`,
      );
    }
  }
}
