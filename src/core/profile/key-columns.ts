/** Counts repeats in combinations of a sample's columns. */
import { extendFingerprint } from '../fingerprint.ts';
import { KeyTable } from '../keys/key-table.ts';
import { NULL } from '../rows.ts';
import type { Sample } from './sample.ts';

export class KeyColumns {
  private readonly words = new Map<string, Int32Array>();
  private readonly pair = new Int32Array(2);

  constructor(private readonly sample: Sample) {}

  /** The rows whose key is not in an earlier one of `rows`. It gives up after `mostRepeats`. */
  distinct(columns: readonly string[], rows: Int32Array, mostRepeats = Infinity): Int32Array | undefined {
    const parts = columns.map((column) => this.wordsOf(column));
    const table = new KeyTable();
    const firsts = new Int32Array(rows.length);
    let count = 0;
    for (let at = 0; at < rows.length; at++) {
      table.reserve(1);
      const key = this.keyAt(parts, rows[at]);
      if (table.mark(key[0], key[1], table.stampOf(0)) === 0) firsts[count++] = rows[at];
      else if (at + 1 - count > mostRepeats) return undefined;
    }
    return firsts.subarray(0, count);
  }

  /** The chance that two different rows agree in the column. */
  agreement(column: string, rows: Int32Array): number {
    const words = this.wordsOf(column);
    const sorted = rows.map((row) => words[row * 2 + 1]).sort();
    let pairs = 0;
    for (let at = 1, run = 0; at < sorted.length; at++) {
      run = sorted[at] === sorted[at - 1] ? run + 1 : 0;
      pairs += run;
    }
    return (2 * pairs) / (rows.length * (rows.length - 1));
  }

  private keyAt(parts: readonly Int32Array[], row: number): Int32Array {
    const { pair } = this;
    pair.fill(0);
    for (const part of parts) extendFingerprint(pair, 0, part[row * 2], part[row * 2 + 1]);
    return pair;
  }

  /** Nulls are alike. A column of fractions has no fingerprints, and its bits stand in. */
  private wordsOf(column: string): Int32Array {
    const { sample } = this;
    let words = this.words.get(column);
    if (words) return words;
    const as = sample.has(column, 'key') ? 'key' : 'value';
    words = sample.flatten(
      Int32Array,
      (block) => {
        const { keys, numbers } = sample.vector(block, column, as);
        return as === 'key' ? keys : new Int32Array(numbers.buffer);
      },
      2,
    );
    const kinds = sample.kinds(column);
    for (let row = 0; row < kinds.length; row++) if (kinds[row] === NULL) words.fill(0, row * 2, row * 2 + 2);
    this.words.set(column, words);
    return words;
  }
}
