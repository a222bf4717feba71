import type { Table } from '../contract/table.ts';
import { SentinelError } from '../errors.ts';
import { BLOCK_ROWS } from '../rows.ts';
import type { Booked } from './booker.ts';
import type { Cursor } from './decisions.ts';
import { OpenWindow, recordsIn } from './open-window.ts';

/** Fourteen years of 15-minute windows, and about what Node's default heap holds. */
const MAX_OPEN_WINDOWS = 500_000;

/** A run is consecutive rows of one window. */
const groupOfRun = new Int32Array(BLOCK_ROWS);
const runEnds = new Int32Array(BLOCK_ROWS);
const groupedRows = new Int32Array(BLOCK_ROWS);

/** A table's open windows, and the sorting of booked records into them. */
export class WindowSet {
  /** Records placed outside the span, as those of windows that were judged before a restart are. */
  skipped = 0;
  private readonly byIndex = new Map<number, OpenWindow>();
  /** By partition: records from before its first usable time. */
  private readonly unplaced = new Map<number, OpenWindow>();
  /** By partition: the open windows in the order that it first reached them. */
  private readonly entered: Set<OpenWindow>[] = [];
  /** Descending, and sorted only when asked for. */
  private order: number[] | undefined = [];

  constructor(
    private readonly table: Table,
    private readonly span: { readonly fromMs: number; readonly toMs: number },
  ) {}

  get size(): number {
    return this.byIndex.size;
  }

  get firstIndex(): number | undefined {
    return this.sorted().at(-1);
  }

  get lastIndex(): number | undefined {
    return this.sorted()[0];
  }

  get hasUnplaced(): boolean {
    return this.unplaced.size > 0;
  }

  all(): OpenWindow[] {
    return [...this.byIndex.values(), ...this.unplaced.values()];
  }

  find(index: number): OpenWindow | undefined {
    return this.byIndex.get(index);
  }

  /** From where the partition must be read again to rebuild the open windows; undefined if it has no part in them. */
  cursorOf(partition: number): Cursor | undefined {
    return this.firstShareOf(partition)?.cursor;
  }

  /** Infinity if the partition has no part in the open windows. */
  firstOffsetOf(partition: number): number {
    return this.firstShareOf(partition)?.first ?? Infinity;
  }

  /** Removes the window, which must be the first or an empty one before it. */
  take(index: number): OpenWindow {
    if (this.firstIndex === index) this.sorted().pop();
    const window = this.byIndex.get(index) ?? this.create(index);
    this.byIndex.delete(index);
    for (const windows of this.entered) windows?.delete(window);
    return window;
  }

  add(partition: number, booked: Booked): void {
    const { places, count } = booked;
    const groups = new Map<OpenWindow | undefined, number>();
    const ends: number[] = [];
    let runs = 0;
    for (let row = 0; row < count; runs++) {
      const place = places[row];
      const window = Number.isNaN(place) ? this.unplacedOf(partition) : this.windowAt(place);
      const lowMs = window?.startMs ?? (place < this.span.fromMs ? -Infinity : this.span.toMs);
      const highMs = window?.endMs ?? (place < this.span.fromMs ? this.span.fromMs : Infinity);
      const group = groups.get(window) ?? ends.push(0) - 1;
      groups.set(window, group);
      const end = endOfRun(places, row + 1, count, lowMs, highMs);
      ends[group] += end - row;
      groupOfRun[runs] = group;
      runEnds[runs] = row = end;
    }

    // A counting sort: each entry goes from its group's size to its start, then on to its end.
    for (let at = 0, start = 0; at < ends.length; at++) [ends[at], start] = [start, start + ends[at]];
    for (let run = 0, row = 0; run < runs; run++) {
      let to = ends[groupOfRun[run]];
      for (const end = runEnds[run]; row < end; row++) groupedRows[to++] = row;
      ends[groupOfRun[run]] = to;
    }
    for (const [window, at] of groups) {
      const start = at === 0 ? 0 : ends[at - 1];
      if (!window) {
        this.skipped += ends[at] - start;
        continue;
      }
      window.add(partition, booked, groupedRows, start, ends[at]);
      this.entered[partition] ??= new Set();
      this.entered[partition].add(window);
    }
  }

  /** Books the partition's unplaced records, now that it has a place in time. */
  place(partition: number, atMs: number): void {
    const early = this.unplaced.get(partition);
    if (!early) return;
    const window = this.windowAt(Math.max(atMs, this.span.fromMs));
    if (window) window.absorb(early);
    else this.skipped += recordsIn(early.counts);
    this.unplaced.delete(partition);
    const rest = [...this.entered[partition]].filter((each) => each !== early);
    this.entered[partition] = new Set(window ? [window, ...rest] : rest);
  }

  private firstShareOf(partition: number) {
    const [first] = this.entered[partition] ?? [];
    return first?.shares.get(partition);
  }

  private unplacedOf(partition: number): OpenWindow {
    const window =
      this.unplaced.get(partition) ?? new OpenWindow(this.table, Number.NaN, Infinity, -Infinity);
    this.unplaced.set(partition, window);
    return window;
  }

  private windowAt(placeMs: number): OpenWindow | undefined {
    if (placeMs < this.span.fromMs || placeMs >= this.span.toMs) return undefined;
    const index = this.table.grid.indexOf(placeMs);
    let window = this.byIndex.get(index);
    if (!window) {
      if (this.size >= MAX_OPEN_WINDOWS) throw tooManyWindows(this.table);
      window = this.create(index);
      this.byIndex.set(index, window);
      this.order = undefined;
    }
    return window;
  }

  /** After a change of size, the first window starts where the last of the old size ended. */
  private create(index: number): OpenWindow {
    const { grid } = this.table;
    return new OpenWindow(
      this.table,
      index,
      Math.max(grid.startOf(index), this.span.fromMs),
      grid.startOf(index + 1),
    );
  }

  private sorted(): number[] {
    this.order ??= [...this.byIndex.keys()].sort((a, b) => b - a);
    return this.order;
  }
}

function endOfRun(places: Float64Array, from: number, to: number, lowMs: number, highMs: number): number {
  let row = from;
  while (row < to && places[row] >= lowMs && places[row] < highMs) row++;
  return row;
}

function tooManyWindows({ name }: Table): SentinelError {
  const problem = `${name} has rows in over ${MAX_OPEN_WINDOWS} open windows`;
  return new SentinelError(
    'limit',
    `${problem}. Set a longer "window", or check a shorter span of time at once.`,
  );
}
