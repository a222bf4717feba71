import type { Grid } from '../time/grid.ts';
import { KeyList } from './key-list.ts';
import { KeyTable } from './key-table.ts';

/** A parent's keys with their event times. A static or seeded key, or one with a bad time, has -Infinity. */
export interface ParentKeys {
  readonly words: Int32Array;
  readonly times: Float64Array;
  /** 1 where the key was deleted at that time. In log order, like the rest. */
  readonly deleted?: Uint8Array;
}

/** Stands in for the window of a key that has no time: it counts at once and never expires. */
const ALWAYS = Infinity;

/** One parent's keys as one child sees them: each counts from the child window whose end plus grace passes it. */
export class ParentIndex {
  /** Why parents may exist that are not in here. */
  lacks: string | undefined;
  private readonly visible = new KeyTable();
  /** The last window in which a deleted key still counts. */
  private deletions: KeyTable | undefined;
  private readonly upcoming = new Map<number, KeyList>();
  private through = -Infinity;
  private added = 0;

  constructor(
    private readonly grid: Grid,
    private readonly graceMs: number,
    private readonly keepMs = Infinity,
  ) {}

  get empty(): boolean {
    return this.added === 0;
  }

  get bytes(): number {
    const counting = this.visible.bytes + (this.deletions?.bytes ?? 0);
    return [...this.upcoming.values()].reduce((sum, keys) => sum + keys.view().byteLength, counting);
  }

  add(keys: ParentKeys): void {
    const { words, times } = keys;
    if (keys.deleted || this.deletions) this.followDeletions(keys);
    this.added += times.length;
    for (let from = 0, to = 0; from < times.length; from = to) {
      const window = times[from] === -Infinity ? ALWAYS : this.grid.indexOf(times[from] - this.graceMs);
      const start = window === ALWAYS ? -Infinity : this.grid.startOf(window) + this.graceMs;
      const end = window === ALWAYS ? -Number.MAX_VALUE : this.grid.startOf(window + 1) + this.graceMs;
      do to++;
      while (to < times.length && times[to] >= start && times[to] < end);
      this.place(words.subarray(from * 2, to * 2), window);
    }
  }

  /** Windows are asked for in order. */
  advanceTo(window: number): void {
    const due =
      window === this.through + 1 ? [window] : [...this.upcoming.keys()].filter((at) => at <= window);
    this.through = Math.max(this.through, window);
    for (const at of due) {
      const list = this.upcoming.get(at);
      if (list) this.place(list.view(), at);
      this.upcoming.delete(at);
    }
  }

  countMissing(window: number, words: Int32Array): number {
    this.advanceTo(window);
    const since = this.visible.stampOf(this.oldest());
    const { visible, deletions } = this;
    let missing = visible.countOlder(words, since);
    if (!deletions) return missing;
    const now = deletions.stampOf(window);
    for (let at = 0; at < words.length; at += 2) {
      const last = deletions.lookUp(words[at], words[at + 1]);
      missing += +(last > 0 && last < now && visible.lookUp(words[at], words[at + 1]) >= since);
    }
    return missing;
  }

  /** A parent counts through the window of its deletion, since children may have come just before it. */
  private followDeletions({ words, times, deleted }: ParentKeys): void {
    this.deletions ??= new KeyTable();
    const { deletions, grid } = this;
    for (let key = 0; key < times.length; key++) {
      const [high, low] = [words[key * 2], words[key * 2 + 1]];
      if (deleted?.[key]) {
        deletions.reserve(1);
        deletions.set(
          high,
          low,
          deletions.stampOf(times[key] === -Infinity ? -Infinity : grid.indexOf(times[key])),
        );
      } else if (deletions.lookUp(high, low) > 0) {
        deletions.set(high, low, deletions.stampOf(ALWAYS));
      }
    }
  }

  private place(words: Int32Array, window: number): void {
    if (window === ALWAYS || window <= this.through) {
      this.visible.markAll(words, window, this.oldest());
    } else {
      const list = this.upcoming.get(window) ?? new KeyList();
      this.upcoming.set(window, list);
      list.append(words);
    }
  }

  private oldest(): number {
    if (this.keepMs === Infinity || this.through === -Infinity) return -Infinity;
    return this.grid.indexOf(this.grid.startOf(this.through) - this.keepMs);
  }
}
