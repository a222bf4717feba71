/** Plays an estate's ticks onto the bus, and steps the real checker and gate between them. */
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import type { Estate } from '../../producers/estate/index.ts';
import type { EmbeddedLog } from '../bus/embedded/index.ts';
import type { Write } from '../bus/port.ts';
import { AT, readInt64 } from '../codecs/record-batch.ts';
import { tableOf } from '../core/contract/contract.ts';
import { DAY_MS, MINUTE_MS } from '../core/time/zone.ts';
import { sendCommand } from '../runtime/state/commands.ts';
import { gatedTopics, ownTopics } from '../runtime/state/topics.ts';
import type { Context } from '../runtime/task.ts';
import { settle, type Worker, workersFor } from '../runtime/worker.ts';
import type { CleanReader } from './demo-clean-reader.ts';
import type { Listeners } from './workspace.ts';

export class Stage {
  private nowMs: number;
  private readonly context: Context;
  private readonly workers: Worker[];
  /** The topics' ends at the last two midnights. */
  private readonly pastEnds: { topic: string; partition: number; offset: number }[][] = [];

  constructor(
    context: Context,
    private readonly estate: Estate,
    private readonly reader: CleanReader,
    private readonly log: EmbeddedLog | undefined,
  ) {
    this.nowMs = estate.nowMs;
    this.context = { ...context, now: () => this.nowMs };
    this.workers = workersFor(this.context, [checker, gate]);
  }

  async play({ onProgress, signal }: Listeners & { signal?: AbortSignal }): Promise<void> {
    const { bus, contract } = this.context;
    const { startMs, endMs, windowMs, partitions } = this.estate.settings;
    const inputs = [...contract.tables.values()].map(({ topic }) => ({
      name: topic,
      partitions,
    }));
    // Simulated times are long past, and any retention would delete the records at once.
    await bus.ensureTopics([
      ...inputs.map((topic) => ({ ...topic, retentionMs: Infinity })),
      ...ownTopics(contract),
    ]);
    await settle(this.workers);
    let day = 0;
    for (const { nowMs, writes, clears } of this.estate.ticks()) {
      signal?.throwIfAborted();
      for (const table of clears) {
        const request = { action: 'clear', table, who: 'the owner', why: 'morning round' } as const;
        await sendCommand(bus, contract, request, nowMs, 'morning');
      }
      await this.deliver(writes, nowMs);
      if (nowMs - startMs >= (day + 1) * DAY_MS) {
        day++;
        await this.endDay();
      }
      const total = (endMs - startMs) / windowMs;
      onProgress?.({
        task: 'simulating',
        done: Math.min(total, Math.floor((nowMs - startMs) / windowMs)),
        total,
        unit: 'windows',
      });
      await yieldTurn();
    }
    for (const worker of this.workers) await worker.stop();
  }

  private async deliver(writes: readonly Write[], nowMs: number): Promise<void> {
    const { bus, contract } = this.context;
    const arrivals = new Map<string, number>();
    for (const { topic, batches } of writes) {
      const arrivalMs = readInt64(batches[batches.length - 1], AT.maxTimestamp);
      arrivals.set(topic, Math.max(arrivalMs, arrivals.get(topic) ?? arrivalMs));
    }
    await bus.append(writes.map((write) => ({ ...write, topic: tableOf(contract, write.topic).topic })));
    // A table that fell silent well before the tick is read at that moment, or its silence would start late.
    for (const worker of this.workers.filter(({ role }) => role === checker)) {
      this.nowMs = arrivals.get(worker.table.name) ?? nowMs;
      if (this.nowMs < nowMs - MINUTE_MS) await settle([worker]);
    }
    this.nowMs = nowMs;
    await settle(this.workers);
  }

  /** Rows that are two days old have been judged, gated and read, and would only fill the disk. */
  private async endDay(): Promise<void> {
    const { log, context } = this;
    await this.reader.read();
    if (!log) return;
    const topics = [...context.contract.tables.values()].flatMap((table) =>
      table.gate ? [table.topic, gatedTopics(table).clean] : [table.topic],
    );
    const infos = await log.describe(topics);
    this.pastEnds.push(
      topics.flatMap((topic, at) =>
        (infos[at]?.partitions ?? []).map(({ end }, partition) => ({ topic, partition, offset: end })),
      ),
    );
    for (const position of (this.pastEnds.length > 2 && this.pastEnds.shift()) || [])
      await log.deleteBefore(position);
  }
}
