import { fingerprintBytes } from '../../core/fingerprint.ts';

const SLOTS = 4096;
/** Longer labels are decoded each time, which bounds the memory held between blocks. */
const CACHED_BYTES = 256;

const hash = new Int32Array(2);

/** Numbers one column's labels within a block. Text is found by a hash of its bytes and decoded once. */
export class Labels {
  private readonly indexes = new Map<string, number>();
  private readonly firstRows: number[] = [];
  /** Four words a slot: the hash, the generation in which the label was last seen, and its index then. */
  private readonly slots = new Int32Array(SLOTS * 4);
  private readonly texts = new Array<string>(SLOTS).fill('');
  private used = 0;
  private generation = 1;

  constructor(private readonly labels: string[]) {}

  ofUtf8(bytes: Buffer, from: number, to: number, row: number): number {
    if (to - from > CACHED_BYTES) return this.ofText(bytes.toString('utf8', from, to), row);
    fingerprintBytes(bytes, from, to, hash, 0);
    const slots = this.slots;
    let at = (hash[1] & (SLOTS - 1)) * 4;
    while (slots[at + 2] !== 0 && (slots[at] !== hash[0] || slots[at + 1] !== hash[1])) {
      at = (at + 4) & (SLOTS * 4 - 1);
    }
    return slots[at + 2] === this.generation ? slots[at + 3] : this.admit(at, bytes, from, to, row);
  }

  ofText(text: string, row: number): number {
    let index = this.indexes.get(text);
    if (index === undefined) {
      index = this.labels.push(text) - 1;
      this.firstRows.push(row);
      this.indexes.set(text, index);
    }
    return index;
  }

  /** Drops the labels that were first seen at or after this row. */
  forgetFrom(row: number): void {
    let kept = this.firstRows.length;
    while (kept > 0 && this.firstRows[kept - 1] >= row) kept--;
    if (kept === this.firstRows.length) return;
    if (kept === 0) this.indexes.clear();
    else for (const text of this.labels.slice(kept)) this.indexes.delete(text);
    this.labels.length = kept;
    this.firstRows.length = kept;
    if (++this.generation === 2 ** 30) this.emptySlots();
  }

  private admit(at: number, bytes: Buffer, from: number, to: number, row: number): number {
    const slots = this.slots;
    if (slots[at + 2] === 0) {
      this.texts[at / 4] = bytes.toString('utf8', from, to);
      slots[at] = hash[0];
      slots[at + 1] = hash[1];
      this.used++;
    }
    const index = this.ofText(this.texts[at / 4], row);
    slots[at + 2] = this.generation;
    slots[at + 3] = index;
    if (this.used > SLOTS / 2) this.emptySlots();
    return index;
  }

  private emptySlots(): void {
    this.slots.fill(0);
    this.used = 0;
    this.generation = 1;
  }
}

const LONGEST_FLAG = 'false'.length;
const NO_FLAG = 'other';

/** For the `flag` reading. */
export class FlagLabels extends Labels {
  override ofUtf8(bytes: Buffer, from: number, to: number, row: number): number {
    return to - from > LONGEST_FLAG ? super.ofText(NO_FLAG, row) : super.ofUtf8(bytes, from, to, row);
  }

  override ofText(text: string, row: number): number {
    return super.ofText(text.length > LONGEST_FLAG ? NO_FLAG : text, row);
  }
}
