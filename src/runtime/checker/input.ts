/** Reads a table's topic into its engine and, if it is a parent, into its key publisher. */
import type { Position, TopicInfo } from '../../bus/port.ts';
import { openParcel } from '../../codecs/block-parcel.ts';
import type { RecordBatch } from '../../codecs/record-batch.ts';
import { requireColumns } from '../../core/contract/contract.ts';
import type { Closer, Observation } from '../../core/engine/closer.ts';
import type { TableEngine } from '../../core/engine/table-engine.ts';
import { FETCH_BYTES } from '../read.ts';
import { Scanners } from '../scanners.ts';
import type { Context } from '../task.ts';
import type { Delivery } from '../threads/messages.ts';
import type { Read, Wanted } from './intake.ts';
import type { KeyPublisher } from './key-publisher.ts';

/** Past this many open records or windows, partitions that are ahead wait for the rest. */
const OPEN_RECORDS = 500_000;
const OPEN_WINDOWS = 10_000;
/** Far enough back from the end to pass transaction markers. */
const TAIL_OFFSETS = 20;

export class Input {
  /** By partition: the next offset to fetch. */
  readonly offsets: number[];
  readonly verified: Set<string>;
  /** The table's event time when the backlog that it started with had been read. */
  caughtUpAtMs: number | undefined;
  private readonly scanners: Scanners;
  private readonly backlogEnds: number[];
  private readonly ends: number[];
  private recordBytes = 0;

  constructor(
    private readonly context: Context,
    private readonly engine: TableEngine,
    private readonly closer: Closer,
    private readonly publisher: KeyPublisher | undefined,
    info: TopicInfo | undefined,
    verified: readonly string[],
  ) {
    const { table, bookers } = engine;
    this.scanners = new Scanners(context.catalog, table, table.reads);
    // A table that has only now become a parent goes back for its keys.
    this.offsets = bookers.map(({ offset }, at) => Math.min(offset, publisher?.positions[at] ?? offset));
    const atStart = context.until ? context.until.topics.get(table.topic) : info;
    this.backlogEnds = bookers.map((_, at) =>
      atStart?.id === info?.id ? (atStart?.partitions[at]?.end ?? 0) : 0,
    );
    this.ends = [...this.backlogEnds];
    this.verified = new Set(verified);
    this.reportBacklog();
  }

  get readBacklog(): boolean {
    return this.offsets.every((offset, at) => offset >= this.backlogEnds[at]);
  }

  /** Whether every record that the engine has booked has also been offered to the publisher. */
  get abreast(): boolean {
    return this.offsets.every((offset, at) => offset >= this.engine.bookers[at].offset);
  }

  /** Checks the contract's columns against the newest schema on the topic. */
  async verifyColumns(): Promise<void> {
    if (this.unverified().length === 0) return;
    const tails = this.backlogEnds.flatMap((end, partition) =>
      end > this.offsets[partition]
        ? [this.positionOf(partition, Math.max(this.offsets[partition], end - TAIL_OFFSETS))]
        : [],
    );
    const fetched = await this.context.bus.fetch(tails, { maxBytes: FETCH_BYTES / 16, waitMs: 0 });
    const newest = fetched.flatMap(({ batches }) => batches).sort((a, b) => a.maxTimestamp - b.maxTimestamp);
    await this.verifyAgainst(newest);
  }

  wanted(offsets: readonly number[] = this.offsets): Wanted[] {
    const { engine } = this;
    if (this.context.commandsOnly) return [];
    const { grid, rules } = engine.table;
    const next = engine.nextWindow();
    // Reading through the window's end plus grace is what keeps a cycle of references from deadlocking.
    const enoughMs =
      next === undefined || (engine.pending < OPEN_RECORDS && engine.windows.size < OPEN_WINDOWS)
        ? Infinity
        : grid.startOf(next + 1) + rules.graceMs;
    return offsets.flatMap((offset, partition) => {
      const booker = engine.bookers[partition];
      const ahead = booker.frontierMs >= enoughMs && offset >= booker.offset;
      return ahead || offset >= this.stopOf(partition) ? [] : [this.wantedAt(partition, offset)];
    });
  }

