/** Writes sorted rows to their topics. */
import type { Bus } from '../../src/bus/port.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { SentinelError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/events.ts';
import { partitionOfKey } from './partitioner.ts';
import type { SortedRow } from './row-sorter.ts';
import { STAGED } from './stage.ts';
import type { FileTable } from './table.ts';
import { STATIC, UNTIMED } from './timeline.ts';

const APPEND_BYTES = 4 * 1024 * 1024;

export class Outlet {
  private readonly builders: BatchBuilder[];
  private readonly key = new ByteWriter();
  private readonly value = new ByteWriter();
  private keyless = 0;

  constructor(
    private readonly table: FileTable,
    /** By schema. */
    private readonly prefixes: readonly Buffer[],
    partitions: number,
  ) {
    this.builders = Array.from({ length: partitions }, () => new BatchBuilder());
  }

  add({ timeMs, bytes, from, to }: SortedRow, nowMs: number): void {
    const { builders, key, value } = this;
    const keyLength = bytes.readInt32LE(from + STAGED.keyLength);
    const keyStart = from + STAGED.key;
    const keyEnd = keyStart + Math.max(keyLength, 0);
    key.at = value.at = 0;
    key.copy(bytes, keyStart, keyEnd);
    const schema = bytes.readInt32LE(from + STAGED.schema);
    if (schema >= 0) value.copy(this.prefixes[schema]);
    value.copy(bytes, keyEnd, to);
    const partition =
      keyLength < 0 ? this.keyless++ % builders.length : partitionOfKey(key.written(), builders.length);
    builders[partition].add(
      keyLength < 0 ? null : key.written(),
      value.written(),
      this.table.stampWithEventTime && timeMs > UNTIMED ? timeMs : nowMs,
    );
  }

  finish() {
    return this.builders
      .map((builder, partition) => ({ topic: this.table.topic, partition, batches: builder.finish() }))
      .filter(({ batches }) => batches.length > 0);
  }
}

export async function sendRows(
  rows: Iterable<SortedRow>,
  total: number,
  outlets: readonly Outlet[],
  { bus, now, onProgress }: { bus: Bus; now: () => number; onProgress?: (progress: Progress) => void },
): Promise<void> {
  let written = 0;
  let pendingRows = 0;
  let pendingBytes = 0;
  let isStatic = true;
  let nowMs = Math.floor(now());

  async function flush(): Promise<void> {
    if (pendingRows === 0) return;
    try {
      await bus.append(outlets.flatMap((outlet) => outlet.finish()));
    } catch (cause) {
      if (!(cause instanceof SentinelError)) throw cause;
      const state = `Between ${written} and ${written + pendingRows} of ${total} rows were written`;
      throw new SentinelError(cause.code, `${cause.message} ${state}; a second run repeats them.`, { cause });
    }
    written += pendingRows;
    pendingRows = pendingBytes = 0;
    nowMs = Math.floor(now());
    onProgress?.({ task: 'writing', done: written, total, unit: 'rows' });
  }

  for (const row of rows) {
    // One append has no order among its topics, so static tables are whole before any other row leaves.
    if (pendingBytes >= APPEND_BYTES || (isStatic && row.timeMs !== STATIC)) await flush();
    isStatic = row.timeMs === STATIC;
    outlets[row.bytes.readInt32LE(row.from + STAGED.table)].add(row, nowMs);
    pendingRows++;
    pendingBytes += row.to - row.from;
  }
  await flush();
}
