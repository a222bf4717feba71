import { SentinelError } from '../errors.ts';

const SLOT_WORDS = 3;
const MAX_LOAD = 0.75;
/** How full it is after growing. With 12-byte slots, a half means at most 24 bytes a key. */
const FRESH_LOAD = 0.5;
/** What a typed array can index with 32-bit arithmetic. */
const MAX_SLOTS = 700_000_000;
const MAX_KEYS = MAX_SLOTS / 2;
const MIDDLE = 2 ** 30;
const LAST_STAMP = 2 * MIDDLE - 1;
/** A smaller table stays in the processor's cache by itself. */
const CACHED_KEYS = 50_000;
const WARM_WORDS = 512;
const LINE_WORDS = 16;
/** Keeps the compiler from dropping reads whose values nobody wants. */
const sink = new Int32Array(1);
const moving = new Int32Array(1024 * SLOT_WORDS);
const seekers = new Int32Array(WARM_WORDS / 2);
const probes = new Int32Array(WARM_WORDS / 2);

export function tooManyKeys(limit: number): SentinelError {
  const advice = 'Shorten duplicates.within, or set keepKeys on the parent table.';
  return new SentinelError('limit', `A table tracks over ${limit} keys. ${advice}`);
}

/** For each fingerprint, the latest window in which it was seen. Open addressing in one typed array. */
export class KeyTable {
  private slots = new Int32Array(0);
  private capacity = 0;
  private used = 0;
  /** Windows are stored relative to the first one, so that they fit a word; 0 marks a free slot. */
  private origin: number | undefined;

  get bytes(): number {
    return this.slots.byteLength;
  }

  /** Makes room for `extra` keys. It may forget those last seen before window `oldest`. */
  reserve(extra: number, oldest = -Infinity): void {
    if (this.used + extra <= this.capacity * MAX_LOAD) return;
    const old = this.slots;
    const keepFrom = this.stampOf(oldest);
    let live = 0;
    for (let at = 2; at < old.length; at += SLOT_WORDS) live += +(old[at] >= keepFrom);
    if (live + extra > MAX_KEYS) throw tooManyKeys(MAX_KEYS);
    this.capacity = Math.max(16, Math.min(MAX_SLOTS, Math.ceil((live + extra) / FRESH_LOAD)));
    // A fresh page that is read before it is written faults twice.
    this.slots = new Int32Array(this.capacity * SLOT_WORDS).fill(0);
    this.used = live;
    for (let from = 0; from < old.length; from += moving.length) this.moveIn(old, from, keepFrom);
  }

  /** Gathers a stretch's live entries first: a branch on each slot would be mispredicted half the time. */
  private moveIn(old: Int32Array, from: number, keepFrom: number): void {
    const { slots } = this;
    const to = Math.min(old.length, from + moving.length);
    let gathered = 0;
    for (let at = from; at < to; at += SLOT_WORDS) {
      moving[gathered] = at;
      gathered += +(old[at + 2] >= keepFrom);
    }
    for (let entry = 0; entry < gathered; entry++) {
      const source = moving[entry];
      const at = this.slotOf(old[source], old[source + 1]);
      slots[at] = old[source];
      slots[at + 1] = old[source + 1];
      slots[at + 2] = old[source + 2];
    }
  }

  /** A window in the form that `mark` and `lookUp` use. Stamps are positive and keep the windows' order. */
  stampOf(window: number): number {
    if (Number.isFinite(window)) this.origin ??= window;
    return Math.min(Math.max(window - (this.origin ?? 0) + MIDDLE, 1), LAST_STAMP) | 0;
  }

  /** Records a sighting, and returns the latest stamp before it or 0. Call `reserve` first. */
  mark(high: number, low: number, stamp: number): number {
    const slots = this.slots;
    const at = this.slotOf(high, low);
    const before = slots[at + 2];
    if (before === 0) {
      slots[at] = high;
      slots[at + 1] = low;
      this.used++;
    }
    if (stamp > before) slots[at + 2] = stamp;
    return before;
  }

  /** Like `mark`, but an earlier stamp replaces a later one. */
  set(high: number, low: number, stamp: number): void {
    this.mark(high, low, stamp);
    this.slots[this.slotOf(high, low) + 2] = stamp;
  }

  markAll(words: Int32Array, window: number, oldest = -Infinity): void {
    const stamp = this.stampOf(window);
    this.reserve(words.length / 2, oldest);
    for (let from = 0; from < words.length; from += WARM_WORDS) {
      const count = Math.min(WARM_WORDS, words.length - from) >> 1;
      for (let at = 0; at < count; at++) probes[at] = this.homeOf(words[from + at * 2]);
      this.warm(count);
      for (let at = from; at < from + count * 2; at += 2) this.mark(words[at], words[at + 1], stamp);
    }
  }

  /** How many of the keys have no stamp from `since` on. */
  countOlder(words: Int32Array, since: number): number {
    if (this.capacity === 0) return words.length / 2;
    let older = 0;
    for (let from = 0; from < words.length; from += WARM_WORDS) older += this.countTeam(words, from, since);
    return older;
  }

  /** All the keys probe one slot at a time, with no branch that the processor would mispredict. */
  private countTeam(words: Int32Array, from: number, since: number): number {
    const { slots } = this;
    let seeking = Math.min(WARM_WORDS, words.length - from) >> 1;
    for (let at = 0; at < seeking; at++) {
      seekers[at] = from + at * 2;
      probes[at] = this.homeOf(words[from + at * 2]);
    }
    this.warm(seeking);
    let older = 0;
    while (seeking > 0) {
      let left = 0;
      for (let at = 0; at < seeking; at++) {
        const seeker = seekers[at];
        const slot = probes[at] === slots.length ? 0 : probes[at];
        const stamp = slots[slot + 2];
        const difference = (slots[slot] ^ words[seeker]) | (slots[slot + 1] ^ words[seeker + 1]);
        const ends = +(difference === 0) | +(stamp === 0);
        older += ends & +(stamp < since);
        seekers[left] = seeker;
        probes[left] = slot + SLOT_WORDS;
        left += ends ^ 1;
      }
      seeking = left;
    }
    return older;
  }

  /** The key's latest stamp, or 0. */
  lookUp(high: number, low: number): number {
    return this.capacity === 0 ? 0 : this.slots[this.slotOf(high, low) + 2];
  }

  /** Reads around the first `count` probes in loops so short that their cache misses overlap. */
  private warm(count: number): void {
    if (this.capacity <= CACHED_KEYS) return;
    const { slots } = this;
    const last = slots.length - 1;
    let bits = 0;
    for (let at = 0; at < count; at++) bits ^= slots[probes[at]];
    for (let at = 0; at < count; at++) bits ^= slots[Math.min(probes[at] + LINE_WORDS / 2, last)];
    sink[0] = bits;
  }

  /** Scaling keeps keys in order at every capacity, so growing the table reads and writes in sequence. */
  private homeOf(high: number): number {
    return (((high >>> 0) * 2 ** -32 * this.capacity) | 0) * SLOT_WORDS;
  }

  private slotOf(high: number, low: number): number {
    const slots = this.slots;
    let at = this.homeOf(high);
    while (slots[at + 2] !== 0 && (slots[at] !== high || slots[at + 1] !== low)) {
      at += SLOT_WORDS;
      if (at === slots.length) at = 0;
    }
    return at;
  }
}
