import type { WindowKeys } from '../summaries/keys.ts';
import type { Grid } from '../time/grid.ts';
import { DAY_MS } from '../time/zone.ts';
import { KeyList } from './key-list.ts';
import { KeyLog } from './key-log.ts';
import { KeyTable } from './key-table.ts';
import { NO_SALT, saltedKeys } from './salt.ts';

export interface Horizons {
  /** A key repeats if it is in a window that started less than this before the judged one. */
  readonly withinMs: number;
  /** How long a window's keys are kept for late rows to be compared with. */
  readonly reloadWithinMs: number;
}

/** A daily load may well hold yesterday's keys again. */
export function defaultHorizons({ sizeMs }: Grid): Horizons {
  return { withinMs: sizeMs < DAY_MS ? DAY_MS : 0, reloadWithinMs: 2 * DAY_MS };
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
export function deletionWord(word: number): number {
  return word ^ 0x5bd1e995;
}

const HEADROOM = 1.3;

/** A repeated key's first row is in the same window, or in an earlier one. */
export const FIRST_HERE = 1;
export const SEEN_BEFORE = 2;

/** The keys of a table's recent windows. */
export class KeyHistory {
  /** The keys of the window that was admitted last. */
  private admitted: Int32Array[] = [];
  /** The repeated keys of the latest `admit`, each marked FIRST_HERE or SEEN_BEFORE. */
  repeated = new KeyTable();
  /** What was found when keys with no salt were last admitted. */
  private unsalted: { repeats: Repeats; repeated: KeyTable } | undefined;
  private admittedWindow: number | undefined;
  private readonly recent = new KeyLog();
  /** Where each window of `recent` starts in it, oldest first. */
  private readonly starts: { window: number; position: number }[] = [];
  /** In window order. */
  private readonly byWindow = new Map<number, Int32Array[]>();

  constructor(
    private readonly grid: Grid,
    private readonly horizons: Horizons,
  ) {}

  get bytes(): number {
    return [...this.byWindow.values()]
      .flat()
      .reduce((sum, words) => sum + words.byteLength, this.recent.indexBytes);
  }

  /** Windows before this one no longer matter to `window` or any later one. */
  keptFrom(window: number): number {
    return Math.min(this.oldestWithin(window), this.oldestReloaded(window));
  }

  /** Puts back stored keys, oldest first, for judging to resume at window `next`. */
  restore(window: number, words: Int32Array, next: number): void {
    if (window < this.keptFrom(next)) return;
    const within = window >= this.oldestWithin(next);
    if (within) this.begin(window);
    this.keep(window, within ? this.recent.append(words) : [words]);
  }

  /**
   * Counts the window's repeats, then remembers its keys. The result does not depend on their order. Several
   * checks may admit keys of their own to one window, each with its salt and a horizon up to the table's.
   */
  admit(window: number, own: WindowKeys, withinMs = this.horizons.withinMs, salt = NO_SALT): Repeats {
    const keys = saltedKeys(own, salt);
    const { recent } = this;
    const { fresh, reloaded } = this.separateReloads(window, keys, withinMs);
    const added = (fresh.reduce((sum, words) => sum + words.length, 0) + reloaded.length) / 2;
    const start = this.begin(window);
    const floor = this.floorOf(window, withinMs);
    const deletions = recent.append(keys.deleted.view().map(deletionWord));

    const repeats: Repeats = { rows: added + keys.updates, surplus: 0, keys: 0, rowsInvolved: 0 };
    const repeated = new KeyTable();
    const count = (high: number, low: number, earlier: number): void => {
      if (recent.find(deletionWord(high), deletionWord(low)) >= floor) return;
      repeated.reserve(1);
      const mark = earlier >= start ? FIRST_HERE : SEEN_BEFORE;
      const before = repeated.mark(high ^ salt[0], low ^ salt[1], mark);
      repeats.surplus++;
      repeats.keys += +(before === 0);
      // A key's first row is involved too, unless it is itself surplus.
      repeats.rowsInvolved += 1 + +(Math.max(before, mark) === FIRST_HERE) - +(before === FIRST_HERE);
    };
    const held = fresh.flatMap((words) =>
      recent.append(words, (high, low, earlier) => {
        if (earlier >= floor) count(high, low, earlier);
      }),
    );
    for (let at = 0; at < reloaded.length; at += 2)
      count(reloaded[at], reloaded[at + 1], recent.find(reloaded[at], reloaded[at + 1]));
    if (salt === NO_SALT) this.unsalted = { repeats, repeated };
    this.repeated = repeated;
    this.hold(window, [...held, ...recent.append(reloaded), ...deletions]);
    return repeats;
  }

  /** Nothing, if no check had keys for that window. */
  admittedTo(window: number): Int32Array[] {
    return window === this.admittedWindow ? this.admitted : [];
  }

  /** For a check with the same keys as `duplicates`, which has admitted them already. */
  admitAgain(): Repeats | undefined {
    this.repeated = this.unsalted?.repeated ?? this.repeated;
    return this.unsalted?.repeats;
  }

  /**
   * Remembers the keys, and gives a 1 for each that had been seen: earlier among them, or within the horizon.
   * It is bound, so that a segment's stand-in for the history stores them here too.
   */
  readonly recall = (window: number, words: Int32Array, withinMs: number): Uint8Array => {
    this.begin(window);
    const floor = this.floorOf(window, withinMs);
    const seen = new Uint8Array(words.length / 2);
    const start = this.recent.end;
    const held = this.recent.append(words, (_high, _low, earlier, position) => {
      seen[position - start] = +(earlier >= floor);
    });
    this.hold(window, held);
    return seen;
  };

  private hold(window: number, parts: Int32Array[]): void {
    this.admitted = window === this.admittedWindow ? [...this.admitted, ...parts] : parts;
    this.admittedWindow = window;
    this.keep(window, parts);
    this.forgetBefore(this.keptFrom(window));
  }

  /** The position from which keys lie within the horizon. */
  private floorOf(window: number, withinMs: number): number {
    const oldest = this.oldestWithin(window, withinMs);
    return (this.starts.find((start) => start.window >= oldest) ?? this.starts[0]).position;
  }

  /** Lets go of the keys that are too old for the window to repeat, and returns where its own start. */
  private begin(window: number): number {
    const { starts, recent } = this;
    if (starts.at(-1)?.window !== window) starts.push({ window, position: recent.end });
    for (const oldest = this.oldestWithin(window); starts[0].window < oldest; ) starts.shift();
    recent.forgetBefore(starts[0].position);
    const perWindow = (recent.end - starts[0].position) / Math.max(1, window - starts[0].window);
    recent.expected = HEADROOM * perWindow * (window - this.oldestWithin(window) + 1);
    return starts[starts.length - 1].position;
  }

  /** Picks out late rows whose own window, though past the horizon, already had their key. */
  private separateReloads(
    window: number,
    keys: WindowKeys,
    withinMs: number,
  ): { fresh: Int32Array[]; reloaded: Int32Array } {
    const fresh = [keys.onTime.view()];
    const reloaded = new KeyList();
    for (const [own, list] of keys.late) {
      const words = list.view();
      if (own >= this.oldestWithin(window, withinMs) || own < this.oldestReloaded(window)) {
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

  private keep(window: number, parts: readonly Int32Array[]): void {
    if (parts.length > 0) this.byWindow.set(window, [...(this.byWindow.get(window) ?? []), ...parts]);
  }

  private forgetBefore(window: number): void {
    for (const kept of this.byWindow.keys()) {
      if (kept >= window) break;
      this.byWindow.delete(kept);
    }
  }

  private oldestWithin(window: number, withinMs = this.horizons.withinMs): number {
    return Math.min(window, this.grid.indexOf(this.grid.startOf(window) - withinMs) + 1);
  }

  private oldestReloaded(window: number): number {
    return this.grid.indexOf(this.grid.startOf(window) - this.horizons.reloadWithinMs);
  }
}
