/** Publishes a parent's keys and progress as it reads, without waiting for its own windows to close. */

import type { TopicInfo } from '../../bus/port.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import { newsOf } from '../../core/counts/parent.ts';
import type { ParentKeys } from '../../core/keys/parent-index.ts';
import { createTrail, type Trail } from '../../core/keys/parent-keys.ts';
import type { RowBlock } from '../../core/rows.ts';
import { DAY_MS } from '../../core/time/zone.ts';
import type { Outbox } from '../outbox.ts';
import { packBlob } from '../state/blob.ts';
import type { ParentProgress, Published } from '../state/checkpoint.ts';
import { keyColumnsOf } from '../state/journal.ts';
import { appendToLog, trimLog, writeSlot } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import { CountPublisher, type CountsHeader, countingOf } from './count-publisher.ts';

/** The header of a blob in a keys topic. Keys have a payload: times, fingerprints, then any deletion flags. */
export type KeysHeader =
  { readonly keyColumns: string; readonly keys: number } | CountsHeader | ParentProgress;

const KEYS_PER_BLOB = 25_000;

export class KeyPublisher {
  /** By partition: the next record whose key is wanted. */
  readonly positions: number[];
  private readonly topics: ReturnType<typeof stateTopics>;
  private readonly children: Table[];
  private readonly trails: Trail[];
  private readonly counts: CountPublisher | undefined;
  private published: Published;
  private resumedMs: Published['resumedMs'];
  private waiting: ParentKeys[] = [];
  private waitingKeys = 0;
  private latestMs = -Infinity;
  private progress: Pick<ParentProgress, 'progressMs' | 'quiet'>;
  private announced: boolean;

  constructor(
    private readonly contract: Contract,
    private readonly table: Table,
    private readonly outbox: Outbox,
    info: TopicInfo | undefined,
    saved: Published | undefined,
  ) {
    this.topics = stateTopics(contract, table);
    this.children = [...contract.tables.values()].filter((child) => child.parents.includes(table.name));
    const keyColumns = keyColumnsOf(table);
    const log = saved?.log ?? { first: 0, next: 0 };
    const sameKeys = saved?.keyColumns === keyColumns ? saved : undefined;
    if (!sameKeys) trimLog(outbox, this.topics.keys, log, log.next);
    const topicId = info?.id ?? null;
    const known = sameKeys?.topicId === topicId ? sameKeys.positions : [];
    const ranges = info?.partitions ?? [];
    const what = countingOf(table);
    const changed = sameKeys?.counting?.what !== what;
    const resumes =
      sameKeys?.topicId === topicId && ranges.every((range, at) => !(known[at] > range.highWatermark));
    // A key may be published twice, but a row may not be counted twice, so counts start again in a new epoch.
    const counting =
      what === undefined ? undefined : changed || !resumes ? { what, epoch: log.next } : sameKeys?.counting;
    const recount = counting !== undefined && counting !== sameKeys?.counting;
    const from = recount ? [] : known;
    this.positions = ranges.map(({ start, highWatermark }, at) =>
      from[at] <= highWatermark ? Math.max(from[at], start) : start,
    );
    const gaps = ranges.map(({ start }, at) => start > (from[at] ?? 0));
    this.counts = counting && new CountPublisher(table, counting.epoch, gaps);
    this.trails = ranges.map(createTrail);
    const lost = ranges.some(({ start }, at) => start > (known[at] ?? 0));
    this.resumedMs = lost ? 'pending' : (sameKeys?.resumedMs ?? null);
    this.announced = sameKeys?.topicId === topicId && !lost && !changed && !recount;
    const standing = recount ? undefined : sameKeys;
    this.progress = { progressMs: standing?.progressMs ?? null, quiet: standing?.quiet ?? false };
    const { resumedMs } = this;
    this.published = {
      keyColumns,
      counting,
      topicId,
      positions: from,
      ...this.progress,
      resumedMs,
      log,
      marks: sameKeys?.marks ?? [],
    };
  }

  get dirty(): boolean {
    return this.urgent || this.hasNewKeys || this.progress.progressMs !== this.published.progressMs;
  }

  private get hasNewKeys(): boolean {
    return this.positions.some((position, at) => position !== this.published.positions[at]);
  }

