import type { WindowKeys } from '../summaries/keys.ts';
import type { Grid } from '../time/grid.ts';
import { KeyList } from './key-list.ts';
import { KeyTable } from './key-table.ts';

export interface Horizons {
  /** A key repeats if it is in a window that started less than this before the judged one. */
  readonly withinMs: number;
  /** How long a window's keys are kept for late rows to be compared with. */
  readonly reloadWithinMs: number;
}

export interface Repeats {
  /** Rows that have a key. */
  rows: number;
  surplus: number;
  /** Distinct keys among the surplus rows. */
  keys: number;
  /** This window's rows that have one of those keys. */
  rowsInvolved: number;
}

/**
 * A deletion is kept as a key of its own, derived from the deleted one, so it is stored and expires like
 * any other. While it is kept, that key may be created again.
 */
function deletionWord(word: number): number {
  return word ^ 0x5bd1e995;
}

/** The keys of a table's recent windows. */
export class KeyHistory {
  /** The keys of the window that was admitted last. */
  admitted: Int32Array[] = [];
  /** Keys pass through it all the time, so room to spare saves many rebuilds. */
  private readonly recent = new KeyTable(0.4);
  /** In window order. */
  private readonly byWindow = new Map<number, Int32Array[]>();

  constructor(
    private readonly grid: Grid,
    private readonly horizons: Horizons,
  ) {}

  /** Windows before this one no longer matter to `window` or any later one. */
  keptFrom(window: number): number {
    return Math.min(this.oldestWithin(window), this.oldestReloaded(window));
  }

  /** Puts back stored keys, oldest first, for judging to resume at window `next`. */
  restore(window: number, words: Int32Array, next: number): void {
    if (window < this.keptFrom(next)) return;
    this.keep(window, words);
    if (window >= this.oldestWithin(next)) this.recent.markAll(words, window);
  }

  /** Counts the window's repeats, then remembers its keys. The result does not depend on their order. */
  admit(window: number, keys: WindowKeys): Repeats {
    const oldest = this.oldestWithin(window);
    const { fresh, reloaded } = this.separateReloads(window, keys);
    const added = (fresh.reduce((sum, words) => sum + words.length, 0) + reloaded.length) / 2;
    const { recent } = this;
    const stamp = recent.stampOf(window);
    const since = recent.stampOf(oldest);
    const deletions = keys.deleted.view().map(deletionWord);
    recent.markAll(deletions, window, oldest);
    recent.reserve(added, oldest);

    const repeats: Repeats = { rows: added + keys.updates, surplus: 0, keys: 0, rowsInvolved: 0 };
    const repeated = new KeyTable();
    const count = (high: number, low: number, before: number): void => {
      if (recent.lookUp(deletionWord(high), deletionWord(low)) >= since) return;
      repeated.reserve(1);
      const first = repeated.mark(high, low, 1) === 0;
      repeats.surplus++;
      repeats.keys += +first;
      repeats.rowsInvolved += first && before === stamp ? 2 : 1;
    };
    for (const words of fresh) recent.markEach(words, stamp, since, count);
    recent.markEach(reloaded, stamp, 0, count);
    this.admitted = [...fresh, reloaded, deletions]
      .filter((words) => words.length > 0)
      .map((words) => words.slice());
    for (const words of this.admitted) this.keep(window, words);
    this.forgetBefore(this.keptFrom(window + 1));
    return repeats;
  }

  /** Picks out late rows whose own window, though past the horizon, already had their key. */
  private separateReloads(window: number, keys: WindowKeys): { fresh: Int32Array[]; reloaded: Int32Array } {
    const fresh = [keys.onTime.view()];
    const reloaded = new KeyList();
    for (const [own, list] of keys.late) {
      const words = list.view();
      if (own >= this.oldestWithin(window) || own < this.oldestReloaded(window)) {
        fresh.push(words);
        continue;
      }
      const loaded = new KeyTable();
      for (const earlier of this.byWindow.get(own) ?? []) loaded.markAll(earlier, own);
      const rest = new KeyList();
      for (let at = 0; at < words.length; at += 2) {
        (loaded.lookUp(words[at], words[at + 1]) > 0 ? reloaded : rest).push(words[at], words[at + 1]);
      }
      fresh.push(rest.view());
    }
    return { fresh, reloaded: reloaded.view() };
  }

  private keep(window: number, words: Int32Array): void {
    const kept = this.byWindow.get(window);
    if (kept) kept.push(words);
    else this.byWindow.set(window, [words]);
  }

  private forgetBefore(window: number): void {
    for (const kept of this.byWindow.keys()) {
      if (kept >= window) break;
      this.byWindow.delete(kept);
    }
  }

  private oldestWithin(window: number): number {
    return Math.min(window, this.grid.indexOf(this.grid.startOf(window) - this.horizons.withinMs) + 1);
  }

  private oldestReloaded(window: number): number {
    return this.grid.indexOf(this.grid.startOf(window) - this.horizons.reloadWithinMs);
  }
}
