import { extendFingerprint } from '../fingerprint.ts';
import { regrow } from '../regrow.ts';
import { NULL, type RowBlock } from '../rows.ts';

const FEW_WORDS = 16;
const NO_WORDS = new Int32Array(0);

/** Fingerprints in the order they were added, two words each. */
export class KeyList {
  private words = NO_WORDS;
  private used = 0;

  constructor(expected = 0) {
    this.reserve(expected * 2);
  }

  get length(): number {
    return this.used / 2;
  }

  /** A view, good until the next addition. */
  view(): Int32Array {
    return this.words.subarray(0, this.used);
  }

  /** Adds the row's key, made of the vectors at `parts`. A key with a null part is skipped. */
  addRow(block: RowBlock, parts: readonly number[], row: number): boolean {
    const first = block.vectors[parts[0]];
    if (first.kinds[row] === NULL) return false;
    this.push(first.keys[row * 2], first.keys[row * 2 + 1]);
    for (let part = 1; part < parts.length; part++) {
      const { kinds, keys } = block.vectors[parts[part]];
      if (kinds[row] === NULL) {
        this.used -= 2;
        return false;
      }
      extendFingerprint(this.words, this.used - 2, keys[row * 2], keys[row * 2 + 1]);
    }
    return true;
  }

  /** The same for `rows[from]` up to `rows[to]`. */
  addRows(block: RowBlock, parts: readonly number[], rows: Int32Array, from: number, to: number): void {
    this.reserve((to - from) * 2);
    if (parts.length > 1) {
      for (let at = from; at < to; at++) this.addRow(block, parts, rows[at]);
      return;
    }
    const { kinds, keys } = block.vectors[parts[0]];
    const { words } = this;
    let { used } = this;
    for (let at = from; at < to; at++) {
      const row = rows[at];
      words[used] = keys[row * 2];
      words[used + 1] = keys[row * 2 + 1];
      used += +(kinds[row] !== NULL) << 1;
    }
    this.used = used;
  }

  push(high: number, low: number): void {
    if (this.used === this.words.length) this.reserve(2);
    this.words[this.used++] = high;
    this.words[this.used++] = low;
  }

  append(words: Int32Array): void {
    this.reserve(words.length);
    this.words.set(words, this.used);
    this.used += words.length;
  }

  private reserve(words: number): void {
    if (this.used + words <= this.words.length) return;
    const wanted = this.used + words;
    // A short array lies in the heap, and asking for its buffer would move it out.
    if (wanted <= FEW_WORDS) this.words = new Int32Array(FEW_WORDS);
    else this.words = new Int32Array(regrow(this.words.buffer, this.used * 4, wanted * 4));
  }
}