  /** Whether a child may be waiting for what has not been published. */
  get urgent(): boolean {
    const { progress, published } = this;
    if (!this.announced || (progress.quiet && (!published.quiet || this.hasNewKeys))) return true;
    const windowOf = ({ grid, rules }: Table, { progressMs }: typeof progress): number =>
      progressMs === null ? -Infinity : grid.indexOf(progressMs - rules.graceMs);
    return this.children.some((child) => windowOf(child, progress) > windowOf(child, published));
  }

  add(partition: number, block: RowBlock): void {
    const { asParent, reads } = this.table;
    if (!asParent || block.offsets[block.count - 1] < this.positions[partition]) return;
    const keys = newsOf(this.table, block, reads.length, this.positions[partition], this.trails[partition]);
    this.counts?.add(partition, block, keys.counts ?? []);
    if (asParent.keepMs < Infinity) {
      const latestMs = keys.times.reduce((latest, time) => Math.max(latest, time), -Infinity);
      if (this.resumedMs === 'pending' && latestMs > -Infinity) this.resumedMs = latestMs;
      this.latestMs = Math.max(this.latestMs, latestMs, this.counts?.latestMs ?? -Infinity);
    }
    this.waiting.push(keys);
    this.waitingKeys += keys.times.length;
    if (this.waitingKeys >= KEYS_PER_BLOB) this.packKeys();
  }

  report(positions: readonly number[], progressMs: number, quiet: boolean): void {
    for (const [at, position] of positions.entries())
      this.positions[at] = Math.max(this.positions[at], position);
    const best = Math.max(progressMs, this.progress.progressMs ?? -Infinity);
    this.progress = { progressMs: Number.isFinite(best) ? best : null, quiet };
  }

  write(nowMs: number): void {
    this.packKeys();
    const { keyColumns, counting, topicId, log, marks } = this.published;
    const counts = this.counts?.take(keyColumns);
    if (counts) appendToLog(this.outbox, this.topics.keys, log, packBlob(JSON.stringify(counts), []));
    const progress: ParentProgress = {
      keyColumns,
      counting,
      topicId,
      positions: [...this.positions],
      ...this.progress,
      resumedMs: this.resumedMs,
    };
    this.expire(nowMs);
    writeSlot(this.outbox, this.topics.keys, 'progress', progress);
    this.published = { ...progress, log, marks };
    this.announced = true;
    writeSlot(this.outbox, this.topics.state, 'published', this.published);
  }

  private packKeys(): void {
    const { waiting, waitingKeys: keys, published } = this;
    if (keys > 0) {
      const header: KeysHeader = { keyColumns: published.keyColumns, keys };
      const flags = waiting.some(({ deleted }) => deleted)
        ? waiting.map(({ deleted, times }) => deleted ?? new Uint8Array(times.length))
        : [];
      const payload = [...waiting.map(({ times }) => times), ...waiting.map(({ words }) => words), ...flags];
      appendToLog(this.outbox, this.topics.keys, published.log, packBlob(JSON.stringify(header), payload));
    }
    this.waiting = [];
    this.waitingKeys = 0;
  }

  /** Keys go once no live window counts them and no replay can reach back to one that did. */
  private expire(nowMs: number): void {
    const { log, marks } = this.published;
    const { progressMs } = this.progress;
    const keepMs = this.table.asParent?.keepMs ?? Infinity;
    if (keepMs === Infinity || progressMs === null) return;
    // A time far ahead of the rest must not keep every later key for ever.
    const latestMs = Math.min(this.latestMs, Math.max(nowMs, progressMs) + DAY_MS);
    if (latestMs >= (marks.at(-1)?.latestMs ?? -Infinity) + DAY_MS && latestMs > -Infinity) {
      marks.push({ record: log.next, latestMs, writtenMs: nowMs });
    }
    const { historyMs } = this.contract;
    const margin = keepMs + historyMs + Math.max(...this.children.map(({ grid }) => grid.sizeMs));
    while (marks[0]?.latestMs < progressMs - margin && marks[0].writtenMs < nowMs - historyMs) {
      trimLog(this.outbox, this.topics.keys, log, marks[0].record);
      marks.shift();
    }
  }
}
