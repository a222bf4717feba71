/** Gathers a table's row counts for the tables that are compared with it. They are committed with its positions. */
import type { Table } from '../../core/contract/table.ts';
import { placeOf, type WindowCount, withCount } from '../../core/counts/window-counts.ts';
import { eventTimes, isUsableTime } from '../../core/engine/neighbours.ts';
import type { RowBlock } from '../../core/rows.ts';

export interface CountsHeader {
  readonly keyColumns: string;
  readonly epoch: number;
  readonly counts: readonly WindowCount[];
  /** The first event time after records that retention took before they were counted. */
  readonly lostThroughMs?: number;
}

/** Everything that the counts depend on. Undefined if nothing counts the table. */
export function countingOf({ asParent, rules, static: isStatic }: Table): string | undefined {
  const ids = asParent?.counters.map(({ id }) => id) ?? [];
  return ids.length > 0 ? JSON.stringify([ids.sort(), rules.time, rules.timezone, isStatic]) : undefined;
}

export class CountPublisher {
  /** The end of the latest window that has been counted. */
  latestMs = -Infinity;
  private readonly waiting = new Map<string, WindowCount>();
  private lostThroughMs: number | undefined;

  /** `gaps` says, by partition, whether reading starts after lost records. */
  constructor(
    private readonly table: Table,
    private readonly epoch: number,
    private readonly gaps: boolean[],
  ) {}

  add(partition: number, block: RowBlock, counts: readonly WindowCount[]): void {
    const { table, gaps, waiting } = this;
    if (gaps[partition] && !table.static) {
      const firstMs = eventTimes(block, table.reads.length).subarray(0, block.count).find(isUsableTime);
      gaps[partition] = firstMs === undefined;
      if (firstMs !== undefined) this.lostThroughMs = Math.max(firstMs, this.lostThroughMs ?? firstMs);
    }
    for (const each of counts) {
      const [id, window, count] = each;
      const key = placeOf(each);
      waiting.set(key, withCount(each, count + (waiting.get(key)?.[2] ?? 0)));
      const grid = table.asParent?.counters.find((counter) => counter.id === id)?.grid;
      this.latestMs = Math.max(this.latestMs, grid?.startOf(window + 1) ?? -Infinity);
    }
  }

  take(keyColumns: string): CountsHeader | undefined {
    const counts = [...this.waiting.values()];
    this.waiting.clear();
    return counts.length > 0
      ? { keyColumns, epoch: this.epoch, counts, lostThroughMs: this.lostThroughMs }
      : undefined;
  }
}
