import type { Table } from '../contract/table.ts';
import type { OffsetRange, QuarantineEvent, RecordCounts } from '../events.ts';
import { DECODED, TOMBSTONE } from '../rows.ts';
import type { Booked } from './booker.ts';
import type { Cursor } from './decisions.ts';

const QUOTED_FAULTS = 5;

/** One partition's part of a window. */
interface Share {
  /** From where the partition must be read again to rebuild the window. */
  readonly cursor: Cursor;
  readonly first: number;
  last: number;
  readonly faults: { offset: number; reason: string }[];
  lastFault: number;
}

export function noRecords(): RecordCounts {
  return { rows: 0, late: 0, badTime: 0, undecodable: 0, tombstones: 0 };
}

export function addCounts(into: RecordCounts, other: RecordCounts): void {
  into.rows += other.rows;
  into.late += other.late;
  into.badTime += other.badTime;
  into.undecodable += other.undecodable;
  into.tombstones += other.tombstones;
}

export function recordsIn({ rows, late, badTime, undecodable, tombstones }: RecordCounts): number {
  return rows + late + badTime + undecodable + tombstones;
}

/** The counts, offsets and summaries of a window that has not been judged. */
export class OpenWindow {
  readonly counts = noRecords();
  /** In the order of the table's checks. */
  readonly summaries: unknown[];
  /** By partition. A table may have thousands of files, of which a window sees few. */
  readonly shares = new Map<number, Share>();

  constructor(
    private readonly table: Table,
    readonly index: number,
    readonly startMs: number,
    readonly endMs: number,
  ) {
    this.summaries = table.checks.map((check) => check.summary.create());
  }

  /** Takes the records `rows[from]` up to `rows[to]`, which ascend. It may overwrite that part of `rows`. */
  add(partition: number, { block, times, cursor }: Booked, rows: Int32Array, from: number, to: number): void {
    const { counts, startMs } = this;
    const share = this.shares.get(partition) ?? {
      cursor,
      first: block.offsets[rows[from]],
      last: 0,
      faults: [],
      lastFault: 0,
    };
    this.shares.set(partition, share);
    share.last = block.offsets[rows[to - 1]];

    const { states } = block;
    let decoded = from;
    let onTime = 0;
    const tombstones: number[] = [];
    for (let at = from; at < to; at++) {
      const row = rows[at];
      if (states[row] === DECODED) {
        rows[decoded++] = row;
        if (times[row] >= startMs) onTime++;
        else if (times[row] < startMs) counts.late++;
        else counts.badTime++;
      } else if (states[row] === TOMBSTONE) {
        tombstones.push(row);
      } else {
        counts.undecodable++;
        share.lastFault = block.offsets[row];
        if (share.faults.length < QUOTED_FAULTS) {
          share.faults.push({
            offset: share.lastFault,
            reason: block.faults.get(row) ?? 'cannot be decoded',
          });
        }
      }
    }
    counts.rows += onTime;
    counts.tombstones += tombstones.length;

    const { checks, grid } = this.table;
    const selection = { partition, block, rows, from, to: decoded, tombstones, times, startMs, grid };
    for (let at = 0; at < checks.length; at++) checks[at].summary.add(this.summaries[at], selection);
  }

  /** Takes in records that come before this window's own in their partition. */
  absorb(earlier: OpenWindow): void {
    addCounts(this.counts, earlier.counts);
    for (const [at, check] of this.table.checks.entries())
      check.summary.merge(this.summaries[at], earlier.summaries[at]);
    earlier.shares.forEach((share, partition) => {
      const own = this.shares.get(partition) ?? { last: 0, lastFault: 0, faults: [] };
      this.shares.set(partition, {
        ...share,
        last: Math.max(share.last, own.last),
        lastFault: Math.max(share.lastFault, own.lastFault),
        faults: [...share.faults, ...own.faults].slice(0, QUOTED_FAULTS),
      });
    });
  }

  offsets(): OffsetRange[] {
    return this.orderedShares().map(({ partition, first, last }) => ({
      partition,
      from: String(first),
      to: String(last),
    }));
  }

  private orderedShares(): (Share & { partition: number })[] {
    return [...this.shares].sort(([a], [b]) => a - b).map(([partition, share]) => ({ ...share, partition }));
  }

  faults(): Required<Pick<QuarantineEvent, 'offsets' | 'records'>> {
    const faulty = this.orderedShares().filter(({ faults }) => faults.length > 0);
    return {
      offsets: faulty.map(({ partition, faults, lastFault }) => ({
        partition,
        from: String(faults[0].offset),
        to: String(lastFault),
      })),
      records: faulty.flatMap(({ partition, faults }) =>
        faults.map(({ offset, reason }) => ({ partition, offset: String(offset), reason })),
      ),
    };
  }
}
