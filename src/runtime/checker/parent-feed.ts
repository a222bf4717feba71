/** A child's view of one parent, read from the parent's keys topic wherever the parent runs. */

import type { Fetched, Position, TopicInfo } from '../../bus/port.ts';
import { recordsOf } from '../../codecs/record-batch.ts';
import { tableOf } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import type { Parent } from '../../core/counts/parent.ts';
import type { TableEngine } from '../../core/engine/table-engine.ts';
import { FETCH_BYTES } from '../read.ts';
import { addSeedKeys } from '../seed-keys.ts';
import { type Blob, BlobAssembler } from '../state/blob.ts';
import type { ParentProgress } from '../state/checkpoint.ts';
import { keyColumnsOf, type ParentView } from '../state/journal.ts';
import { stateTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';
import { countingOf } from './count-publisher.ts';
import type { KeysHeader } from './key-publisher.ts';

export class ParentFeed {
  private offset = 0;
  /** The end of the last blob that was taken in whole. */
  private seenTo = 0;
  /** Where the topic ended when this feed opened. The last owner may have seen that much, and a view never shrinks. */
  private openedAt = 0;
  private progress: ParentProgress | undefined;
  private target: { readyThroughMs: number; info: TopicInfo | undefined } | undefined;
  private readonly child: Table;
  private readonly assembler: BlobAssembler;
  private readonly topic: string;

  private constructor(
    private readonly context: Context,
    private readonly engine: TableEngine,
    readonly parent: Table,
    private readonly index: Parent,
  ) {
    this.child = engine.table;
    this.topic = stateTopics(context.contract, parent).keys;
    this.assembler = new BlobAssembler(this.topic);
  }

  static async openAll(context: Context, engine: TableEngine): Promise<ParentFeed[]> {
    const feeds: ParentFeed[] = [];
    for (const [name, index] of engine.parents) {
      const parent = tableOf(context.contract, name);
      await addSeedKeys(context.contract, parent, index);
      const feed = new ParentFeed(context, engine, parent, index);
      const [info] = await context.bus.describe([feed.topic]);
      feed.offset = info?.partitions[0].start ?? 0;
      feed.openedAt = info?.partitions[0].end ?? 0;
      feeds.push(feed);
    }
    return feeds;
  }

  get position(): Position {
    return { topic: this.topic, partition: 0, offset: this.offset };
  }

  /** Takes the records before `until`. */
  take(fetched: Fetched, until = Infinity): void {
    for (const record of recordsOf(fetched.batches, this.offset)) {
      if (record.offset >= until) break;
      const blob = this.assembler.add(record);
      if (blob) this.takeBlob(blob);
    }
    this.offset = Math.min(fetched.next, until);
  }

  /** For a replay: sees the parent as a live window saw it, or with no `view`, as it is now. */
  async rewindTo(window: number, view: ParentView | undefined): Promise<void> {
    const until = view?.offset ?? Infinity;
    while (this.offset < until) {
      const [fetched] = await this.context.bus.fetch([this.position], { maxBytes: FETCH_BYTES, waitMs: 0 });
      if (fetched.outOfRange) break;
      this.take(fetched, until);
      if (this.offset >= fetched.end) break;
    }
    this.index.lacks = view ? view.lacks : this.lacks(window);
  }

  /** Whether the child may close a window that is ready. */
  async allows(window: number, nowMs: number): Promise<boolean> {
    const { child, parent, progress } = this;
    if (this.offset < this.openedAt) return false;
    const endMs = child.grid.startOf(window + 1);
    const bothScheduled = child.schedule !== undefined && parent.schedule !== undefined;
    // A load that is over brings nothing more for that day, whatever the grace.
    if ((progress?.progressMs ?? -Infinity) >= endMs + (bothScheduled ? 0 : child.rules.graceMs)) return true;

    const loadAwaited = bothScheduled && nowMs <= (child.schedule?.criticalAtMs(window) ?? 0);
    const stopped = this.context.until || child.static || parent.static || (progress?.quiet && !loadAwaited);
    if (!stopped || !progress) return false;
    const info = await this.targetFor(endMs, progress);
    if (progress.topicId !== (info?.id ?? null)) return false;
    return (info?.partitions ?? []).every(({ end }, partition) => progress.positions[partition] >= end);
  }

  /** What the child closes the window on. */
  view(window: number): ParentView {
    // A static child's one window is ready anew at each revision.
    if (this.child.static) this.target = undefined;
    this.index.lacks = this.lacks(window);
    return { table: this.parent.name, offset: this.seenTo, lacks: this.index.lacks };
  }

  /** The parent's end offsets at a moment when the window was ready. They stay put, so the parent can reach them. */
  private async targetFor(endMs: number, { topicId }: ParentProgress): Promise<TopicInfo | undefined> {
    const { bus, until } = this.context;
    if (until) return until.topics.get(this.parent.topic);
    if (!this.target || this.target.readyThroughMs < endMs || (this.target.info?.id ?? null) !== topicId) {
      const readyThroughMs = Math.max(endMs, this.engine.frontierMs);
      const [info] = await bus.describe([this.parent.topic]);
      this.target = { readyThroughMs, info };
    }
    return this.target.info;
  }

  private lacks(window: number): string | undefined {
    const { name, asParent } = this.parent;
    const resumedMs = this.progress?.resumedMs ?? null;
    if (resumedMs === null || !asParent || asParent.seedFile !== undefined) return undefined;
    if (resumedMs !== 'pending' && this.child.grid.startOf(window) - asParent.keepMs > resumedMs)
      return undefined;
    return `retention removed rows of ${name} before they were read; set seedKeys on ${name} to supply their keys`;
  }

  private takeBlob(blob: Blob): void {
    this.seenTo = blob.next;
    const header = blob.header<KeysHeader>();
    if (header.keyColumns !== keyColumnsOf(this.parent)) return;
    if ('keys' in header) {
      const payload = blob.payload();
      const times = new Float64Array(payload, 0, header.keys);
      const words = new Int32Array(payload, times.byteLength, header.keys * 2);
      const flags = new Uint8Array(payload, times.byteLength + words.byteLength);
      this.index.add({ times, words, deleted: flags.length > 0 ? flags : undefined });
    } else if ('counts' in header) {
      const { counts } = this.index;
      counts.add(header.counts, header.epoch);
      counts.lostThroughMs = Math.max(counts.lostThroughMs, header.lostThroughMs ?? -Infinity);
    } else if (header.counting?.what === countingOf(this.parent)) {
      this.progress = header;
    }
  }
}
