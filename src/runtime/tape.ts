/** Keeps booked records in a scratch file, so that a history is decoded once and never held in memory. */
import { deserialize, serialize } from 'node:v8';
import { ScratchFile } from '../codecs/files/scratch-file.ts';
import type { Stored, Take } from '../core/backtest/take.ts';
import type { RowShape } from '../core/rows.ts';

export class Tape {
  private readonly file = new ScratchFile();

  /** Takes the first `count` records. Those that have no place yet get `startMs`, which is asked for later. */
  store({ partition, block, times, places }: Take, count = block.count, startMs = (): number => 0): Stored {
    const { file } = this;
    const position = file.length;
    const head = <Cells extends Uint8Array | Float64Array>(cells: Cells): Cells =>
      cells.subarray(0, count) as Cells;
    const bytes = serialize({
      partition,
      times: head(times),
      places: head(places),
      block: {
        count,
        offsets: head(block.offsets),
        timestamps: head(block.timestamps),
        states: head(block.states),
        updates: head(block.updates),
        shapes: [],
        faults: block.faults,
        vectors: block.vectors.map(({ kinds, numbers, keys, labels }) => ({
          kinds: head(kinds),
          numbers: head(numbers),
          keys: keys.subarray(0, count * 2),
          labels,
        })),
      },
    } satisfies Take);
    file.append(bytes);
    return new Recorded(
      file,
      position,
      bytes.length,
      partition,
      runsOf(block.shapes, count),
      rangeOf(head(places)),
      startMs,
    );
  }

  close(): void {
    this.file.close();
  }
}

/** Shapes are told apart by identity, so they stay in memory: each with the row at which its run ends. */
type ShapeRuns = { shapes: (RowShape | undefined)[]; ends: Uint16Array };

function runsOf(all: readonly (RowShape | undefined)[], count: number): ShapeRuns {
  const ends: number[] = [];
  for (let row = 1; row <= count; row++) if (row === count || all[row] !== all[row - 1]) ends.push(row);
  return { shapes: ends.map((end) => all[end - 1]), ends: Uint16Array.from(ends) };
}

function rangeOf(places: Float64Array): { firstMs: number; lastMs: number; unplaced: boolean } {
  let firstMs = Infinity;
  let lastMs = -Infinity;
  for (let row = 0; row < places.length; row++) {
    if (places[row] < firstMs) firstMs = places[row];
    if (places[row] > lastMs) lastMs = places[row];
  }
  // Only a partition's first records can lack a place.
  return { firstMs, lastMs, unplaced: Number.isNaN(places[0]) };
}

class Recorded implements Stored {
  constructor(
    private readonly file: ScratchFile,
    private readonly position: number,
    private readonly length: number,
    readonly partition: number,
    private readonly runs: ShapeRuns,
    private readonly range: ReturnType<typeof rangeOf>,
    private readonly startMs: () => number,
  ) {}

  get firstMs(): number {
    return Math.min(this.range.firstMs, this.range.unplaced ? this.startMs() : Infinity);
  }

  get lastMs(): number {
    return Math.max(this.range.lastMs, this.range.unplaced ? this.startMs() : -Infinity);
  }

  load(): Take {
    const bytes = Buffer.allocUnsafeSlow(this.length);
    this.file.read(bytes, this.length, this.position);
    const take: Take = deserialize(bytes);
    const { shapes, ends } = this.runs;
    take.block.shapes.length = take.block.count;
    for (let run = 0; run < ends.length; run++)
      take.block.shapes.fill(shapes[run], ends[run - 1] ?? 0, ends[run]);
    for (let row = 0; Number.isNaN(take.places[row]); row++) take.places[row] = this.startMs();
    return take;
  }
}
