/** What every bus must do. It assumes nothing that Kafka does not give: offsets have gaps, and news is late. */
import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { Bus, Membership, TopicSpec, Write } from '../../src/bus/port.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { type LogRecord, recordsOf } from '../../src/codecs/record-batch.ts';
import { SentinelError } from '../../src/core/errors.ts';

const SESSION_MS = 3000;
const NOW = { maxBytes: 1 << 20, waitMs: 0 };
const LONG_WAIT = { maxBytes: 1 << 20, waitMs: 20_000 };

const unique = (label: string) => `${label}-${randomUUID().slice(0, 8)}`;
const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 45_000, interval: 25 });
const texts = (records: Iterable<LogRecord>) => [...records].map((record) => record.value?.toString());
const sorted = (...members: Membership[]) => members.flatMap((member) => [...member.assigned()]).sort();
const start = (topic: string, partition = 0) => ({ topic, partition, offset: 0 });

/** One batch, with each value as its own key. */
function write(topic: string, values: string[], partition = 0): Write {
  const builder = new BatchBuilder();
  for (const value of values) builder.add(Buffer.from(value.slice(0, 20)), Buffer.from(value), Date.now());
  return { topic, partition, batches: builder.finish() };
}

/** Reads up to the end that `describe` gives at the start. */
async function readAll(bus: Bus, topic: string, partition = 0, maxBytes = NOW.maxBytes) {
  const [info] = await bus.describe([topic]);
  const range = info?.partitions[partition] ?? expect.fail(`${topic} has no partition ${partition}`);
  const records: LogRecord[] = [];
  for (let offset = range.start; offset < range.end; ) {
    const [fetched] = await bus.fetch([{ topic, partition, offset }], { maxBytes, waitMs: 100 });
    expect(fetched.outOfRange).toBe(false);
    records.push(...recordsOf(fetched.batches, offset));
    offset = fetched.next;
  }
  return records;
}

