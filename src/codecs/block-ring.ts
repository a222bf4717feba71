/** Carries blocks from one thread to another. Their arrays go through shared memory, and the rest in a message. */
import { codedShape } from '../core/coded-shape.ts';
import { BLOCK_ROWS, type RowBlock, type RowShape, type ShapeCodes } from '../core/rows.ts';

/** How far the sender may run ahead. */
const RING_BYTES = 16 * 2 ** 20;
const FEWEST_SLOTS = 2;
/** Both ends forget their shapes past this many, as when the names of fields are data. */
const KEPT_SHAPES = 1000;
/** The count of blocks that have been taken. */
const HEAD_BYTES = 4;

export interface Parcel {
  readonly count: number;
  readonly faults: Map<number, string>;
  readonly labels: readonly string[][];
  /** Shapes are numbered in the order in which they are first sent. */
  readonly newShapes: readonly (RowShape | ShapeCodes)[];
}

/** One end. The other is made with a block of the same plan and this one's `memory`. */
export class BlockRing {
  readonly memory: SharedArrayBuffer;
  private readonly taken: Int32Array;
  private readonly slots: number;
  private readonly slotBytes: number;
  private readonly shapeNumbers = new Int32Array(BLOCK_ROWS);
  private readonly sentShapes = new Map<RowShape | undefined, number>();
  private takenShapes: RowShape[] = [];
  private blocks = 0;

  /** `block` is the one that this end sends or fills. */
  constructor(
    readonly block: RowBlock,
    memory?: SharedArrayBuffer,
  ) {
    this.slotBytes = this.arrays().reduce((sum, { byteLength }) => sum + byteLength, 0);
    this.slots = Math.max(Math.floor(RING_BYTES / this.slotBytes), FEWEST_SLOTS);
    this.memory = memory ?? new SharedArrayBuffer(HEAD_BYTES + this.slots * this.slotBytes);
    this.taken = new Int32Array(this.memory, 0, 1);
  }

  /** Blocks the thread while the ring is full. The parcel is to be posted at once. */
  send(): Parcel {
    const { block, sentShapes, shapeNumbers } = this;
    const { count, shapes } = block;
    if (sentShapes.size > KEPT_SHAPES) sentShapes.clear();
    const newShapes: (RowShape | ShapeCodes)[] = [];
    for (let row = 0, number = -1; row < count; row++) {
      const shape = shapes[row];
      if (row === 0 || shape !== shapes[row - 1]) {
        if (shape && !sentShapes.has(shape)) {
          sentShapes.set(shape, sentShapes.size);
          newShapes.push(shape.codes ?? shape);
        }
        number = sentShapes.get(shape) ?? -1;
      }
      shapeNumbers[row] = number;
    }
    const full = this.blocks - this.slots;
    while (Atomics.load(this.taken, 0) === full) Atomics.wait(this.taken, 0, full);
    for (const [own, shared] of this.nextSlot(count)) shared.set(own);
    return { count, faults: block.faults, labels: block.vectors.map(({ labels }) => labels), newShapes };
  }

  take({ count, faults, labels, newShapes }: Parcel): RowBlock {
    const { block, shapeNumbers } = this;
    for (const [own, shared] of this.nextSlot(count)) own.set(shared);
    Atomics.store(this.taken, 0, this.blocks);
    Atomics.notify(this.taken, 0);

    if (this.takenShapes.length > KEPT_SHAPES) this.takenShapes = [];
    const { takenShapes } = this;
    for (const shape of newShapes) takenShapes.push('steps' in shape ? codedShape(shape) : shape);
    for (let row = 0; row < count; row++)
      block.shapes[row] = shapeNumbers[row] < 0 ? undefined : takenShapes[shapeNumbers[row]];
    block.count = count;
    block.faults.clear();
    for (const [row, fault] of faults) block.faults.set(row, fault);
    for (const [at, vector] of block.vectors.entries()) vector.labels.splice(0, Infinity, ...labels[at]);
    return block;
  }

  private arrays(): ArrayBufferView[] {
    const { block, shapeNumbers } = this;
    const parts = [block, ...block.vectors].flatMap((holder) => Object.values(holder));
    return [shapeNumbers, ...parts].filter((part) => ArrayBuffer.isView(part) && part.byteLength > 0);
  }

  /** The bytes in use of each array, and their place in the ring. */
  private nextSlot(count: number): [Uint8Array, Uint8Array][] {
    let at = HEAD_BYTES + (this.blocks++ % this.slots) * this.slotBytes;
    return this.arrays().map(({ buffer, byteOffset, byteLength }) => {
      const length = (byteLength / BLOCK_ROWS) * count;
      at += length;
      return [new Uint8Array(buffer, byteOffset, length), new Uint8Array(this.memory, at - length, length)];
    });
  }
}
