import { randomUUID } from 'node:crypto';
import { Kafka, logLevel } from 'kafkajs';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import type { Bus, TopicSpec, Write } from '../../../src/bus/port.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { recordsOf } from '../../../src/codecs/record-batch.ts';

export const NOW = { maxBytes: 1 << 20, waitMs: 0 };
export const unique = (label: string) => `${label}-${randomUUID().slice(0, 8)}`;
export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 60_000, interval: 25 });
export const at = (topic: string, offset = 0, partition = 0) => ({ topic, partition, offset });
export const lines = (text: string) => text.split('\n').filter(Boolean);

export function write(topic: string, values: string[], partition = 0): Write {
  const builder = new BatchBuilder();
  for (const value of values) builder.add(Buffer.from('key'), Buffer.from(value), Date.now());
  return { topic, partition, batches: builder.finish() };
}

/** The values of partition 0, from `from` to the last stable offset. */
export async function readValues(bus: Bus, topic: string, { from = 0, maxBytes = NOW.maxBytes } = {}) {
  const values: string[] = [];
  for (let offset = from; ; ) {
    const [fetched] = await bus.fetch([at(topic, offset)], { maxBytes, waitMs: 0 });
    expect(fetched.outOfRange).toBe(false);
    for (const record of recordsOf(fetched.batches, offset)) values.push(String(record.value));
    if (fetched.next >= fetched.end) return values;
    expect(fetched.next).toBeGreaterThan(offset);
    offset = fetched.next;
  }
}

/** Waits until no transaction is open on the topic, and gives partition 0's end. */
export function settled(bus: Bus, topic: string) {
  return eventually(async () => {
    const [info] = await bus.describe([topic]);
    const { end, highWatermark } = info?.partitions[0] ?? expect.fail(`${topic} is missing`);
    expect(end).toBe(highWatermark);
    return end;
  });
}

/** Our bus and stock kafkajs, connected for the length of a `describe` block. */
export function useClients(brokers: () => string[]) {
  const stock = new Kafka({ brokers, logLevel: logLevel.NOTHING });
  const clients = {
    stock,
    admin: stock.admin(),
    bus: undefined as unknown as Bus,
    async newTopic(spec: Omit<TopicSpec, 'name'> = {}, settings: Record<string, string> = {}) {
      const name = unique('topic');
      const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
      if (configEntries.length > 0) {
        const topics = [{ topic: name, numPartitions: 1, configEntries }];
        await clients.admin.createTopics({ topics, waitForLeaders: false });
      }
      await clients.bus.ensureTopics([{ name, partitions: 1, ...spec }]);
      return name;
    },
  };
  beforeAll(async () => {
    clients.bus = await connectKafka({ brokers: brokers(), clientId: 'test' });
    await clients.admin.connect();
  });
  afterAll(() => Promise.all([clients.bus.close(), clients.admin.disconnect()]));
  return clients;
}
