import { AT, parseBatch, RecordCursor } from '../../codecs/record-batch.ts';
import { SentinelError } from '../../core/errors.ts';
import type { Write } from '../port.ts';
import { batchBytes } from './batch-header.ts';
import { compact, compactionIsDue } from './compaction.ts';
import { expire } from './retention.ts';
import { SegmentWriter } from './segment-writer.ts';
import type { Change, LogState } from './state.ts';
import type { Store } from './store.ts';
import { existingPartition, existingTopic } from './topics.ts';

const SWEEP_EVERY_MS = 60_000;

/** Writes records, and does the upkeep that writing makes necessary. */
export class Appender {
  private sweptAtMs = -Infinity;

  constructor(private readonly store: Store) {}

  /** Commits the writes together with the changes from `also`, which may throw to refuse them. */
  append(writes: readonly Write[], also?: (state: LogState) => Change[]): Promise<void> {
    return this.store.inTurn(async () => {
      await this.upkeep(writes);
      await this.store.transact((state, ticket) => [
        ...(also?.(state) ?? []),
        ...this.write(state, ticket, writes),
      ]);
    });
  }

  /** Comes first, so that it frees space for the write and its failure is never taken for the write's. */
  private async upkeep(writes: readonly Write[]): Promise<void> {
    const { store } = this;
    const state = store.current();
    for (const write of writes) checkBatches(write, existingTopic(state, write.topic).compact);
    if (performance.now() - this.sweptAtMs >= SWEEP_EVERY_MS) {
      store.sweep();
      this.sweptAtMs = performance.now();
    }
    const due = writes.filter((write) => compactionIsDue(state, write));
    if (expire(state, Date.now()).length > 0) await store.transact((latest) => expire(latest, Date.now()));
    for (const place of due) await compact(store, place);
  }

  private write(state: LogState, ticket: number, writes: readonly Write[]): Change[] {
    const outputs = new Map<object, [Write, SegmentWriter]>();
    try {
      for (const write of writes) {
        const partition = existingPartition(state, write);
        let output = outputs.get(partition)?.[1];
        if (!output) {
          const tail = partition.open ? partition.segments.at(-1) : undefined;
          output = new SegmentWriter(
            this.store,
            existingTopic(state, write.topic),
            write.partition,
            ticket,
            tail,
          );
          outputs.set(partition, [write, output]);
        }
        output.write(write.batches, output.segments.at(-1)?.end ?? partition.end);
      }
      for (const [, output] of outputs.values()) output.flush();
    } catch (error) {
      for (const [, output] of outputs.values()) output.abandon();
      throw error;
    }
    return [...outputs.values()].flatMap(([{ topic, partition }, output]) =>
      output.segments.map((segment): Change => ({ type: 'segment', topic, partition, segment })),
    );
  }
}

/** One bad batch, once committed, would stop every reader of its partition. */
function checkBatches({ topic, batches }: Write, needsKeys: boolean): void {
  for (const bytes of batches) {
    if (bytes.length < AT.records || batchBytes(bytes, 0) !== bytes.length) {
      throw new SentinelError(
        'usage',
        `A write to "${topic}" is not one whole record batch. Use BatchBuilder.`,
      );
    }
    const batch = parseBatch(bytes);
    if (!needsKeys) continue;
    for (const record = new RecordCursor(batch); record.next(); ) {
      if (record.keyLength >= 0) continue;
      throw new SentinelError('usage', `The topic "${topic}" is compacted, so give every record a key.`);
    }
  }
}
