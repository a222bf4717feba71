/** Finds held rows that, once released, would land behind a newer row with the same key. */
import { type RecordBatch, recordsOf } from '../../codecs/record-batch.ts';
import type { Table } from '../../core/contract/table.ts';
import { fingerprintBytes } from '../../core/fingerprint.ts';
import { KeyList } from '../../core/keys/key-list.ts';
import { KeyTable } from '../../core/keys/key-table.ts';
import { DECODED } from '../../core/rows.ts';
import { iso } from '../../core/time/duration.ts';
import { batchesToEnd } from '../read.ts';
import type { RecordScanner } from '../schemas/index.ts';
import { gatedTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';
import { marksOf, UNDECODABLE_REASON } from './headers.ts';
import { earliestOffsets, type Held } from './state.ts';

interface Gated {
  readonly high: number;
  readonly low: number;
  readonly window: string;
  readonly sourceOffset: number;
}

/**
 * A row's key is the table's, or without one the record's. Rows are compared within a partition, where
 * offsets tell which is newer.
 */
export async function countOvertaking(
  context: Context,
  table: Table,
  windows: readonly Held[],
): Promise<number> {
  if (windows.length === 0) return 0;
  const { clean, quarantine } = gatedTopics(table);
  const columns = (table.key ?? []).map((column) => ({ column, as: 'key' as const }));
  const scanner =
    table.key && (await context.catalog.scanner(table, { columns, timezone: table.rules.timezone }));
  const starts = new Set(windows.map(({ startMs }) => iso(startMs)));
  const cleanFrom = earliestOffsets(windows.map((window) => window.cleanFrom));
  const [passed] = await context.bus.describe([clean]);
  let overtaking = 0;
  for (const [partition, offset] of earliestOffsets(
    windows.map((window) => window.quarantineFrom),
  ).entries()) {
    const read = async (topic: string, from: number, visit: (row: Gated) => void): Promise<void> => {
      for await (const fetched of batchesToEnd(context.bus, { topic, partition, offset: from })) {
        await visitRows(fetched.batches, fetched.from, scanner, visit);
      }
    };
    const passedFrom = cleanFrom[partition] ?? 0;
    if ((passed?.partitions[partition]?.end ?? 0) <= passedFrom) continue;
    const forHeld = (visit: (row: Gated) => void) =>
      read(quarantine, offset, (row) => starts.has(row.window) && visit(row));
    const held = new KeyTable();
    await forHeld(({ high, low }) => {
      held.reserve(1);
      held.mark(high, low, 1);
    });
    const newest = new KeyTable();
    let shared = false;
    await read(clean, passedFrom, ({ high, low, sourceOffset }) => {
      if (held.lookUp(high, low) === 0) return;
      shared = true;
      newest.reserve(1);
      newest.mark(high, low, newest.stampOf(sourceOffset));
    });
    if (!shared) continue;
    await forHeld(({ high, low, sourceOffset }) => {
      overtaking += +(newest.lookUp(high, low) > newest.stampOf(sourceOffset));
    });
  }
  return overtaking;
}

async function visitRows(
  batches: readonly RecordBatch[],
  from: number,
  scanner: RecordScanner | undefined,
  visit: (row: Gated) => void,
): Promise<void> {
  const keys = new KeyList();
  const keyAt = new Map<number, number>();
  await scanner?.scan(batches, from, Infinity, (block) => {
    const parts = [...block.vectors.keys()];
    for (let row = 0; row < block.count; row++) {
      if (block.states[row] === DECODED && keys.addRow(block, parts, row))
        keyAt.set(block.offsets[row], keys.length - 1);
    }
  });
  const words = keys.view();
  const own = new Int32Array(2);
  for (const record of recordsOf(batches, from)) {
    const marks = marksOf(record);
    const at = keyAt.get(record.offset);
    if (!marks || marks.reason === UNDECODABLE_REASON || (scanner ? at === undefined : !record.key)) continue;
    if (at !== undefined) own.set(words.subarray(at * 2, at * 2 + 2));
    else if (record.key) fingerprintBytes(record.key, 0, record.key.length, own, 0);
    visit({
      high: own[0],
      low: own[1],
      window: marks.window,
      sourceOffset: Number(marks.source.split(':').at(-1)),
    });
  }
}
