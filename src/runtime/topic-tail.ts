/** Follows whole topics, through added partitions, retention and a topic that is missing or made again. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Bus, Position } from '../bus/port.ts';
import { type LogRecord, recordsOf } from '../codecs/record-batch.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import { FETCH_BYTES } from './read.ts';

const DESCRIBE_EVERY_MS = 10 * SECOND_MS;
const SETTLE_WAIT_MS = 100;
/** A search by time stops when it is this near. */
const SEEK_OFFSETS = 500;

/** By topic: where to read next in each partition. Plain JSON. */
export type Bookmarks = Record<string, { topicId: string; offsets: number[] }>;

export interface TailOptions {
  /** Where an earlier tail stopped. Other topics are read from their start. */
  readonly from?: Bookmarks;
  /** Leaves out the records written before this. */
  readonly sinceMs?: number;
  /** Called when retention has taken offsets before they were read. */
  onLoss?(position: Position, start: number): void;
}

export interface TailRecord extends LogRecord {
  readonly topic: string;
}

export class TopicTail {
  /** Whether the last poll reached the end of every partition. */
  drained = false;
  private readonly places: Map<string, Bookmarks[string]>;
  private readonly topics: string[];
  private describedMs = -Infinity;

  constructor(
    private readonly bus: Bus,
    topics: readonly string[],
    private readonly options: TailOptions = {},
  ) {
    this.topics = [...new Set(topics)];
    const known = Object.entries(structuredClone(options.from ?? {}));
    this.places = new Map(known.filter(([topic]) => topics.includes(topic)));
  }

  get bookmarks(): Bookmarks {
    return structuredClone(Object.fromEntries(this.places));
  }

  /** The next records, in order within each partition. It waits up to `waitMs` for some. */
  async poll(waitMs: number): Promise<TailRecord[]> {
    const isMissing = this.places.size < this.topics.length;
    if (isMissing || performance.now() - this.describedMs >= DESCRIBE_EVERY_MS) await this.describe();
    const positions = [...this.places].flatMap(([topic, { offsets }]) =>
      offsets.map((offset, partition) => ({ topic, partition, offset })),
    );
    if (positions.length === 0) await delay(waitMs);
    const fetched = positions.length
      ? await this.bus.fetch(positions, { maxBytes: FETCH_BYTES, waitMs })
      : [];
    this.drained = fetched.every(({ next, end, outOfRange }) => !outOfRange && next >= end);
    const { sinceMs = -Infinity } = this.options;
    return positions.flatMap(({ topic, partition, offset }, at) => {
      const { batches, next, outOfRange } = fetched[at];
      const place = this.places.get(topic);
      if (outOfRange || !place) this.describedMs = -Infinity;
      else place.offsets[partition] = next;
      return [...recordsOf(batches, offset)]
        .filter(({ timestamp }) => timestamp >= sinceMs)
        .map((record) => ({ ...record, topic }));
    });
  }

  /** Reads at least what the topics hold now. With `settled`, also the transactions that are open now. */
  async *toEnd(settled = false): AsyncGenerator<TailRecord[]> {
    const infos = await this.describe();
    const isReached = (): boolean =>
      this.topics.every((topic, at) => {
        const place = this.places.get(topic);
        if (!place || place.topicId !== infos[at]?.id) return true;
        return infos[at].partitions.every(
          ({ end, highWatermark }, partition) => place.offsets[partition] >= (settled ? highWatermark : end),
        );
      });
    while (!isReached()) yield await this.poll(SETTLE_WAIT_MS);
    this.drained = true;
  }

  private async describe() {
    const infos = await this.bus.describe(this.topics);
    this.describedMs = performance.now();
    for (const [at, topic] of this.topics.entries()) {
      const info = infos[at];
      const place = this.places.get(topic);
      const known = place && place.topicId === info?.id ? place.offsets : [];
      const offsets: number[] = [];
      for (const [partition, { start, end, highWatermark }] of info?.partitions.entries() ?? []) {
        const offset = known[partition] ?? (await this.seek({ topic, partition, offset: start }, end));
        if (offset < start) this.options.onLoss?.({ topic, partition, offset }, start);
        offsets.push(offset < start || offset > highWatermark ? start : offset);
      }
      if (info) this.places.set(topic, { topicId: info.id, offsets });
      else this.places.delete(topic);
    }
    return infos;
  }

  /** An offset shortly before `sinceMs`, by bisection: our records are stamped when they are written. */
  private async seek(first: Position, end: number): Promise<number> {
    const { sinceMs } = this.options;
    let [low, high] = [first.offset, end];
    while (sinceMs !== undefined && high - low > SEEK_OFFSETS) {
      const offset = Math.floor((low + high) / 2);
      const [{ batches }] = await this.bus.fetch([{ ...first, offset }], { maxBytes: 1, waitMs: 0 });
      if (batches.length > 0 && batches[0].maxTimestamp < sinceMs) low = offset;
      else high = offset;
    }
    return Math.max(first.offset, low - SEEK_OFFSETS);
  }
}
