/** Some of a table's rows, kept as the blocks that a scanner gave. */
import {
  type ColumnRequest,
  copyBlockTail,
  DECODED,
  NULL,
  type Reading,
  type RowBlock,
  type ScanPlan,
  TOMBSTONE,
  UNDECODABLE,
  type Vector,
} from '../rows.ts';

export class Sample {
  readonly parts: { partition: number; block: RowBlock }[] = [];
  /** Decoded records. Every flat array below has one entry for each. */
  rows = 0;
  tombstones = 0;
  undecodable = 0;
  firstFault: string | undefined;
  /** Whether the source holds no more than this. */
  complete = true;
  private readonly places = new Map<string, number>();

  constructor(readonly plan: ScanPlan) {
    for (const [at, { column, as }] of plan.columns.entries()) this.places.set(`${as} ${column}`, at);
  }

  get records(): number {
    return this.rows + this.tombstones + this.undecodable;
  }

  add(partition: number, block: RowBlock): void {
    this.parts.push({ partition, block: copyBlockTail(block, 0) });
    this.firstFault ??= block.faults.values().next().value;
    for (let row = 0; row < block.count; row++) {
      if (block.states[row] === UNDECODABLE) this.undecodable++;
      else if (block.states[row] === TOMBSTONE) this.tombstones++;
      else this.rows++;
    }
  }

  has(column: string, as: Reading): boolean {
    return this.places.has(`${as} ${column}`);
  }

  /** A key's vector also tells presence. */
  vector(block: RowBlock, column: string, as: Reading): Vector {
    const at = this.places.get(`${as} ${column}`) ?? this.places.get(`key ${column}`);
    return block.vectors[at as number];
  }

  /** The block as a scan of `columns` would have given it. */
  view(block: RowBlock, columns: readonly ColumnRequest[]): RowBlock {
    return { ...block, vectors: columns.map(({ column, as }) => this.vector(block, column, as)) };
  }

  /** One entry, or `width` of them, for each decoded row. */
  flatten<Out extends Uint8Array | Int32Array | Float64Array>(
    Type: new (length: number) => Out,
    pick: (block: RowBlock, partition: number) => Out,
    width = 1,
  ): Out {
    const out = new Type(this.rows * width);
    let at = 0;
    for (const { block, partition } of this.parts) {
      const from = pick(block, partition);
      for (let row = 0; row < block.count; row++) {
        if (block.states[row] !== DECODED) continue;
        for (let word = 0; word < width; word++) out[at++] = from[row * width + word];
      }
    }
    return out;
  }

  kinds(column: string, as: Reading = 'presence'): Uint8Array {
    return this.flatten(Uint8Array, (block) => this.vector(block, column, as).kinds);
  }

  nulls(column: string): number {
    return this.kinds(column).reduce((count, kind) => count + +(kind === NULL), 0);
  }

  /** NaN where there is no time. A null column stands for the record's timestamp. */
  times(column: string | null): Float64Array {
    return this.flatten(Float64Array, (block) =>
      column === null ? block.timestamps : this.vector(block, column, 'time').numbers,
    );
  }
}