  /** `askedMs` is when the fetch was sent: what it did not return had not arrived by then. */
  async take(
    positions: readonly Position[],
    results: readonly Read[],
    askedMs: number,
  ): Promise<Observation> {
    const { context, engine } = this;
    const caughtUp = this.offsets.map(() => false);
    let records = 0;
    for (const [at, { partition, offset }] of positions.entries()) {
      const { batches, delivery, next, end, highWatermark } = results[at];
      const to = Math.min(next, this.stopOf(partition));
      if (batches.length > 0) await this.verifyAgainst(batches);
      if (delivery) this.ingest(partition, delivery, to);
      else await this.scan(partition, batches, offset, to);
      const [batch] = batches;
      if (batch) this.recordBytes = batch.records.length / batch.count;
      records += to - offset;
      this.offsets[partition] = to;
      this.ends[partition] = Math.min(end, this.stopOf(partition));
      caughtUp[partition] = !context.until && to >= highWatermark;
    }
    if (this.readBacklog) this.caughtUpAtMs ??= engine.latestMs;
    context.onRead?.(engine.table.name, records, this.reportBacklog());
    return { atMs: askedMs, caughtUp, ended: this.offsets.map((offset, at) => offset >= this.stopOf(at)) };
  }

  private async scan(
    partition: number,
    batches: readonly RecordBatch[],
    from: number,
    to: number,
  ): Promise<void> {
    const { closer, publisher, scanners } = this;
    const booker = this.engine.bookers[partition];
    const nowMs = this.context.now();
    const booked = Math.min(Math.max(from, booker.offset), to);
    if (batches.length > 0) {
      await scanners.scan(booker, batches, from, booked, (block) => publisher?.add(partition, block));
      await scanners.scan(booker, batches, booked, to, (block) => {
        publisher?.add(partition, block);
        closer.ingest(partition, block, nowMs);
      });
    }
    booker.reach(to);
  }

  private reportBacklog(): number {
    const { context, engine, ends, offsets } = this;
    const behind = ends.reduce((sum, end, at) => sum + Math.max(0, end - offsets[at]), 0);
    if (!context.commandsOnly) context.threads?.report(engine.table.name, behind, behind * this.recordBytes);
    return behind;
  }

  private ingest(partition: number, delivery: Delivery, to: number): void {
    const nowMs = this.context.now();
    for (const parcel of delivery.parcels) {
      const block = openParcel(parcel);
      this.publisher?.add(partition, block);
      this.closer.ingest(partition, block, nowMs);
    }
    this.engine.bookers[partition].reach(to);
    this.context.threads?.recycle(delivery);
  }

  private wantedAt(partition: number, offset: number): Wanted {
    const booker = this.engine.bookers[partition];
    const { rules, until } = booker.rulesAt(offset);
    const position = this.positionOf(partition, offset);
    const isPlain = until === Infinity && offset >= booker.offset && this.unverified().length === 0;
    return isPlain ? { ...position, plain: { rules, stop: this.stopOf(partition) } } : position;
  }

  private unverified() {
    return this.engine.table.mentions.filter(({ column }) => !this.verified.has(column));
  }

  private async verifyAgainst(batches: readonly RecordBatch[]): Promise<void> {
    const unverified = this.unverified();
    if (unverified.length === 0) return;
    const { table } = this.engine;
    const columns = await (await this.scanners.scannerFor(table.rules)).columns(batches);
    if (!columns) return;
    requireColumns(
      this.context.contract,
      unverified,
      columns,
      table.schemaFile ?? `the schema on topic ${table.topic}`,
    );
    for (const { column } of unverified) this.verified.add(column);
  }

  private stopOf(partition: number): number {
    return this.context.until ? this.backlogEnds[partition] : Infinity;
  }

  private positionOf(partition: number, offset: number): Position {
    return { topic: this.engine.table.topic, partition, offset };
  }
}
