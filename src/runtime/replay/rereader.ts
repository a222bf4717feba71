import type { TopicInfo } from '../../bus/port.ts';
import type { Script } from '../../core/engine/decisions.ts';
import type { TableEngine } from '../../core/engine/table-engine.ts';
import { SentinelError } from '../../core/errors.ts';
import { FETCH_BYTES } from '../read.ts';
import { Scanners } from '../scanners.ts';
import type { Context } from '../task.ts';

/** Feeds a replay's engine no further than the next window needs, so that memory stays as it was live. */
export class Rereader {
  private readonly scanners: Scanners;
  private readonly offsets: number[];

  constructor(
    private readonly context: Context,
    private readonly engine: TableEngine,
    private readonly scripts: readonly Script[],
    private readonly info: TopicInfo,
  ) {
    this.scanners = new Scanners(context.catalog, engine.table, engine.table.reads);
    this.offsets = engine.bookers.map(({ offset }) => offset);
  }

  /** With Infinity, it reads on past what was read live, to the end of the topic. */
  async readPast(timeMs: number): Promise<void> {
    const { engine } = this;
    for (const [partition, booker] of engine.bookers.entries()) {
      const { end } = this.info.partitions[partition];
      const last = timeMs === Infinity ? end : this.scripts[partition].recordedTo;
      while (booker.frontierMs < timeMs && booker.offset < last) {
        if (this.offsets[partition] >= end) {
          booker.settle(engine.latestMs, Infinity);
          break;
        }
        await this.readMore(partition, booker.heldRecords > 0 ? end : last);
      }
    }
  }

  private async readMore(partition: number, limit: number): Promise<void> {
    const { context, engine } = this;
    const { name, topic } = engine.table;
    const booker = engine.bookers[partition];
    const offset = this.offsets[partition];
    const options = { maxBytes: context.fetchBytes ?? FETCH_BYTES, waitMs: 100 };
    const [fetched] = await context.bus.fetch([{ topic, partition, offset }], options);
    if (fetched.outOfRange) {
      throw new SentinelError(
        'gone',
        `${name}: the rows are gone. The replay needs ${topic} partition ${partition} from offset ${offset}, ` +
          `and it now starts at ${this.info.partitions[partition].start}. To reach further back in future, raise the topic's retention.`,
      );
    }
    const to = Math.min(fetched.next, limit);
    const nowMs = context.now();
    await this.scanners.scan(booker, fetched.batches, offset, to, (block) =>
      engine.ingest(partition, block, nowMs),
    );
    booker.reach(to);
    this.offsets[partition] = to;
    context.onRead?.(name, to - offset, limit - to);
  }
}
