import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { digest, run } from '../../src/index.ts';
import { openTestBed } from '../../src/testing/index.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { feed, settingsOf } from './feed.ts';
import { startWebhook } from './stand-ins.ts';
import { deskOf } from './support.ts';

const brokers = kafkaBrokers();

it.skipIf(!brokers)(
  'pages from Avro alerts on Kafka: what backfill left open, then its resolve',
  async () => {
    const name = `pager-${randomUUID()}`;
    const kinds = ['verdicts', 'alert', 'quarantine', 'notices', 'schemas'];
    const topics = Object.fromEntries(kinds.map((kind) => [kind, `${name}.${kind}`]));
    const hook = await startWebhook();
    const settings = { name, topics, kafka: { brokers }, events: 'avro', notify: [{ webhook: hook.url }] };
    const desk = await deskOf({ ...settingsOf(`${name}.orders`), ...settings });
    for (const [from, to] of [
      [0, 12],
      [12, 15],
    ]) {
      await feed(desk, from, to);
      await run({ contract: desk.file, untilEnd: true });
      await desk.runToEnd();
    }
    expect(hook.accepted).toMatchObject([
      { state: 'opened', check: 'nulls' },
      { state: 'resolved', incident: hook.accepted[0].incident },
    ]);
    expect(await desk.bus.committed(`${name}.pager`)).toMatchObject([{ topic: topics.alert }]);
    expect(await digest({ contract: desk.file })).toMatchObject({
      tables: [{ windows: 15 }],
      quarantines: [],
    });
  },
);

it.skipIf(!brokers)('runs a test bed on Kafka', async ({ onTestFinished }) => {
  const child = { time: 'at', references: [{ columns: ['parent'], to: 'parents' }], gate: true };
  const contract = { window: '1h', tables: { parents: { static: true, key: ['id'] }, child } };
  const bed = await openTestBed({ contract, brokers, partitions: 2 });
  onTestFinished(() => bed.close());
  await bed.feed('parents', [{ id: 1 }]);
  await bed.feed(
    'child',
    [1, 2].map((parent) => ({ parent, at: '2024-01-01T00:10:00Z' })),
  );
  await bed.finish();
  bed.expectVerdict('child', { rows: 2, checks: { orphans: 'critical' } });
  expect(await bed.gated('child', 'quarantine')).toHaveLength(2);
});
