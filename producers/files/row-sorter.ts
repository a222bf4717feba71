/** A stable sort of byte strings by time. What does not fit in memory goes to disk in sorted runs. */
import { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { ScratchFile } from '../../src/codecs/files/scratch-file.ts';
import { viewOf } from '../../src/codecs/view.ts';

const RUN_BYTES = 64 * 1024 * 1024;
const PAGE_BYTES = 128 * 1024;
/** Each entry begins with its time as a double, then its whole length. */
const HEAD_BYTES = 12;

/** Stands on one entry at a time. Its bytes are valid until the next step. */
export interface SortedRow {
  readonly timeMs: number;
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly from: number;
  readonly to: number;
}

abstract class Run implements SortedRow {
  timeMs = 0;
  from = 0;
  to = 0;
  view: DataView;

  constructor(
    readonly order: number,
    public bytes: Buffer,
  ) {
    this.view = viewOf(bytes);
  }

  abstract next(): boolean;

  protected standOn(at: number): true {
    this.timeMs = this.view.getFloat64(at, true);
    this.from = at + HEAD_BYTES;
    this.to = at + this.view.getInt32(at + 8);
    return true;
  }
}

class MemoryRun extends Run {
  private taken = 0;

  constructor(
    order: number,
    bytes: Buffer,
    private readonly end: number,
    /** Undefined where the entries are in order as they lie. */
    private readonly starts?: readonly number[],
  ) {
    super(order, bytes);
  }

  next(): boolean {
    if (!this.starts) return this.to < this.end && this.standOn(this.to);
    return this.taken < this.starts.length && this.standOn(this.starts[this.taken++]);
  }
}

class DiskRun extends Run {
  private filled = 0;

  constructor(
    order: number,
    private readonly file: ScratchFile,
    private position: number,
    private readonly end: number,
  ) {
    super(order, Buffer.alloc(0));
  }

  next(): boolean {
    if (this.position + this.to >= this.end) return false;
    if (this.to + HEAD_BYTES > this.filled) this.load(HEAD_BYTES);
    const length = this.view.getInt32(this.to + 8);
    if (this.to + length > this.filled) this.load(length);
    return this.standOn(this.to);
  }

  /** Reads a page that begins with the next entry. */
  private load(atLeast: number): void {
    this.position += this.to;
    this.to = 0;
    this.filled = Math.min(Math.max(atLeast, PAGE_BYTES), this.end - this.position);
    if (this.bytes.length < this.filled) this.bytes = Buffer.allocUnsafe(this.filled);
    this.view = viewOf(this.bytes);
    this.file.read(this.bytes, this.filled, this.position);
  }
}

export class RowSorter {
  /** An entry is written here, between `begin` and `end`. */
  readonly entries = new ByteWriter();
  /** Of the entries in memory that have been ended. */
  private filled = 0;
  private latestMs = -Infinity;
  private isInOrder = true;
  private readonly runs: Run[] = [];
  private file: ScratchFile | undefined;
  /** The runs before the mark, and the bytes before it that are still in memory. */
  private marked = { runs: 0, bytes: 0 };

  constructor(private readonly runBytes = RUN_BYTES) {}

  /** Returns where the entry's bytes start. One that was begun and not ended is dropped. */
  begin(): number {
    if (this.filled >= this.runBytes) this.spill();
    const { entries, filled } = this;
    entries.at = filled;
    // Growing step by step would copy it again and again, while memory that is never touched costs nothing.
    entries.reserve(filled > PAGE_BYTES ? this.runBytes - filled + PAGE_BYTES : HEAD_BYTES);
    entries.at += HEAD_BYTES;
    return entries.at;
  }

  end(timeMs: number): void {
    const { entries, filled } = this;
    if (timeMs < this.latestMs) this.isInOrder = false;
    this.latestMs = timeMs;
    entries.view.setFloat64(filled, timeMs, true);
    entries.view.setInt32(filled + 8, entries.at - filled);
    this.filled = entries.at;
  }

  mark(): void {
    this.marked = { runs: this.runs.length, bytes: this.filled };
  }

  dropSinceMark(): void {
    this.runs.length = this.marked.runs;
    this.filled = this.marked.bytes;
  }

  /** Call once, after the last `end`. */
  *sorted(): Generator<SortedRow> {
    // A sorted list is already a heap.
    const heap = [...this.runs, this.memoryRun(0, this.filled)].filter((run) => run.next()).sort(compare);
    while (heap.length > 0) {
      yield heap[0];
      if (!heap[0].next()) {
        heap[0] = heap[heap.length - 1];
        heap.pop();
      }
      sinkTop(heap);
    }
  }

  close(): void {
    this.file?.close();
  }

  private memoryRun(from: number, to: number): Run {
    const run = new MemoryRun(this.runs.length, this.entries.bytes, to);
    run.to = from;
    if (this.isInOrder) return run;
    const times: number[] = [];
    const starts: number[] = [];
    while (run.next()) {
      times.push(run.timeMs);
      starts.push(run.from - HEAD_BYTES);
    }
    const order = starts.map((_, index) => index).sort((a, b) => times[a] - times[b]);
    return new MemoryRun(
      run.order,
      run.bytes,
      to,
      order.map((index) => starts[index]),
    );
  }

  private spill(): void {
    const { marked } = this;
    if (marked.bytes > 0) {
      this.writeRun(0, marked.bytes);
      this.marked = { runs: this.runs.length, bytes: 0 };
    }
    this.writeRun(marked.bytes, this.filled);
    this.filled = 0;
    this.isInOrder = true;
    this.latestMs = -Infinity;
  }

  private writeRun(from: number, to: number): void {
    this.file ??= new ScratchFile();
    const { file } = this;
    const start = file.length;
    if (this.isInOrder) file.append(this.entries.bytes.subarray(from, to));
    else appendRun(file, this.memoryRun(from, to));
    this.runs.push(new DiskRun(this.runs.length, file, start, file.length));
  }
}

function appendRun(file: ScratchFile, run: Run): void {
  const page = new ByteWriter();
  while (run.next()) {
    page.copyPart(run.view, run.from - HEAD_BYTES, run.to);
    if (page.at < PAGE_BYTES) continue;
    file.append(page.written());
    page.at = 0;
  }
  file.append(page.written());
}

function compare(a: Run, b: Run): number {
  return a.timeMs - b.timeMs || a.order - b.order;
}

function sinkTop(heap: Run[]): void {
  for (let at = 0, child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && compare(heap[child + 1], heap[child]) < 0) child++;
    if (compare(heap[at], heap[child]) < 0) return;
    [heap[at], heap[child]] = [heap[child], heap[at]];
  }
}
