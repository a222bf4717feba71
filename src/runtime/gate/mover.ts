/** Copies rows: from the input to the clean or quarantine topic, and on release from quarantine to clean. */
import { type LogRecord, recordsOf } from '../../codecs/record-batch.ts';
import type { Table } from '../../core/contract/table.ts';
import { noticeOf } from '../../core/engine/notice.ts';
import { SentinelError } from '../../core/errors.ts';
import { iso } from '../../core/time/duration.ts';
import type { Outbox } from '../outbox.ts';
import { FETCH_BYTES } from '../read.ts';
import { Scanners } from '../scanners.ts';
import { gatedTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';
import { type GateMarks, splitMarks, UNDECODABLE_REASON, withMarks } from './headers.ts';
import { rebook, type Stretch } from './rebook.ts';
import type { GateState, Held, Routed } from './state.ts';

type Output = 'clean' | 'quarantine';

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
    if (position.offset >= judgedTo) return false;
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
      for (const record of recordsOf(batches, from)) {
        const { own = [], marks } = splitMarks(record) ?? {};
        const window = marks && marks.reason !== UNDECODABLE_REASON && windows.get(marks.window);
        if (!window || window.rows === 0 || record.offset < (window.quarantineFrom[partition] ?? 0)) continue;
        this.copy('clean', partition, { ...record, headers: own }, { ...marks, reason: 'RELEASED' });
        window.rows--;
        state.passed++;
      }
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
    const { state, table } = this;
    let window: Routed | undefined;
    let held: Held | undefined;
    let start = '';
    let at = 0;
    for (const record of recordsOf(batches, state.positions[partition])) {
      if (at === places.length) break;
      if (!window || places[at] < window.startMs || places[at] >= window.endMs) {
        window = this.windowAt(places[at]);
        held = undefined;
        start = iso(window.startMs);
      }
      const broken = undecodable[at++];
      const passes = window.fate === 'pass' && !broken;
      const released = passes && window.status !== 'OK' && window.status !== 'WARN';
      const reason = broken ? UNDECODABLE_REASON : released ? 'RELEASED' : window.status;
      const source = `${table.topic}:${partition}:${record.offset}`;
      this.copy(passes ? 'clean' : 'quarantine', partition, record, { source, window: start, reason });
      if (broken) state.undecodable++;
      else if (passes) state.passed++;
      else if (window.fate === 'discard') state.discarded++;
      else {
        held ??= this.heldOf(window);
        held.rows++;
      }
    }
  }

  private copy(output: Output, partition: number, record: LogRecord, marks: GateMarks): void {
    const partitions = this.ends[output].length;
    if (partitions === 0) throw new SentinelError('gone', `Topic ${this.topics[output]} does not exist.`);
    const { key, value, timestamp, headers } = record;
    this.outbox
      .builder(this.topics[output], partition % partitions)
      .add(key, value, timestamp, withMarks(headers, marks));
    this.outbox.bytes +=
      (key?.length ?? 0) + (value?.length ?? 0) + marks.source.length + marks.window.length;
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
