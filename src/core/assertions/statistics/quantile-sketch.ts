/**
 * Quantiles in bounded memory. Values are kept until there are too many, and are then counted in buckets of
 * doubles that share their leading bits. The buckets are as fine as fit, which depends on the values alone,
 * so any order of additions and merges gives the same sketch.
 */
import { WindowValues } from '../../summaries/values.ts';
import { between, quantilesOf } from './sample.ts';

export const EXACT_VALUES = 16_384;
const MAX_BUCKETS = 2048;
const SLOT_BITS = 12;
/** Its least member with the low bits dropped, its count, and its least and greatest value. */
const SLOT = 4;
/** How many low bits are dropped, at each level. */
const LEVELS = [0, 16, 24, 32, 36, ...Array.from({ length: 26 }, (_, step) => 38 + step)];

const float = new Float64Array(1);
/** Low, then high, on x64 and Arm. */
const words = new Int32Array(float.buffer);

export interface Estimate {
  readonly value: number;
  /** The true quantile is no further than this from `value`. */
  readonly errorBound: number;
}

export class QuantileSketch {
  count = 0;
  private values = new WindowValues();
  private slots: Float64Array | undefined;
  private buckets = 0;
  private level = 0;
  private highMask = -1;
  private lowMask = -1;

  add(value: number): void {
    if (this.slots) this.put(value, 1, value, value);
    else if (this.count < EXACT_VALUES) this.values.addNumber(value);
    else {
      this.rebuild(0);
      this.put(value, 1, value, value);
    }
    this.count++;
  }

  merge(other: QuantileSketch): void {
    for (const value of other.values.numbers) this.add(value);
    if (!other.slots) return;
    this.rebuild(Math.max(this.level, other.level));
    this.putAll(other.slots);
    this.count += other.count;
  }

  quantile(share: number): Estimate {
    const { slots } = this;
    if (!slots) return { value: quantilesOf(this.values.numbers, [share])[0] + 0, errorBound: 0 };
    const starts: number[] = [];
    for (let at = 0; at < slots.length; at += SLOT) if (slots[at + 1] > 0) starts.push(at);
    starts.sort((a, b) => slots[a + 2] - slots[b + 2]);
    const rank = share * (this.count - 1);
    const [below, above] = [Math.floor(rank), Math.ceil(rank)].map((each) => valueAt(slots, starts, each));
    return {
      value: between(below.value, above.value, rank % 1) + 0,
      errorBound: Math.max(below.errorBound, above.errorBound),
    };
  }

  private put(member: number, count: number, least: number, greatest: number): void {
    const slots = this.slots as Float64Array;
    float[0] = member;
    const high = words[1] & this.highMask;
    const low = words[0] & this.lowMask;
    words[1] = high;
    words[0] = low;
    const key = float[0];
    // The sign is left out, since 0 and -0 are one key.
    const size = high & 0x7fffffff;
    const mixed = Math.imul(size ^ (size >>> 13) ^ Math.imul(low ^ (low >>> 16), 0x85ebca6b), 0x9e3779b1);
    let at = (mixed >>> (32 - SLOT_BITS)) * SLOT;
    while (slots[at + 1] > 0 && slots[at] !== key) at = (at + SLOT) & (slots.length - 1);
    if (slots[at + 1] > 0) {
      slots[at + 1] += count;
      if (least < slots[at + 2]) slots[at + 2] = least;
      if (greatest > slots[at + 3]) slots[at + 3] = greatest;
      return;
    }
    slots[at] = key;
    slots[at + 1] = count;
    slots[at + 2] = least;
    slots[at + 3] = greatest;
    if (++this.buckets > MAX_BUCKETS) this.rebuild(this.level + 1);
  }

  private putAll(slots: Float64Array): void {
    for (let at = 0; at < slots.length; at += SLOT)
      if (slots[at + 1] > 0) this.put(slots[at], slots[at + 1], slots[at + 2], slots[at + 3]);
  }

  private rebuild(level: number): void {
    const { slots, values } = this;
    const dropped = LEVELS[level];
    this.level = level;
    this.lowMask = dropped < 32 ? -1 << dropped : 0;
    this.highMask = dropped < 32 ? -1 : -1 << (dropped - 32);
    this.slots = new Float64Array(SLOT << SLOT_BITS);
    this.buckets = 0;
    this.values = new WindowValues();
    if (slots) this.putAll(slots);
    for (const value of values.numbers) this.put(value, 1, value, value);
  }
}

/** Takes a bucket's values to be evenly spread. Its first and last are known exactly. */
function valueAt(slots: Float64Array, starts: readonly number[], rank: number): Estimate {
  let inside = rank;
  let bucket = 0;
  while (inside >= slots[starts[bucket] + 1]) inside -= slots[starts[bucket++] + 1];
  const [, count, least, greatest] = slots.subarray(starts[bucket]);
  if (inside === 0 || least === greatest) return { value: least, errorBound: 0 };
  if (inside === count - 1) return { value: greatest, errorBound: 0 };
  const value = between(least, greatest, inside / (count - 1));
  return { value, errorBound: Math.max(value - least, greatest - value) };
}
