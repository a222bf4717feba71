/** Copies rows: from the input to the clean or quarantine topic, and on release from quarantine to clean. */
import type { BatchBuilder } from '../../codecs/batch-builder.ts';
import { visitRecords } from '../../codecs/record-batch.ts';
import type { Table } from '../../core/contract/table.ts';
import { noticeOf } from '../../core/engine/notice.ts';
import { SentinelError } from '../../core/errors.ts';
import { isHalted } from '../../core/policy/halt.ts';
import { iso } from '../../core/time/duration.ts';
import type { Outbox } from '../outbox.ts';
import { FETCH_BYTES } from '../read.ts';
import { Scanners } from '../scanners.ts';
import { gatedTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';
import { Marker, MarkReader, RELEASED_REASON, UNDECODABLE_REASON } from './headers.ts';
import { rebook, type Stretch } from './rebook.ts';
import type { GateState, Held, Routed } from './state.ts';

type Output = 'clean' | 'quarantine';

/** The rows of a stretch that share a window and a way out. */
interface Lane {
  readonly window: Routed;
  readonly broken: boolean;
  readonly marker: Marker;
  readonly builder: BatchBuilder;
  rows: number;
}

export class Mover {
  private readonly scanners: Scanners;
  private readonly topics: Record<Output, string>;
  /** By partition, as they were before this transaction. */
  private ends: Record<Output, number[]> = { clean: [], quarantine: [] };

  constructor(
    private readonly context: Context,
    private readonly table: Table,
    private readonly state: GateState,
    private readonly outbox: Outbox,
  ) {
    this.scanners = new Scanners(context.catalog, table, []);
    this.topics = gatedTopics(table);
  }

  /** Creates the two output topics in the input's image. Returns the input's id, if it exists. */
  async prepare(): Promise<string | undefined> {
    const { bus } = this.context;
    const { clean, quarantine } = this.topics;
    const [input, ...known] = await bus.describe([this.table.topic, clean, quarantine]);
    let outputs = known;
    if (input && outputs.some((output) => !output)) {
      const partitions = input.partitions.length;
      await bus.ensureTopics([
        { name: clean, partitions, retentionMs: await bus.retentionMs(this.table.topic) },
        // Held rows keep their timestamps, and may wait for a person longer than any retention.
        { name: quarantine, partitions, retentionMs: Infinity },
      ]);
      outputs = await bus.describe([clean, quarantine]);
    }
    const [cleanEnds, quarantineEnds] = outputs.map(
      (output) => output?.partitions.map(({ end }) => end) ?? [],
    );
    this.ends = { clean: cleanEnds, quarantine: quarantineEnds };
    return input?.id;
  }

  /** Moves one stretch of a partition. Returns whether it has more rows before `throughMs`. */
  async route(partition: number, throughMs: number): Promise<boolean> {
    const { context, table, state } = this;
    const position = { topic: table.topic, partition, offset: state.positions[partition] };
    const judgedTo = state.judgedTo[partition];
    if (position.offset >= judgedTo || isHalted(state.halted, partition)) return false;
    const script = state.scripts[partition];
    const stretch = await rebook(context, this.scanners, script, { position, judgedTo, throughMs });
    if (!stretch) return this.skipLost(partition);
    this.copyStretch(partition, stretch);
    state.scripts[partition] = stretch.script;
    state.positions[partition] = stretch.next;
    return !stretch.blocked && stretch.script.cursor.offset > script.cursor.offset;
  }

  /** Moves one fetch of a release. */
  async release(releasing: NonNullable<GateState['releasing']>): Promise<void> {
    const { context, state, table } = this;
    const windows = new Map(releasing.windows.map((window) => [iso(window.startMs), window]));
    const positions = releasing.offsets.map((offset, partition) => ({
      topic: this.topics.quarantine,
      partition,
      offset,
    }));
    const results = await context.bus.fetch(positions, {
      maxBytes: context.fetchBytes ?? FETCH_BYTES,
      waitMs: 100,
    });
    const [info] = results.some(({ outOfRange }) => outOfRange)
      ? await context.bus.describe([this.topics.quarantine])
      : [];
    let more = false;
    results.forEach(({ batches, next, highWatermark, outOfRange }, partition) => {
      const from = releasing.offsets[partition];
      const reader = new MarkReader();
      let clean: BatchBuilder | undefined;
      visitRecords(batches, from, (cursor) => {
        const marks = reader.read(cursor);
        const window = marks && marks.reason !== UNDECODABLE_REASON && windows.get(marks.window);
        if (!window || window.rows === 0 || cursor.offset < (window.quarantineFrom[partition] ?? 0)) return;
        clean ??= this.builderFor('clean', partition);
        this.outbox.bytes += reader.release(cursor, clean);
        window.rows--;
        state.passed++;
      });
      releasing.offsets[partition] = outOfRange
        ? Math.max(from, info?.partitions[partition]?.start ?? 0)
        : next;
      more ||= outOfRange ? releasing.offsets[partition] > from : next < highWatermark;
    });

    const missing = releasing.windows.filter(({ rows }) => rows > 0);
    if (more && missing.length > 0) return;
    for (const { rows, startMs } of missing) {
      const message = `${rows} held rows of the window at ${iso(startMs)} are no longer in ${this.topics.quarantine}, and count as discarded. Check its retention.`;
      this.outbox.publish(noticeOf(context.contract, table, 'held-rows-lost', iso(startMs), message));
      state.discarded += rows;
    }
    state.releasing = null;
  }

  private copyStretch(partition: number, { batches, places, undecodable }: Stretch): void {
    const { state, outbox } = this;
    const lanes = new Map<Routed, Lane>();
    const brokenLanes = new Map<Routed, Lane>();
    let lane: Lane | undefined;
    let at = 0;
    visitRecords(batches, state.positions[partition], (cursor) => {
      if (at === places.length) return false;
      const place = places[at];
      const broken = undecodable[at++];
      if (!lane || lane.broken !== broken || place < lane.window.startMs || place >= lane.window.endMs) {
        const window = this.windowAt(place);
        const known = broken ? brokenLanes : lanes;
        lane = known.get(window) ?? this.openLane(partition, window, broken);
        known.set(window, lane);
      }
      outbox.bytes += lane.marker.copy(cursor, lane.builder);
      lane.rows++;
      return true;
    });
    for (const { rows } of brokenLanes.values()) state.undecodable += rows;
    for (const { window, rows } of lanes.values()) {
      if (window.fate === 'pass') state.passed += rows;
      else if (window.fate === 'discard') state.discarded += rows;
      else this.heldOf(window).rows += rows;
    }
  }

  private openLane(partition: number, window: Routed, broken: boolean): Lane {
    const passes = window.fate === 'pass' && !broken;
    const released = passes && window.status !== 'OK' && window.status !== 'WARN';
    const reason = broken ? UNDECODABLE_REASON : released ? RELEASED_REASON : window.status;
    const marker = new Marker(this.table.topic, partition, iso(window.startMs), reason, window.tagging);
    const builder = this.builderFor(passes ? 'clean' : 'quarantine', partition);
    return { window, broken, marker, builder, rows: 0 };
  }

  private builderFor(output: Output, partition: number): BatchBuilder {
    const partitions = this.ends[output].length;
    if (partitions === 0) throw new SentinelError('gone', `Topic ${this.topics[output]} does not exist.`);
    return this.outbox.builder(this.topics[output], partition % partitions);
  }

  private windowAt(placeMs: number): Routed {
    const { windows } = this.state;
    let low = 0;
    for (let high = windows.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (windows[middle].endMs <= placeMs) low = middle + 1;
      else high = middle;
    }
    if (!(windows[low]?.startMs <= placeMs)) {
      const { grid } = this.table;
      const index = grid.indexOf(placeMs);
      const startMs = Math.max(grid.startOf(index), windows[low - 1]?.endMs ?? -Infinity);
      const endMs = Math.min(grid.startOf(index + 1), windows[low]?.startMs ?? Infinity);
      windows.splice(low, 0, { startMs, endMs, status: 'UNJUDGED', fate: 'hold' });
    }
    return windows[low];
  }

  private heldOf({ startMs, endMs, status }: Routed): Held {
    const known = this.state.held.findLast((held) => held.startMs === startMs);
    if (known) return known;
    const held = {
      startMs,
      endMs,
      status,
      rows: 0,
      quarantineFrom: this.ends.quarantine,
      cleanFrom: this.ends.clean,
    };
    this.state.held.push(held);
    return held;
  }

  private async skipLost(partition: number): Promise<boolean> {
    const { context, table, state } = this;
    const [info] = await context.bus.describe([table.topic]);
    const script = state.scripts[partition];
    const start = info?.partitions[partition]?.start ?? 0;
    const resumeAt = start > script.cursor.offset ? start : state.judgedTo[partition];
    this.reportLost(partition, resumeAt);
    state.scripts[partition] = { ...script, cursor: { ...script.cursor, offset: resumeAt } };
    return true;
  }

  /** Gives up the partition's rows before `resumeAt`, which the input topic no longer has. */
  reportLost(partition: number, resumeAt: number): void {
    const { context, table, state } = this;
    const from = state.positions[partition];
    if (!(resumeAt > from)) return;
    const message = `Offsets ${from} to ${resumeAt - 1} of ${table.topic} partition ${partition} were deleted before the gate moved them. Raise the topic's retention.`;
    this.outbox.publish(
      noticeOf(
        context.contract,
        table,
        'gate-offsets-lost',
        `${state.topicId}/${partition}/${from}`,
        message,
      ),
    );
    state.positions[partition] = resumeAt;
  }
}
