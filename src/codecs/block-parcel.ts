/** A block in a form that can be posted to another thread without its columns being copied again. */
import { codedShape } from '../core/coded-shape.ts';
import { BLOCK_ROWS, type RowBlock, type RowShape, type ShapeCodes } from '../core/rows.ts';

export interface Parcel extends Omit<RowBlock, 'shapes'> {
  /** Each distinct shape once, and which of them each row has: in JSON it may change with every row. */
  readonly distinct: readonly (RowShape | ShapeCodes | undefined)[];
  readonly shapeNumbers: Int32Array;
}

type Column = Uint8Array | Int32Array | Float64Array;

const shapeNumbers = new Int32Array(BLOCK_ROWS);

/** `share` gives shared memory, aligned to 8 bytes. The parcel is good until that memory is used again. */
export function packBlock(block: RowBlock, share: (bytes: number) => Uint8Array): Parcel {
  const { count, shapes } = block;
  const copy = <Kind extends Column>(column: Kind, rows = block.offsets.length): Kind => {
    const length = (column.length / rows) * count;
    const bytes = new Uint8Array(column.buffer, column.byteOffset, length * column.BYTES_PER_ELEMENT);
    const shared = share(bytes.length);
    shared.set(bytes);
    const Same = column.constructor as new (memory: ArrayBufferLike, at: number, length: number) => Kind;
    return new Same(shared.buffer, shared.byteOffset, length);
  };
  const numbers = new Map<RowShape | undefined, number>();
  for (let row = 0, number = 0; row < count; row++) {
    if (row === 0 || shapes[row] !== shapes[row - 1]) {
      number = numbers.get(shapes[row]) ?? numbers.size;
      if (number === numbers.size) numbers.set(shapes[row], number);
    }
    shapeNumbers[row] = number;
  }
  return {
    count,
    offsets: copy(block.offsets),
    timestamps: copy(block.timestamps),
    states: copy(block.states),
    updates: copy(block.updates),
    distinct: Array.from(numbers.keys(), (shape) => shape?.codes ?? shape),
    shapeNumbers: copy(shapeNumbers, BLOCK_ROWS),
    faults: new Map(block.faults),
    vectors: block.vectors.map(({ kinds, numbers, keys, labels }) => ({
      kinds: copy(kinds),
      numbers: copy(numbers),
      keys: copy(keys),
      labels: [...labels],
    })),
  };
}

const shapes: RowBlock['shapes'] = [];

/** Good until the next call. */
export function openParcel(parcel: Parcel): RowBlock {
  const { count, offsets, timestamps, states, updates, shapeNumbers, faults } = parcel;
  if (shapes.length < count) shapes.length = count;
  const distinct = parcel.distinct.map((shape) => (shape && 'steps' in shape ? codedShape(shape) : shape));
  for (let row = 0; row < count; row++) shapes[row] = distinct[shapeNumbers[row]];
  // Built as a scanner builds them, so that the engine's loops meet one kind of object.
  const vectors = parcel.vectors.map(({ kinds, numbers, keys, labels }) => ({
    kinds,
    numbers,
    keys,
    labels,
  }));
  return { count, offsets, timestamps, states, updates, shapes, faults, vectors };
}