/** Each call of `open` makes a new connection to the same log. */
export function busConformance(name: string, open: () => Promise<Bus>): void {
  describe(`${name} keeps the contract of a bus`, () => {
    let bus: Bus;
    let other: Bus;

    beforeEach(async () => {
      [bus, other] = await Promise.all([open(), open()]);
    });
    afterEach(() => Promise.all([bus.close(), other.close()]));

    async function newTopic(spec: Omit<TopicSpec, 'name'> = {}) {
      const topic = unique('topic');
      await bus.ensureTopics([{ name: topic, partitions: 1, ...spec }]);
      await eventually(async () => expect((await other.describe([topic]))[0]).toBeDefined());
      return topic;
    }

    const expectValues = (topic: string, values: string[], partition = 0) =>
      eventually(async () => expect(texts(await readAll(other, topic, partition))).toEqual(values));

    describe('topics', () => {
      test('are described in the order asked, and a missing one is not created by asking', async () => {
        const [one, three, missing] = [await newTopic(), await newTopic({ partitions: 3 }), unique('none')];
        const empty = { start: 0, end: 0, highWatermark: 0 };
        const infos = await bus.describe([three, missing, one]);
        expect(infos.map((info) => info?.partitions)).toEqual([[empty, empty, empty], undefined, [empty]]);
        expect(infos[0]?.id).not.toBe(infos[2]?.id);
        expect(await other.describe([three, missing, one])).toEqual(infos);
      });

      test('can be written as soon as they are ensured, also by two connections at once', async () => {
        const topic = unique('topic');
        await Promise.all(
          [bus, other].map(async (connection, partition) => {
            await connection.ensureTopics([{ name: topic, partitions: 2 }]);
            await connection.append([write(topic, [`to ${partition}`], partition)]);
          }),
        );
        for (const partition of [0, 1]) await expectValues(topic, [`to ${partition}`], partition);
      });

      test('that exist are left as they are', async () => {
        const topic = await newTopic({ partitions: 2, retentionMs: 3_600_000 });
        await bus.append([write(topic, ['kept'])]);
        await expectValues(topic, ['kept']);
        const [before] = await bus.describe([topic]);
        const fresh = unique('topic');
        await other.ensureTopics([{ name: topic, partitions: 5, retentionMs: 60_000 }, { name: fresh }]);
        const [after, created] = await other.describe([topic, fresh]);
        expect(after).toEqual(before);
        expect(created?.partitions.length).toBeGreaterThan(0);
        expect(await other.retentionMs(topic)).toBe(3_600_000);
      });

      test('with an illegal name are refused', async () => {
        await expect(bus.ensureTopics([{ name: 'no/slashes' }])).rejects.toBeInstanceOf(SentinelError);
      });

      test('when compacted, give the last value of each key', async () => {
        const topic = await newTopic({ compact: true });
        const builder = new BatchBuilder();
        for (const [key, value] of ['a1', 'b1', 'a2', 'c1', 'b']) {
          builder.add(Buffer.from(key), value ? Buffer.from(value) : null, Date.now());
        }
        await bus.append([{ topic, partition: 0, batches: builder.finish() }]);
        await eventually(async () => {
          const entries = (await readAll(other, topic)).map(({ key, value }) => [key, value?.toString()]);
          expect(Object.fromEntries(entries)).toEqual({ a: '2', c: '1' });
        });
      });
    });

    describe('append and fetch', () => {
      test('carry keys, values, headers and timestamps unchanged', async () => {
        const topic = await newTopic({ retentionMs: Infinity });
        expect(await bus.retentionMs(topic)).toBe(Infinity);
        const [bytes, none] = [Buffer.from([0, 255, 10, 30]), Buffer.alloc(0)];
        const headers = [['é', bytes] as const, ['é', null] as const, ['constructor', none] as const];
        const records = [
          { offset: 0, timestamp: 1_360_000_000_000, key: null, value: bytes, headers },
          { offset: 1, timestamp: 1_000, key: Buffer.alloc(4), value: null, headers: [] },
          { offset: 2, timestamp: Date.now(), key: none, value: none, headers: [] },
        ];
        const builder = new BatchBuilder();
        for (const record of records) builder.add(record.key, record.value, record.timestamp, record.headers);
        await bus.append([{ topic, partition: 0, batches: builder.finish() }]);
        await eventually(async () => expect(await readAll(other, topic)).toEqual(records));
      });

      test('keep order across batches, writes and calls, and describe keeps up', async () => {
        const topic = await newTopic({ partitions: 2 });
        const batches = [...write(topic, ['a']).batches, ...write(topic, ['b', 'c']).batches];
        await bus.append([{ topic, partition: 0, batches }, write(topic, ['x'], 1), write(topic, ['d'])]);
        await bus.append([]);
        await bus.append([{ topic, partition: 1, batches: [] }, write(topic, ['e'])]);
        expect((await bus.describe([topic]))[0]?.partitions.map(({ end }) => end)).toEqual([5, 1]);
        await expectValues(topic, ['a', 'b', 'c', 'd', 'e']);
        await expectValues(topic, ['x'], 1);
      });

      test('lose and repeat nothing when two connections write at once', async () => {
        const topic = await newTopic();
        const sent = ['a', 'b'].map((who) => Array.from({ length: 25 }, (_, n) => `${who}${n}`));
        await Promise.all(
          [bus, other].map(async (connection, at) => {
            for (const value of sent[at]) await connection.append([write(topic, [value])]);
          }),
        );
        const seen = texts(await readAll(bus, topic));
        expect(['a', 'b'].map((who) => seen.filter((value) => value?.startsWith(who)))).toEqual(sent);
      });

      test('refuse a partition that does not exist', async () => {
        const topic = await newTopic();
        await expect(bus.append([write(topic, ['a'], 7)])).rejects.toBeInstanceOf(SentinelError);
      });

      test('give one result per position, in order, also for a partition listed twice', async () => {
        const [topic, empty] = [await newTopic(), await newTopic()];
        await bus.append([write(topic, ['a', 'b'])]);
        await bus.append([write(topic, ['c', 'd', 'e'])]);
        const positions = [{ ...start(topic), offset: 3 }, start(empty), start(topic)];
        const results = await bus.fetch(positions, NOW);
        expect(results.map(({ batches }, at) => texts(recordsOf(batches, positions[at].offset)))).toEqual([
          ['d', 'e'],
          [],
          ['a', 'b', 'c', 'd', 'e'],
        ]);
        const full = { start: 0, end: 5, highWatermark: 5, next: 5, outOfRange: false };
        expect(results).toMatchObject([full, { end: 0, next: 0, outOfRange: false }, full]);
      });

      test('treat maxBytes as a soft limit for each partition', async () => {
        const topic = await newTopic({ partitions: 2 });
        const values = ['a', 'b', 'c'].map((letter) => letter.repeat(100_000));
        for (const value of values) await bus.append([write(topic, [value]), write(topic, [value], 1)]);
        const results = await bus.fetch([start(topic), start(topic, 1)], { maxBytes: 1000, waitMs: 0 });
        expect(results.map(({ batches }) => texts(recordsOf(batches)))).toEqual([[values[0]], [values[0]]]);
        expect(results.map(({ next }) => next)).toEqual([1, 1]);
        expect(texts(await readAll(bus, topic, 1, 150_000))).toEqual(values);
      });

      test('flag an offset, partition or topic outside the log, and still serve the rest', async () => {
        const topic = await newTopic();
        await bus.append([write(topic, ['a'])]);
        const outside = [{ ...start(topic), offset: 99 }, start(topic, 4), start(unique('none'))];
        const results = await bus.fetch([...outside, start(topic)], NOW);
        expect(results.map(({ outOfRange }) => outOfRange)).toEqual([true, true, true, false]);
        expect(results.map(({ batches }) => batches.length)).toEqual([0, 0, 0, 1]);
      });

      test('come back empty when the wait runs out', async () => {
        const topic = await newTopic();
        const results = await bus.fetch([start(topic)], { ...NOW, waitMs: 100 });
        expect(results).toMatchObject([{ batches: [], next: 0, end: 0, outOfRange: false }]);
      });

      test('stop waiting at a signal', async () => {
        const [topic, stop] = [await newTopic(), new AbortController()];
        const waiting = bus.fetch([start(topic)], { ...NOW, waitMs: 3_600_000, signal: stop.signal });
        await bus.fetch([start(topic)], { ...NOW, waitMs: 50 });
        stop.abort();
        expect(await waiting).toMatchObject([{ batches: [], next: 0 }]);
      });

      test('hear of a write after a long quiet, also when the wait is taken up anew', async () => {
        const [quiet, renewed] = [await newTopic(), await newTopic()];
        const forever = { ...NOW, waitMs: 3_600_000 };
        const waits = [bus.fetch([start(quiet)], forever)];
        await bus.fetch([start(renewed)], { ...NOW, waitMs: 600 });
        waits.push(bus.fetch([start(renewed)], forever));
        for (const [at, topic] of [quiet, renewed].entries()) {
          await other.append([write(topic, [topic])]);
          expect(texts(recordsOf((await waits[at])[0].batches))).toEqual([topic]);
        }
      });

      test('wait for a write to any partition asked for, while other calls go on', async () => {
        const [topic, busy] = [await newTopic({ partitions: 2 }), await newTopic()];
        await bus.append([write(busy, ['ready'])]);
        const waiting = bus.fetch([start(topic), start(topic, 1)], LONG_WAIT);
        const [overlapping] = await bus.fetch([start(busy)], LONG_WAIT);
        expect(texts(recordsOf(overlapping.batches))).toEqual(['ready']);
        await other.append([write(topic, ['news'], 1)]);
        expect((await waiting).map(({ batches }) => texts(recordsOf(batches)))).toEqual([[], ['news']]);
      });
    });

    describe('writers', () => {
      test('commit to several topics and a group together, and readers pass the markers', async () => {
        const [input, left, right] = [await newTopic({ partitions: 2 }), await newTopic(), await newTopic()];
        const group = unique('group');
        const at = (partition: number, offset: number) => ({ topic: input, partition, offset });
        expect(await other.committed(group)).toEqual([]);
        const writer = await bus.openWriter(unique('writer'));
        await writer.commit([write(left, ['a']), write(right, ['x'])], {
          group,
          positions: [at(0, 1), at(1, 2)],
        });
        await writer.commit([]);
        await writer.commit([write(left, ['b'])]);
        await writer.commit([], { group, positions: [at(0, 5)] });
        await writer.close();
        await expectValues(left, ['a', 'b']);
        await expectValues(right, ['x']);
        await eventually(async () => {
          const positions = (await other.committed(group)).sort((a, b) => a.partition - b.partition);
          expect(positions).toEqual([at(0, 5), at(1, 2)]);
          const [fetched] = await other.fetch([start(left)], NOW);
          expect([fetched.next, fetched.end]).toEqual([fetched.highWatermark, fetched.highWatermark]);
        });
      });

      test('leave nothing of a commit that fails, and are dead after it', async () => {
        const [topic, id, group] = [await newTopic(), unique('writer'), unique('group')];
        const writer = await bus.openWriter(id);
        const offsets = { group, positions: [start(topic)] };
        const failing = writer.commit([write(topic, ['lost']), write(topic, ['nowhere'], 9)], offsets);
        await expect(failing).rejects.toBeInstanceOf(SentinelError);
        await expect(writer.commit([write(topic, ['dead'])])).rejects.toBeInstanceOf(SentinelError);
        await (await bus.openWriter(id)).commit([write(topic, ['kept'])]);
        await expectValues(topic, ['kept']);
        expect(await other.committed(group)).toEqual([]);
      });

      test('are fenced by a later writer with the same id, and by no other', async () => {
        const [topic, id, group] = [await newTopic(), unique('writer'), unique('group')];
        const [first, bystander] = [await bus.openWriter(id), await bus.openWriter(unique('writer'))];
        await first.commit([write(topic, ['first'])]);
        const second = await other.openWriter(id);
        const stale = first.commit([write(topic, ['stale'])], { group, positions: [start(topic)] });
        await expect(stale).rejects.toMatchObject({ code: 'fenced' });
        await first.close();
        await second.commit([write(topic, ['second'])]);
        await bystander.commit([write(topic, ['bystander'])]);
        await expectValues(topic, ['first', 'second', 'bystander']);
        expect(await other.committed(group)).toEqual([]);
      });

      test('are fenced even before their first commit', async () => {
        const [topic, id] = [await newTopic(), unique('writer')];
        const first = await bus.openWriter(id);
        await other.openWriter(id);
        await expect(first.commit([write(topic, ['stale'])])).rejects.toMatchObject({ code: 'fenced' });
      });

      test('open only once the last transaction under their id is settled, all or nothing', async () => {
        const [left, right, id] = [await newTopic(), await newTopic(), unique('writer')];
        const first = await bus.openWriter(id);
        const both = (value: string) => [write(left, [value]), write(right, [value])];
        await first.commit(both('before'));
        const racing = Promise.allSettled([first.commit(both('racing'))]);
        const second = await other.openWriter(id);
        const settled = texts(await readAll(other, left));
        expect(settled[0]).toBe('before');
        expect(texts(await readAll(other, right))).toEqual(settled);
        if ((await racing)[0].status === 'fulfilled') expect(settled).toEqual(['before', 'racing']);
        await second.commit(both('after'));
        for (const topic of [left, right]) await expectValues(topic, [...settled, 'after'] as string[]);
      });
    });

    describe('groups', () => {
      async function newGroup() {
        const [topic, group] = [await newTopic(), unique('group')];
        const join = (connection: Bus, ids: string) =>
          connection.join({
            group,
            units: [...ids].map((id) => ({ id, topic })),
            sessionTimeoutMs: SESSION_MS,
          });
        const expectMembers = (count: number) =>
          eventually(async () => expect(await other.members(group)).toBe(count));
        return { topic, join, expectMembers };
      }

      test('give a lone member everything, and keep its session alive in the background', async () => {
        const { topic, join, expectMembers } = await newGroup();
        await expectMembers(0);
        const member = await join(bus, 'ab');
        expect(sorted(member)).toEqual(['a', 'b']);
        await other.fetch([start(topic)], { ...NOW, waitMs: SESSION_MS + 500 });
        await expectMembers(1);
        expect([await member.confirm('a'), await member.confirm('z')]).toEqual([true, false]);
        await member.leave();
        expect(sorted(member)).toEqual([]);
        expect(await member.confirm('a')).toBe(false);
        await expectMembers(0);
      });

      test('spread units evenly, move as few as they can, and take back those of a leaver', async () => {
        const { join, expectMembers } = await newGroup();
        const all = [...'abcdef'];
        const expectShares = (members: Membership[]) =>
          eventually(() => {
            expect(sorted(...members)).toEqual(all);
            for (const member of members) expect(member.assigned().size).toBe(all.length / members.length);
            return members.map((member) => sorted(member));
          });
        const [first, second] = [await join(bus, 'abcdef'), await join(other, 'abcdef')];
        const halves = await expectShares([first, second]);
        expect(await first.confirm(halves[1][0])).toBe(false);
        await eventually(async () => expect(await second.confirm(halves[1][0])).toBe(true));
        const third = await join(other, 'abcdef');
        const thirds = await expectShares([first, second, third]);
        for (const at of [0, 1]) expect(halves[at]).toEqual(expect.arrayContaining(thirds[at]));
        await expectMembers(3);
        await first.leave();
        const after = await expectShares([second, third]);
        for (const at of [0, 1]) expect(after[at]).toEqual(expect.arrayContaining(thirds[at + 1]));
      });

      test('give units only to members that list them', async () => {
        const { join } = await newGroup();
        const [wide, narrow] = [await join(bus, 'abcd'), await join(other, 'd')];
        await eventually(() => expect([sorted(wide), sorted(narrow)]).toEqual([['a', 'b', 'c'], ['d']]));
      });

      test('hand on the units of a member whose connection closes', async () => {
        const { join, expectMembers } = await newGroup();
        const closing = await open();
        await join(closing, 'ab');
        const staying = await join(bus, 'ab');
        await closing.close();
        await eventually(() => expect(sorted(staying)).toEqual(['a', 'b']));
        await expectMembers(1);
      });
    });
  });
}
