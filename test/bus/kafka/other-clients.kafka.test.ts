import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AT, ATTRIBUTE } from '../../../src/codecs/record-batch.ts';
import { runJava, TOOL } from '../../support/kafka/cluster.ts';
import { kafkaBrokers } from '../../support/kafka/index.ts';
import { hasJava, lacks, succeeds } from '../../support/kafka/java.ts';
import { at, eventually, lines, NOW, readValues, settled, unique, useClients, write } from './fixtures.ts';

const brokers = kafkaBrokers() ?? [];
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
const rows = (count: number) => Array.from({ length: count }, (_, n) => `row ${n}`);

describe.skipIf(brokers.length === 0)('beside other clients', () => {
  const clients = useClients(() => brokers);
  const bootstrap = ['--bootstrap-server', brokers.join()];

  /** An append, a commit, a commit that fails after writing, and another commit. */
  async function writeMixture() {
    const { bus, newTopic } = clients;
    const [topic, small, id] = [
      await newTopic(),
      await newTopic({}, { 'max.message.bytes': '200' }),
      unique('w'),
    ];
    await bus.append([write(topic, ['appended'])]);
    const writer = await bus.openWriter(id);
    await writer.commit([write(topic, ['first', 'second'])]);
    const failing = writer.commit([write(topic, ['aborted']), write(small, ['x'.repeat(500)])]);
    await expect(failing).rejects.toMatchObject({ code: 'limit' });
    await (await bus.openWriter(id)).commit([write(topic, ['last'])]);
    expect(await settled(bus, topic)).toBe(8); // five records and three markers
    return { topic, values: ['appended', 'first', 'second', 'last'] };
  }

  describe.skipIf(lacks('kcat', succeeds('kcat', '-V')))('kcat', () => {
    const kcat = (args: string[], input = '') =>
      execFileSync('kcat', ['-b', brokers.join(), '-q', ...args], { input, encoding: 'utf8' });

    test('reads what we committed, with checksums verified', async () => {
      const { topic, values } = await writeMixture();
      expect(lines(kcat(['-C', '-t', topic, '-e', '-X', 'check.crcs=true']))).toEqual(values);
    });

    test.each(CODECS)('writes %s batches that we read', async (codec) => {
      // The topic names the codec too: kcat sends plain batches when it doubts that a broker supports one.
      const topic = await clients.newTopic({}, { 'compression.type': codec === 'none' ? 'producer' : codec });
      kcat(['-P', '-t', topic, '-z', codec], rows(20_000).join('\n'));
      expect(await readValues(clients.bus, topic)).toEqual(rows(20_000));
    });
  });

  describe.skipIf(lacks('Java', hasJava()))("Apache Kafka's own", () => {
    const topics: Record<string, string> = {};
    const [a, b, c, idle] = ['a', 'b', 'c', 'idle'].map(unique);

    beforeAll(async () => {
      for (const name of [...CODECS, 'tangled', 'open']) {
        topics[name] = await clients.newTopic({}, { 'max.message.bytes': String(8 << 20) });
      }
      const send = (id: string, value: string) => `send ${id} ${topics.tangled} ${value}`;
      const steps = [
        ...CODECS.map((codec) => `bulk ${topics[codec]} ${codec} 130000`),
        // b aborts inside a, and c commits across both.
        ...[
          `begin ${a}`,
          send(a, 'aborted'),
          `begin ${b}`,
          send(b, 'aborted'),
          `begin ${c}`,
          send(c, 'kept-1'),
        ],
        ...[send(a, 'aborted'), send(b, 'aborted'), `abort ${b}`, `begin ${b}`, send(b, 'kept-2')],
        ...[send(a, 'aborted'), `abort ${a}`, send(c, 'kept-3'), `commit ${c}`, `commit ${b}`],
        // Two that overlap, and then one of their producers commits.
        ...[
          `begin ${a}`,
          send(a, 'aborted'),
          `begin ${b}`,
          send(b, 'aborted'),
          send(a, 'aborted'),
          `abort ${a}`,
        ],
        ...[send(b, 'aborted'), `abort ${b}`, `begin ${a}`, send(a, 'kept-4'), `commit ${a}`],
        ...[`begin ${idle}`, `send ${idle} ${topics.open} undecided`],
      ];
      await runJava(fileURLToPath(new URL('Feed.java', import.meta.url)), [brokers.join()], {
        input: steps.join('\n'),
      });
    });

    test.each(CODECS)('producer writes a %s batch of 130,000 records that we read', async (codec) => {
      const [{ batches }] = await clients.bus.fetch([at(topics[codec])], NOW);
      expect(batches).toMatchObject([{ count: 130_000 }]);
      expect(batches[0].attributes & ATTRIBUTE.compression).toBe(0);
      expect((await readValues(clients.bus, topics[codec])).join()).toBe(rows(130_000).join());
    });

    test('producers tangle their transactions, and from any offset we read only what was committed', async () => {
      const { bus } = clients;
      const end = await settled(bus, topics.tangled);
      const args = ['--topic', topics.tangled, '--from-beginning', '--isolation-level', 'read_committed'];
      const printing = ['--max-messages', '4', '--formatter-property', 'print.offset=true'];
      const java = lines(await runJava(TOOL.consoleConsumer, [...bootstrap, ...args, ...printing]))
        .map((line) => line.replace('Offset:', '').split('\t'))
        .map(([offset, value]) => ({ offset: Number(offset), value }));
      expect(java.map(({ value }) => value)).toEqual(['kept-1', 'kept-2', 'kept-3', 'kept-4']);
      for (let from = 0; from <= end; from++) {
        const expected = java.filter(({ offset }) => offset >= from).map(({ value }) => value);
        for (const maxBytes of [1, 3 * AT.records, NOW.maxBytes]) {
          expect(await readValues(bus, topics.tangled, { from, maxBytes })).toEqual(expected);
        }
      }
    });

    test("producers' aborted records leak through kafkajs's consumer, which is why we do not use it", async () => {
      await settled(clients.bus, topics.tangled);
      const consumer = clients.stock.consumer({ groupId: unique('group'), maxWaitTimeInMs: 50 });
      onTestFinished(() => consumer.disconnect());
      const seen: string[] = [];
      await consumer.subscribe({ topic: topics.tangled, fromBeginning: true });
      await consumer.run({ eachMessage: async ({ message }) => void seen.push(String(message.value)) });
      await eventually(() => expect(seen).toContain('kept-4'));
      expect(seen).toContain('aborted');
    });

    test('producer leaves a transaction open, which holds back later records until it ends', async () => {
      const { bus } = clients;
      await bus.append([write(topics.open, ['behind'])]);
      const range = { start: 0, end: 0, highWatermark: 2 };
      expect(await bus.describe([topics.open])).toMatchObject([{ partitions: [range] }]);
      expect(await bus.fetch([at(topics.open)], NOW)).toEqual([
        { ...range, batches: [], next: 0, outOfRange: false },
      ]);
      const waiting = bus.fetch([at(topics.open)], { ...NOW, waitMs: 60_000 });
      await bus.openWriter(idle);
      expect(await waiting).toMatchObject([{ batches: [{ baseOffset: 1 }], next: 3, end: 3 }]);
    });

    test('read-committed consumer reads what we committed', async () => {
      const { topic, values } = await writeMixture();
      const args = ['--topic', topic, '--from-beginning', '--isolation-level', 'read_committed'];
      expect(
        lines(await runJava(TOOL.consoleConsumer, [...bootstrap, ...args, '--max-messages', '4'])),
      ).toEqual(values);
    });

    test('lag tool shows our member and its lag', async () => {
      const { bus, newTopic } = clients;
      const [topic, group] = [await newTopic({ partitions: 2 }), unique('group')];
      await bus.append([write(topic, rows(10)), write(topic, rows(5), 1)]);
      const member = await bus.join({ group, units: [{ id: 'table', topic }], sessionTimeoutMs: 30_000 });
      const writer = await bus.openWriter(unique('writer'));
      await writer.commit([], { group, positions: [at(topic, 3), at(topic, 5, 1)] });
      const table = await runJava(TOOL.consumerGroups, [...bootstrap, '--describe', '--group', group]);
      await member.leave();
      const owner = [expect.stringMatching(/^test-/), expect.any(String), 'test'];
      expect(
        lines(table)
          .slice(1)
          .sort()
          .map((line) => line.trim().split(/ +/)),
      ).toEqual([
        [group, topic, '0', '3', '10', '7', ...owner],
        [group, topic, '1', '5', '5', '0', ...owner],
      ]);
    });
  });
});
