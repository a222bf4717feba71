import { tooManyKeys } from './key-table.ts';

const PAGE_BITS = 14;
const PAGE_KEYS = 1 << PAGE_BITS;
const IN_PAGE = PAGE_KEYS - 1;
/** Keys for each chain, at most. Growing halves it. */
const MAX_LOAD = 1.25;
const MOST_GROWTH = 8;
const LEAST_CHAINS = 64;
const MAX_KEYS = 350_000_000;
/** Ids have to fit a word, so they start over from here. */
const RENUMBER_AT = 2 ** 30;
/** Keys that are looked for together, so that their cache misses overlap. */
const TEAM = 1024;
const NO_PAGE = new Int32Array(0);

/** By place in a page: 1 where a key's chain may hold it already. */
const suspects = new Uint8Array(PAGE_KEYS);
const seekers = new Int32Array(TEAM);
const candidates = new Int32Array(TEAM);
const differences = new Int32Array(TEAM);
const onward = new Int32Array(TEAM);

/** `earlier` is the position of the key's latest earlier copy, and `position` its own. */
export type OnRepeat = (high: number, low: number, earlier: number, position: number) => void;

/**
 * Fingerprints in the order they came, each linked to the last one with the same hash. Chains run from new
 * to old, so forgetting old keys takes no work: a search just stops at the first that is too old.
 */
export class KeyLog {
  /** How many keys it may come to hold at once. Knowing that spares it some rounds of growing. */
  expected = 0;
  /** By id. The first page is never used, so that 0 ends a chain. */
  private keys: Int32Array[] = [NO_PAGE];
  private links: Int32Array[] = [NO_PAGE];
  /** Two words a chain: its newest id, and a filter with two bits set for each of its keys. */
  private heads = NO_PAGE;
  private oldest = PAGE_KEYS;
  private next = PAGE_KEYS;
  /** A position less its id. */
  private shift = -PAGE_KEYS;

  constructor(private readonly renumberAt = RENUMBER_AT) {}

  /** The position of the next key. */
  get end(): number {
    return this.next + this.shift;
  }

  /** Of the index over the keys, which is dropped with them. The keys themselves may be kept for longer. */
  get indexBytes(): number {
    return this.links.reduce((sum, page) => sum + page.byteLength, this.heads.byteLength);
  }

  forgetBefore(position: number): void {
    const oldest = position - this.shift;
    for (let page = this.oldest >> PAGE_BITS; page < oldest >> PAGE_BITS; page++)
      this.keys[page] = this.links[page] = NO_PAGE;
    this.oldest = Math.max(this.oldest, oldest);
  }

  /** Returns the keys as it holds them. They stay as they are, also once forgotten. Repeats come in no set order. */
  append(words: Int32Array, onRepeat?: OnRepeat): Int32Array[] {
    const held: Int32Array[] = [];
    if (words.length > 0) this.reserve(words.length / 2);
    for (let from = 0; from < words.length; ) {
      const [page, first] = [this.next >> PAGE_BITS, this.next & IN_PAGE];
      const count = Math.min((words.length - from) / 2, PAGE_KEYS - first);
      this.keys[page] ??= new Int32Array(PAGE_KEYS * 2);
      this.links[page] ??= new Int32Array(PAGE_KEYS);
      this.keys[page].set(words.subarray(from, from + count * 2), first * 2);
      held.push(this.keys[page].subarray(first * 2, (first + count) * 2));
      this.link(page, first, first + count);
      for (let at = first; onRepeat && at < first + count; at += TEAM)
        this.findRepeats(page, at, Math.min(at + TEAM, first + count), onRepeat);
      this.next += count;
      from += count * 2;
    }
    return held;
  }

  /** The position of the key's latest copy, or -1. */
  find(high: number, low: number): number {
    const { heads, keys, links, oldest } = this;
    for (
      let id = heads[headOf(high, heads.length / 2)];
      id >= oldest;
      id = links[id >> PAGE_BITS][id & IN_PAGE]
    ) {
      const page = keys[id >> PAGE_BITS];
      if (page[(id & IN_PAGE) * 2] === high && page[(id & IN_PAGE) * 2 + 1] === low) return id + this.shift;
    }
    return -1;
  }

