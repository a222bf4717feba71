/** A block in a form that can be posted to another thread without its columns being copied again. */
import type { RowBlock, RowShape } from '../core/rows.ts';

export interface Parcel extends Omit<RowBlock, 'shapes'> {
  /** Each shape, and the row at which its run ends. */
  readonly runs: readonly { readonly shape: RowShape | undefined; readonly end: number }[];
}

type Column = Uint8Array | Int32Array | Float64Array;

/** `share` gives shared memory, aligned to 8 bytes. The parcel is good until that memory is used again. */
export function packBlock(block: RowBlock, share: (bytes: number) => Uint8Array): Parcel {
  const { count, shapes } = block;
  const copy = <Kind extends Column>(column: Kind): Kind => {
    const length = (column.length / block.offsets.length) * count;
    const bytes = new Uint8Array(column.buffer, column.byteOffset, length * column.BYTES_PER_ELEMENT);
    const shared = share(bytes.length);
    shared.set(bytes);
    const Same = column.constructor as new (memory: ArrayBufferLike, at: number, length: number) => Kind;
    return new Same(shared.buffer, shared.byteOffset, length);
  };
  const runs: Parcel['runs'][number][] = [];
  for (let end = 1; end <= count; end++) {
    if (end === count || shapes[end] !== shapes[end - 1]) runs.push({ shape: shapes[end - 1], end });
  }
  return {
    count,
    offsets: copy(block.offsets),
    timestamps: copy(block.timestamps),
    states: copy(block.states),
    updates: copy(block.updates),
    runs,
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
  const { count, offsets, timestamps, states, updates, runs, faults } = parcel;
  if (shapes.length < count) shapes.length = count;
  for (const [at, { shape, end }] of runs.entries()) shapes.fill(shape, runs[at - 1]?.end, end);
  // Built as a scanner builds them, so that the engine's loops meet one kind of object.
  const vectors = parcel.vectors.map(({ kinds, numbers, keys, labels }) => ({
    kinds,
    numbers,
    keys,
    labels,
  }));
  return { count, offsets, timestamps, states, updates, shapes, faults, vectors };
}
