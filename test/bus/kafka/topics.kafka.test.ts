import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectKafka } from '../../../src/bus/kafka/index.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { at, eventually, NOW, readValues, settled, unique, useClients, write } from './fixtures.ts';

const brokers = kafkaBrokers() ?? [];

describe.skipIf(brokers.length === 0)('on a real broker', () => {
  const clients = useClients(() => brokers);

  async function deleteTopic(topic: string) {
    await clients.admin.deleteTopics({ topics: [topic] });
    await eventually(async () => expect(await clients.admin.listTopics()).not.toContain(topic));
  }

  test('deleted records put an old offset out of range, and describe shows the new start', async () => {
    const { bus, admin, newTopic } = clients;
    const topic = await newTopic();
    await bus.append([write(topic, ['a', 'b']), write(topic, ['c', 'd'])]);
    await admin.fetchTopicOffsets(topic); // kafkajs deletes only from topics that it has looked up
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '3' }] });
    expect(await bus.fetch([at(topic, 1)], NOW)).toMatchObject([{ outOfRange: true, next: 1, batches: [] }]);
    expect(await bus.describe([topic])).toMatchObject([{ partitions: [{ start: 3, end: 4 }] }]);
    expect(await readValues(bus, topic, { from: 3 })).toEqual(['d']);
  });

  test('deleting a topic wakes its readers and stops its writers', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic();
    const writer = await bus.openWriter(unique('writer'));
    await bus.append([write(topic, ['a'])]);
    const waiting = bus.fetch([at(topic, 1)], { ...NOW, waitMs: 60_000 });
    await deleteTopic(topic);
    expect(await waiting).toMatchObject([{ outOfRange: true }]);
    await expect(bus.append([write(topic, ['b'])])).rejects.toMatchObject({ code: 'gone' });
    await expect(writer.commit([write(topic, ['b'])])).rejects.toMatchObject({ code: 'gone' });
    await expect(bus.retentionMs(topic)).rejects.toMatchObject({ code: 'gone' });
  });

  test('a recreated topic has a new id, and takes writes from those who wrote to the old one', async () => {
    const { bus, admin, newTopic } = clients;
    const topic = await newTopic();
    const writer = await bus.openWriter(unique('writer'));
    await bus.append([write(topic, ['old'])]);
    await writer.commit([write(topic, ['old'])]);
    await settled(bus, topic);
    const [before] = await bus.describe([topic]);
    await deleteTopic(topic);
    await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false });
    await eventually(() => admin.fetchTopicOffsets(topic));
    await bus.append([write(topic, ['appended'])]);
    await writer.commit([write(topic, ['committed'])]);
    await settled(bus, topic);
    expect((await bus.describe([topic]))[0]?.id).not.toBe(before?.id);
    expect(await readValues(bus, topic)).toEqual(['appended', 'committed']);
  });

  test('added partitions can be described, written and read', async () => {
    const { bus, admin, newTopic } = clients;
    const topic = await newTopic();
    expect(await bus.fetch([at(topic, 0, 2)], NOW)).toMatchObject([{ outOfRange: true }]);
    await admin.createPartitions({ topicPartitions: [{ topic, count: 3 }] });
    await eventually(async () => expect((await bus.describe([topic]))[0]?.partitions).toHaveLength(3));
    await bus.append([write(topic, ['a'], 2)]);
    expect(await bus.fetch([at(topic, 0, 2)], NOW)).toMatchObject([{ outOfRange: false, next: 1 }]);
  });

  test('a topic that we create as compacted gets compacted, and reading passes what has gone', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic({ compact: true });
    const hoursAgo = (hours: number, value: string) => {
      const builder = new BatchBuilder();
      builder.add(Buffer.from('key'), Buffer.from(value), Date.now() - hours * 3_600_000);
      return { topic, partition: 0, batches: builder.finish() };
    };
    // The appender's last batch stays in the log as a bare header.
    await bus.append([hoursAgo(3, 'replaced'), hoursAgo(3, 'replaced')]);
    const writer = await bus.openWriter(unique('writer'));
    await writer.commit([hoursAgo(3, 'replaced')]);
    await writer.commit([hoursAgo(3, 'last of the old segment')]);
    await writer.commit([hoursAgo(-0.5, 'in the new segment')]);
    await eventually(async () => {
      expect(await readValues(bus, topic, { maxBytes: 1 })).toEqual([
        'last of the old segment',
        'in the new segment',
      ]);
    });
    expect(await bus.retentionMs(topic)).toBe(Infinity);
  });

  test('a batch that is too large is refused, and later appends still arrive', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic();
    for (const bytes of [2 << 20, 65 << 20]) {
      const refused = bus.append([write(topic, ['x'.repeat(bytes)])]);
      await expect(refused).rejects.toMatchObject({ code: 'limit', message: expect.stringContaining(topic) });
    }
    await bus.append([write(topic, ['small'])]);
    expect(await readValues(bus, topic)).toEqual(['small']);
  });

  test('appends that overlap arrive in the order they were made', async () => {
    const topic = await clients.newTopic();
    const values = Array.from({ length: 50 }, (_, n) => String(n));
    await Promise.all(values.map((value) => clients.bus.append([write(topic, [value])])));
    expect(await readValues(clients.bus, topic)).toEqual(values);
  });

  test('a hundred waiting readers hold up no other call, and each wakes for its own partition', async () => {
    const { bus, newTopic } = clients;
    const topic = await newTopic({ partitions: 100 });
    const woken: number[] = [];
    const partitions = [...Array(100).keys()];
    const waiting = partitions.map(async (partition) => {
      const [{ batches }] = await bus.fetch([at(topic, 0, partition)], { ...NOW, waitMs: 600_000 });
      woken.push(partition);
      return batches.length;
    });
    await bus.describe([topic]);
    await (await bus.openWriter(unique('writer'))).commit([write(topic, ['a'], 42)]);
    await waiting[42];
    expect(woken).toEqual([42]);
    await bus.append(partitions.map((partition) => write(topic, ['b'], partition)));
    expect(await Promise.all(waiting)).toEqual(partitions.map(() => 1));
  });

  test('more replicas than brokers are refused in the words of the cluster', async () => {
    const bus = await connectKafka({ brokers, clientId: 'test', replicationFactor: 99 });
    onTestFinished(() => bus.close());
    await expect(bus.ensureTopics([{ name: unique('topic') }])).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringMatching(/replication factor.* 99 /i),
    });
  });

  test('a process that closes its bus with a fetch in flight has nothing left open, and prints nothing', async () => {
    const program = `
      const [module, brokers, topic] = process.argv.slice(1);
      const bus = await (await import(module)).connectKafka({ brokers: brokers.split(','), clientId: 'test' });
      const fetching = bus.fetch([{ topic, partition: 0, offset: 0 }], { maxBytes: 1, waitMs: 600000 });
      const outcome = fetching.catch((error) => error.code);
      await bus.join({ group: topic, units: [], sessionTimeoutMs: 30000 });
      await bus.close();
      console.log(await outcome, process.getActiveResourcesInfo().filter((name) => name === 'Timeout'));`;
    const module = new URL('../../../src/bus/kafka/index.ts', import.meta.url).href;
    const args = ['--import', 'tsx', '--input-type=module', '-e', program, module, brokers.join()];
    const env = { ...process.env, KAFKAJS_LOG_LEVEL: 'debug', FORCE_COLOR: '0', NO_COLOR: undefined };
    const ran = promisify(execFile)(process.execPath, [...args, await clients.newTopic()], {
      env,
      timeout: 60_000,
    });
    expect(await ran).toEqual({ stdout: 'usage []\n', stderr: '' });
  });
});
