import { randomUUID } from 'node:crypto';
import avsc from 'avsc';
import { afterEach, expect, test, vi } from 'vitest';
import { Random } from '../../../producers/estate/random.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { run } from '../../../src/jobs/run.ts';
import { withContext } from '../../../src/jobs/workspace.ts';
import { ScanThreads } from '../../../src/runtime/threads/pool.ts';
import { tempFolder } from '../../codecs/avro/support.ts';

const START_MS = Date.UTC(2024, 0, 1);
const ROWS = 30_000;
/** So that each partition takes several fetches. */
const padding = 'x'.repeat(600);
const fields = { id: 'long', at: 'long', padding: 'string' };
const ACCOUNT = {
  type: 'record',
  name: 'Account',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
};

/** Late rows, repeats, orphans, categories, absent fields, tombstones and garbage. */
function order(at: number, random: Random): Buffer | null {
  if (random.chance(0.001)) return random.chance(0.5) ? null : Buffer.from('{"id":');
  const row = {
    id: at - +random.chance(0.002),
    at: START_MS + at * 1000 - (random.chance(0.01) ? 3_600_000 : 0),
    account: random.chance(0.002) ? -1 : random.below(at + 1),
    amount: random.normal(),
    colour: random.chance(0.1) ? undefined : `colour ${random.below(at > ROWS / 2 ? 9 : 4)}`,
    padding,
  };
  return Buffer.from(JSON.stringify(row));
}

export function testSameVerdicts(brokers?: string[]): void {
  afterEach(() => vi.restoreAllMocks());

  test('verdicts and events are the same with scan threads, and when those fail', async () => {
    const [id, folder] = [randomUUID(), tempFolder()];
    const tables = {
      accounts: { topic: `${id}.accounts`, time: 'at', key: ['id'] },
      orders: {
        topic: `${id}.orders`,
        time: 'at',
        key: ['id'],
        nulls: ['colour'],
        drift: ['amount', 'colour'],
        references: [{ columns: ['account'], to: 'accounts' }],
      },
    };
    const topics = Object.fromEntries(
      ['verdicts', 'alert', 'quarantine', 'notices', 'schemas'].map((kind) => [kind, `${id}.${kind}`]),
    );
    await withContext({ contract: { tables, topics }, brokers, folder }, async ({ bus, catalog }) => {
      const prefix = await catalog.publish(tables.accounts, ACCOUNT);
      const type = avsc.Type.forSchema(ACCOUNT as avsc.Schema);
      const random = new Random(3);
      const values = {
        accounts: (at) =>
          Buffer.concat([prefix, type.toBuffer({ id: at, at: START_MS + at * 1000, padding })]),
        orders: (at) => order(at, random),
      };
      for (const [name, { topic }] of Object.entries(tables)) {
        await bus.ensureTopics([{ name: topic, partitions: 2 }]);
        const builders = [new BatchBuilder(), new BatchBuilder()];
        for (let at = 0; at < ROWS; at++) builders[at % 2].add(null, values[name](at), Date.now());
        await bus.append(
          builders.map((builder, partition) => ({ topic, partition, batches: builder.finish() })),
        );
      }
    });

    const eventsWith = async (threads: number) => {
      const name = randomUUID();
      const lines: string[] = [];
      const onEvent = (event) => lines.push(JSON.stringify(event).replaceAll(name, ''));
      await run({ contract: { name, tables, topics }, brokers, folder, untilEnd: true, threads, onEvent });
      // Whether an event is backfill depends on how far reading had come.
      return lines.map((line) => line.replace(/"backfill":\w+/, '')).sort();
    };
    const taken = vi.spyOn(ScanThreads.prototype, 'recycle');
    const alone = await eventsWith(0);
    expect(alone.filter((line) => line.startsWith('{"type":"verdict"')).length).toBeGreaterThan(60);
    expect(taken).not.toHaveBeenCalled();

    expect(await eventsWith(2)).toEqual(alone);
    const rows = taken.mock.calls
      .flatMap(([{ parcels }]) => parcels)
      .reduce((sum, { count }) => sum + count, 0);
    expect(rows).toBeGreaterThan(ROWS);

    const { read } = ScanThreads.prototype;
    vi.spyOn(ScanThreads.prototype, 'read').mockImplementation(function (this: ScanThreads, job) {
      const answer = read.call(this, job);
      void this.close();
      return answer;
    });
    expect(await eventsWith(1)).toEqual(alone);
  });
}
