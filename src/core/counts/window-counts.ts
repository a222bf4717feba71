/** A table's rows, counted in the windows of another table that is compared with it. */
import { eventTimes, isUsableTime } from '../engine/neighbours.ts';
import { DECODED, NUMERIC_TEXT, PRESENT, type RowBlock } from '../rows.ts';
import type { Splitter } from '../segments/split.ts';
import type { Grid } from '../time/grid.ts';

/** One comparison, as the counted table sees it. */
export interface Counter {
  readonly id: string;
  readonly grid: Grid;
  /** The column that is added up. Without one, rows are counted. */
  readonly vector?: number;
  /** Set when each segment is counted by itself. */
  readonly splitter?: Splitter;
}

/** To be added to the count so far. */
export type WindowCount = [id: string, window: number, count: number, segment?: string];

/** The most segments that one window is counted in. */
export const MAX_COUNTED_SEGMENTS = 1000;
/** Stands for all the segments of a window that has more. No segment has this name. */
const TOO_MANY = '';

/** The same for counts that add up to one. */
export function placeOf([id, window, , segment]: WindowCount): string {
  return JSON.stringify([id, window, segment]);
}

export function withCount([id, window, , segment]: WindowCount, count: number): WindowCount {
  return segment === undefined ? [id, window, count] : [id, window, count, segment];
}

export function countId(
  child: string,
  timing: string,
  column: string | undefined,
  by?: readonly string[] | false,
): string {
  return JSON.stringify([child, timing, column, ...(by || [])]);
}

/** Counts the block's rows from `fromOffset` on. With no `timeVector` they have no time, and all go to window 0. */
export function countsOf(
  block: RowBlock,
  counters: readonly Counter[],
  timeVector: number | undefined,
  fromOffset: number,
): WindowCount[] {
  const times = timeVector === undefined ? undefined : eventTimes(block, timeVector);
  return counters.flatMap(({ id, grid, vector, splitter }) => {
    const cells = vector === undefined ? undefined : block.vectors[vector];
    const timed = grid.sizeMs < Infinity ? times : undefined;
    const byWindow = new Map<number, WindowCount>();
    const counted: Counted[] | undefined = splitter && [];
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
      counted?.push([row, entry, count]);
    }
    return splitter && counted ? bySegment(block, splitter, counted) : [...byWindow.values()];
  });
}

type Counted = readonly [row: number, whole: WindowCount, count: number];

function bySegment(block: RowBlock, splitter: Splitter, counted: readonly Counted[]): WindowCount[] {
  const { names, indices } = splitter.nameRows(
    block,
    Int32Array.from(counted, ([row]) => row),
  );
  const byWindow = new Map<WindowCount, Map<string, number>>();
  for (const [at, [, whole, count]] of counted.entries()) {
    const sums = byWindow.get(whole) ?? new Map<string, number>();
    const name = names[indices[at]];
    byWindow.set(whole, sums.set(name, count + (sums.get(name) ?? 0)));
  }
  return [...byWindow].flatMap(([[id, window, total], sums]): WindowCount[] =>
    sums.size > MAX_COUNTED_SEGMENTS
      ? [[id, window, total, TOO_MANY]]
      : [...sums].map(([name, count]) => [id, window, count, name]),
  );
}

export interface KnownCount {
  readonly epoch: number;
  count: number;
  /** Null past the limit. To keep some of them would be to choose by the order of the rows. */
  bySegment: Map<string, number> | null;
}

/** The counts as the comparing table has heard of them. */
export class CountIndex {
  /** Windows that start at or before this may lack rows that retention took. */
  lostThroughMs = -Infinity;
  private readonly byId = new Map<string, Map<number, KnownCount>>();

  /** A `timeless` table's count is the same for every window. */
  constructor(private readonly timeless: boolean) {}

  has(id: string): boolean {
    return this.byId.has(id);
  }

  /** A table that starts to count again does so in a new epoch, whose counts replace the earlier ones. */
  add(counts: readonly WindowCount[], epoch = 0): void {
    for (const [id, window, count, segment] of counts) {
      const windows = this.byId.get(id) ?? new Map<number, KnownCount>();
      let known = windows.get(window);
      if (known?.epoch !== epoch) known = { epoch, count: 0, bySegment: new Map() };
      this.byId.set(id, windows.set(window, known));
      known.count += count;
      if (segment === undefined || !known.bySegment) continue;
      known.bySegment.set(segment, count + (known.bySegment.get(segment) ?? 0));
      if (segment === TOO_MANY || known.bySegment.size > MAX_COUNTED_SEGMENTS) known.bySegment = null;
    }
  }

  /** Windows are asked for in order, so the one before can go. */
  take(id: string, window: number): KnownCount | undefined {
    const windows = this.byId.get(id);
    if (!this.timeless) windows?.delete(window - 1);
    return windows?.get(this.timeless ? 0 : window);
  }
}
