import type { Write } from '../bus/port.ts';
import { BatchBuilder } from '../codecs/batch-builder.ts';
import type { Header } from '../codecs/record-batch.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { SentinelEvent } from '../core/events.ts';
import { fingerprintText } from '../core/fingerprint.ts';
import { iso } from '../core/time/duration.ts';
import { cloudEventType, EVENT_TOPICS, type EventFormat, openEventFormat } from './event-format.ts';
import type { Context } from './task.ts';

/** The records of the next transaction. */
export class Outbox {
  /** The size of what waits, roughly. */
  bytes = 0;
  private events: SentinelEvent[] = [];
  private readonly builders = new Map<string, BatchBuilder[]>();

  private constructor(
    private readonly contract: Contract,
    private readonly partitions: ReadonlyMap<string, number>,
    private readonly now: () => number,
    private readonly format: EventFormat,
  ) {}

  static async open({ bus, contract, catalog, now }: Context): Promise<Outbox> {
    const topics = Object.values(EVENT_TOPICS).map((topic) => contract.topics[topic]);
    const infos = await bus.describe(topics);
    return new Outbox(
      contract,
      new Map(topics.map((topic, at) => [topic, infos[at]?.partitions.length ?? 1])),
      now,
      await openEventFormat(contract, catalog),
    );
  }

  get hasEvents(): boolean {
    return this.events.length > 0;
  }

  builder(topic: string, partition: number): BatchBuilder {
    const builders = this.builders.get(topic) ?? [];
    this.builders.set(topic, builders);
    builders[partition] ??= new BatchBuilder();
    return builders[partition];
  }

  put(
    topic: string,
    partition: number,
    key: string,
    value: Buffer | null,
    headers?: readonly Header[],
  ): void {
    // Retention goes by the real clock, also when the run's clock is simulated.
    this.builder(topic, partition).add(Buffer.from(key), value, Date.now(), headers);
    this.bytes += value?.length ?? 0;
  }

  /** As a CloudEvent in binary mode, keyed by table so that each table's events stay in order. */
  publish(event: SentinelEvent): void {
    const topic = this.contract.topics[EVENT_TOPICS[event.type]];
    const hash = new Int32Array(2);
    fingerprintText(event.table, hash, 0);
    const headers = Object.entries({
      ce_specversion: '1.0',
      ce_id: event.id,
      ce_source: `/stream-sentinel/${event.name}`,
      ce_type: cloudEventType(event.type),
      ce_subject: event.table,
      ce_time: iso(this.now()),
      'content-type': this.format.contentType,
    }).map(([name, value]): Header => [name, Buffer.from(value)]);
    const partition = (hash[0] >>> 0) % (this.partitions.get(topic) ?? 1);
    this.put(topic, partition, event.table, this.format.encode(event), headers);
    this.events.push(event);
  }

  take(): { writes: Write[]; events: SentinelEvent[] } {
    const writes = [...this.builders].flatMap(([topic, builders]) =>
      builders.flatMap((builder, partition) => {
        const batches = builder.finish();
        return batches.length > 0 ? [{ topic, partition, batches }] : [];
      }),
    );
    const { events } = this;
    // Builders grow to the size of a batch, too much to keep for each of many tables.
    this.builders.clear();
    this.events = [];
    this.bytes = 0;
    return { writes, events };
  }
}
