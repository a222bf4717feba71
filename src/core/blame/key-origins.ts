/** The record behind each key of a list. A key is known to be at fault only once its window has closed. */
import { KeyList } from '../keys/key-list.ts';
import { NULL } from '../rows.ts';
import type { Selection } from '../summaries/summary.ts';

const WORD = 2 ** 31;

/** A stretch of keys from consecutive offsets of one partition. */
export type OnRun = (words: Int32Array, partition: number, firstOffset: number) => void;

/** Stores only where the run of offsets breaks, which in an ordered topic is once a batch. */
export class KeyOrigins {
  /** Pairs: a position in the list and the offset's low part; or -1 - partition and the offset's high part. */
  private readonly marks = new KeyList();
  private length = 0;
  private partition = -1;
  private high = 0;
  private next = Number.NaN;

  constructor(readonly keys: KeyList) {}

  /** Says that the list's next `count` keys came from `offset` on. */
  note(partition: number, offset: number, count: number): void {
    if (offset !== this.next || partition !== this.partition) {
      const high = Math.floor(offset / WORD);
      if (partition !== this.partition || high !== this.high) this.marks.push(-1 - partition, high);
      this.marks.push(this.length, offset - high * WORD);
      this.partition = partition;
      this.high = high;
    }
    this.length += count;
    this.next = offset + count;
  }

  /** Whether the keys that were just added are those of all the selection's rows. If so, it notes them. */
  noteAll({ partition, block: { offsets }, rows, from, to }: Selection): boolean {
    if (this.keys.length - this.length !== to - from) return false;
    if (offsets[rows[to - 1]] - offsets[rows[from]] === to - from - 1)
      this.note(partition, offsets[rows[from]], to - from);
    else for (let at = from; at < to; at++) this.note(partition, offsets[rows[at]], 1);
    return true;
  }

  /** For when `other`'s keys have been appended to this list. */
  append(other: KeyOrigins): void {
    other.forEachRun((words, partition, offset) => this.note(partition, offset, words.length / 2));
  }

  forEachRun(onRun: OnRun): void {
    const [marks, words] = [this.marks.view(), this.keys.view()];
    let partition = 0;
    let high = 0;
    for (let at = 0; at < marks.length; at += 2) {
      if (marks[at] < 0) {
        [partition, high] = [-1 - marks[at], marks[at + 1]];
        continue;
      }
      const following = marks[at + 2] < 0 ? at + 4 : at + 2;
      const end = following < marks.length ? marks[following] : this.length;
      onRun(words.subarray(marks[at] * 2, end * 2), partition, high * WORD + marks[at + 1]);
    }
  }
}

export function hasKey({ block }: Selection, parts: readonly number[], row: number): boolean {
  for (let part = 0; part < parts.length; part++)
    if (block.vectors[parts[part]].kinds[row] === NULL) return false;
  return true;
}
