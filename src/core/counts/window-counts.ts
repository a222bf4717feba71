/** A table's rows, counted in the windows of another table that is compared with it. */
import { eventTimes, isUsableTime } from '../engine/neighbours.ts';
import { DECODED, NUMERIC_TEXT, PRESENT, type RowBlock } from '../rows.ts';
import type { Grid } from '../time/grid.ts';

/** One comparison, as the counted table sees it. */
export interface Counter {
  readonly id: string;
  readonly grid: Grid;
  /** The column that is added up. Without one, rows are counted. */
  readonly vector?: number;
}

/** To be added to the count so far. */
export type WindowCount = [id: string, window: number, count: number];

export function countId(child: string, timing: string, column: string | undefined): string {
  return JSON.stringify([child, timing, column]);
}

/** Counts the block's rows from `fromOffset` on. With no `timeVector` they have no time, and all go to window 0. */
export function countsOf(
  block: RowBlock,
  counters: readonly Counter[],
  timeVector: number | undefined,
  fromOffset: number,
): WindowCount[] {
  const times = timeVector === undefined ? undefined : eventTimes(block, timeVector);
  return counters.flatMap(({ id, grid, vector }) => {
    const cells = vector === undefined ? undefined : block.vectors[vector];
    const timed = grid.sizeMs < Infinity ? times : undefined;
    const byWindow = new Map<number, WindowCount>();
    let entry: WindowCount | undefined;
    let lowMs = Infinity;
    let highMs = -Infinity;
    for (let row = 0; row < block.count; row++) {
      if (block.states[row] !== DECODED || block.offsets[row] < fromOffset) continue;
      const count = cells ? cells.numbers[row] : 1;
      if (
        cells &&
        !((cells.kinds[row] === PRESENT || cells.kinds[row] === NUMERIC_TEXT) && Number.isSafeInteger(count))
      )
        continue;
      const time = timed ? timed[row] : 0;
      if (!entry || !(time >= lowMs && time < highMs)) {
        if (timed && !isUsableTime(time)) continue;
        const window = grid.indexOf(time);
        [lowMs, highMs] = [grid.startOf(window), grid.startOf(window + 1)];
        entry = byWindow.get(window) ?? [id, window, 0];
        byWindow.set(window, entry);
      }
      entry[2] += count;
    }
    return [...byWindow.values()];
  });
}

/** The counts as the comparing table has heard of them. */
export class CountIndex {
  /** Windows that start at or before this may lack rows that retention took. */
  lostThroughMs = -Infinity;
  private readonly byId = new Map<string, Map<number, { epoch: number; count: number }>>();

  /** A `timeless` table's count is the same for every window. */
  constructor(private readonly timeless: boolean) {}

  has(id: string): boolean {
    return this.byId.has(id);
  }

  /** A table that starts to count again does so in a new epoch, whose counts replace the earlier ones. */
  add(counts: readonly WindowCount[], epoch = 0): void {
    for (const [id, window, count] of counts) {
      const windows = this.byId.get(id) ?? new Map();
      const known = windows.get(window);
      this.byId.set(
        id,
        windows.set(window, { epoch, count: count + (known?.epoch === epoch ? known.count : 0) }),
      );
    }
  }

  /** Windows are asked for in order, so the one before can go. */
  take(id: string, window: number): number | undefined {
    const windows = this.byId.get(id);
    if (!this.timeless) windows?.delete(window - 1);
    return windows?.get(this.timeless ? 0 : window)?.count;
  }
}
