/** Records that have been booked, in the form in which a history keeps them. */
import type { RowBlock } from '../rows.ts';

/** At most a block of one partition's records. `times` and `places` are as the Booker gave them. */
export interface Take {
  readonly partition: number;
  readonly block: RowBlock;
  readonly times: Float64Array;
  readonly places: Float64Array;
}

/** A stored take. Each `load` gives a copy that the caller may change. */
export interface Stored {
  readonly partition: number;
  /** Its earliest and latest place. */
  readonly firstMs: number;
  readonly lastMs: number;
  load(): Take;
}

export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

export function rowsWhere({ block }: Take, keeps: (row: number) => boolean): number[] {
  const rows: number[] = [];
  for (let row = 0; row < block.count; row++) if (keeps(row)) rows.push(row);
  return rows;
}

/** A new take of these rows, which may repeat. */
export function pickRows({ partition, block, times, places }: Take, rows: readonly number[]): Take {
  const count = rows.length;
  const bytes = (from: Uint8Array): Uint8Array => {
    const into = new Uint8Array(count);
    for (let at = 0; at < count; at++) into[at] = from[rows[at]];
    return into;
  };
  const floats = (from: Float64Array): Float64Array => {
    const into = new Float64Array(from.length > 0 ? count : 0);
    for (let at = 0; at < into.length; at++) into[at] = from[rows[at]];
    return into;
  };
  const pairs = (from: Int32Array): Int32Array => {
    const into = new Int32Array(from.length > 0 ? count * 2 : 0);
    for (let at = 0; at < into.length; at++) into[at] = from[rows[at >> 1] * 2 + (at & 1)];
    return into;
  };
  const faults = new Map<number, string>();
  for (let at = 0; block.faults.size > 0 && at < count; at++) {
    const fault = block.faults.get(rows[at]);
    if (fault !== undefined) faults.set(at, fault);
  }
  return {
    partition,
    times: floats(times),
    places: floats(places),
    block: {
      count,
      offsets: floats(block.offsets),
      timestamps: floats(block.timestamps),
      states: bytes(block.states),
      updates: bytes(block.updates),
      shapes: rows.map((row) => block.shapes[row]),
      faults,
      vectors: block.vectors.map(({ kinds, numbers, keys, labels }) => ({
        kinds: bytes(kinds),
        numbers: floats(numbers),
        keys: pairs(keys),
        labels,
      })),
    },
  };
}

/** The records that are placed in the span. */
export function* takesWithin(stored: readonly Stored[], { fromMs, toMs }: Span): Generator<Take> {
  for (const each of stored) {
    if (each.lastMs < fromMs || each.firstMs >= toMs) continue;
    const take = each.load();
    const rows = rowsWhere(take, (row) => take.places[row] >= fromMs && take.places[row] < toMs);
    if (rows.length > 0) yield rows.length === take.block.count ? take : pickRows(take, rows);
  }
}
