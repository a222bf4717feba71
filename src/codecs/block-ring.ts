/** Shared memory for the blocks that one thread sends to another. It holds the sender back when it is full. */
import { BLOCK_ROWS, type RowBlock, type ScanPlan } from '../core/rows.ts';
import { Arena } from './arena.ts';
import { type Parcel, packBlock } from './block-parcel.ts';

const RING_BYTES = 16 * 2 ** 20;
const FEWEST_SLOTS = 2;
/** Enough for a row's own arrays, and for each of its entries. */
const ROW_BYTES = 24;
const ENTRY_BYTES = 10;

export class BlockRing {
  private readonly slots: SharedArrayBuffer[];
  private sent = 0;

  /** The receiver calls `release` on `taken` when it has done with each parcel. */
  constructor(
    plan: ScanPlan,
    private readonly taken: Int32Array,
  ) {
    const slotBytes = BLOCK_ROWS * (ROW_BYTES + ENTRY_BYTES * plan.columns.length);
    const length = Math.max(Math.floor(RING_BYTES / slotBytes), FEWEST_SLOTS);
    this.slots = Array.from({ length }, () => new SharedArrayBuffer(slotBytes));
  }

  /** Blocks the thread until a slot is free. */
  pack(block: RowBlock): Parcel {
    const { slots, taken } = this;
    const full = this.sent - slots.length;
    while (Atomics.load(taken, 0) === full) Atomics.wait(taken, 0, full);
    const arena = new Arena(slots[this.sent++ % slots.length], (bytes) => new SharedArrayBuffer(bytes));
    return packBlock(block, arena.take);
  }
}

export function release(taken: Int32Array): void {
  Atomics.add(taken, 0, 1);
  Atomics.notify(taken, 0);
}