  /** The filter spares nearly every key a walk down its chain, which would miss the cache at each step. */
  private link(page: number, from: number, to: number): void {
    const { heads, oldest } = this;
    const [keys, links] = [this.keys[page], this.links[page]];
    const chains = heads.length / 2;
    for (let first = from; first < to; first += TEAM) {
      const count = Math.min(TEAM, to - first);
      let fetched = 0;
      for (let at = 0; at < count; at++) onward[at] = headOf(keys[(first + at) * 2], chains);
      // So short a loop has many reads under way at once.
      for (let at = 0; at < count; at++) fetched ^= heads[onward[at]];
      differences[0] = fetched;
      for (let at = first; at < first + count; at++) {
        const head = onward[at - first];
        const low = keys[at * 2 + 1];
        const bits = (1 << low) | (1 << (low >> 5));
        const previous = heads[head];
        const filter = heads[head + 1] & ((oldest - 1 - previous) >> 31);
        links[at] = previous;
        suspects[at] = +((filter & bits) === bits);
        heads[head] = (page << PAGE_BITS) | at;
        heads[head + 1] = filter | bits;
      }
    }
  }

  /** All the keys take one step down their chains at a time, with no branch that the processor would mispredict. */
  private findRepeats(page: number, from: number, to: number, onRepeat: OnRepeat): void {
    const { keys, links, oldest } = this;
    const [own, ownLinks] = [keys[page], links[page]];
    let seeking = 0;
    for (let at = from; at < to; at++) {
      seekers[seeking] = at * 2;
      candidates[seeking] = ownLinks[at];
      seeking += suspects[at];
    }
    while (seeking > 0) {
      for (let at = 0; at < seeking; at++) {
        const id = candidates[at];
        const theirs = keys[id >> PAGE_BITS];
        const word = (id & IN_PAGE) * 2;
        differences[at] = (theirs[word] ^ own[seekers[at]]) | (theirs[word + 1] ^ own[seekers[at] + 1]);
        onward[at] = links[id >> PAGE_BITS][id & IN_PAGE];
      }
      let left = 0;
      for (let at = 0; at < seeking; at++) {
        const seeker = seekers[at];
        if (differences[at] === 0) {
          const position = page * PAGE_KEYS + seeker / 2 + this.shift;
          onRepeat(own[seeker], own[seeker + 1], candidates[at] + this.shift, position);
          continue;
        }
        seekers[left] = seeker;
        candidates[left] = onward[at];
        left += +(onward[at] >= oldest);
      }
      seeking = left;
    }
  }

  private reserve(extra: number): void {
    const live = this.next - this.oldest + extra;
    const chains = this.heads.length / 2;
    const fits = live <= chains * MAX_LOAD && (live * 32 >= chains || chains <= PAGE_KEYS);
    if (fits && this.next + extra < this.renumberAt) return;
    if (live > MAX_KEYS) throw tooManyKeys(MAX_KEYS);

    const room = Math.min(Math.max(2 * live, this.expected), MOST_GROWTH * live);
    const dropped = (this.oldest >> PAGE_BITS) - 1;
    this.keys.splice(1, dropped);
    this.links.splice(1, dropped);
    this.oldest -= dropped * PAGE_KEYS;
    this.next -= dropped * PAGE_KEYS;
    this.shift += dropped * PAGE_KEYS;
    // A fresh page that is read before it is written faults twice.
    this.heads = new Int32Array(2 * Math.max(LEAST_CHAINS, Math.ceil(room / MAX_LOAD))).fill(0);
    for (let page = 1; page < this.keys.length; page++) {
      const start = page << PAGE_BITS;
      this.link(page, Math.max(0, this.oldest - start), Math.min(PAGE_KEYS, this.next - start));
    }
  }
}

function headOf(high: number, chains: number): number {
  return (((high >>> 0) * 2 ** -32 * chains) | 0) << 1;
}
