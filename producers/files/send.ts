/** Writes sorted rows to their topics. */
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Bus } from '../../src/bus/port.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { SentinelError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/events.ts';
import { partitionOfKey } from './partitioner.ts';
import type { SortedRow } from './row-sorter.ts';
import { STAGED } from './stager.ts';
import type { FileTable } from './table.ts';
import { STATIC, UNTIMED } from './timeline.ts';

const APPEND_BYTES = 4 * 1024 * 1024;
/** The append that is on its way needs turns to get on. */
const ROWS_PER_TURN = 2048;

export class Outlet {
  private readonly builders: BatchBuilder[];
  private readonly key = new ByteWriter();
  private readonly value = new ByteWriter();
  private keyless = 0;
  /** The one whose prefix `value` still starts with. */
  private schema: number | undefined;

  constructor(
    private readonly table: FileTable,
    /** By schema. */
    private readonly prefixes: readonly Buffer[],
    partitions: number,
  ) {
    this.builders = Array.from({ length: partitions }, () => new BatchBuilder());
  }

  add({ timeMs, view, from, to }: SortedRow, nowMs: number): void {
    const { builders, key, value } = this;
    const keyLength = view.getInt32(from + STAGED.keyLength);
    const keyStart = from + STAGED.key;
    const keyEnd = keyStart + Math.max(keyLength, 0);
    key.at = value.at = 0;
    key.copyPart(view, keyStart, keyEnd);
    const schema = view.getInt32(from + STAGED.schema);
    if (schema === this.schema) value.at = this.prefixes[schema].length;
    else if (schema >= 0) value.copy(this.prefixes[schema]);
    this.schema = schema >= 0 ? schema : undefined;
    value.copyPart(view, keyEnd, to);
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

  let sending: Promise<void> | undefined;

  async function send(batches: Parameters<Bus['append']>[0], count: number): Promise<void> {
    try {
      await bus.append(batches);
    } catch (cause) {
      if (!(cause instanceof SentinelError)) throw cause;
      const state = `Between ${written} and ${written + count} of ${total} rows were written`;
      throw new SentinelError(cause.code, `${cause.message} ${state}; a second run repeats them.`, { cause });
    }
    written += count;
    onProgress?.({ task: 'writing', done: written, total, unit: 'rows' });
  }

  /** One append is on its way while the next is built. */
  async function flush(): Promise<void> {
    await sending;
    if (pendingRows === 0) return;
    sending = send(
      outlets.flatMap((outlet) => outlet.finish()),
      pendingRows,
    );
    // Its failure is heard at the next flush.
    sending.catch(() => {});
    pendingRows = pendingBytes = 0;
    nowMs = Math.floor(now());
  }

  for (const row of rows) {
    // One append has no order among its topics, so static tables are whole before any other row leaves.
    if (pendingBytes >= APPEND_BYTES || (isStatic && row.timeMs !== STATIC)) await flush();
    isStatic = row.timeMs === STATIC;
    outlets[row.view.getInt32(row.from + STAGED.table)].add(row, nowMs);
    if (++pendingRows % ROWS_PER_TURN === 0) await yieldTurn();
    pendingBytes += row.to - row.from;
  }
  await flush();
  await sending;
}
