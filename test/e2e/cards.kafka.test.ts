import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as jobs from '../../src/index.ts';
import { assertAudited } from '../support/audit-oracle.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { lacks, succeeds } from '../support/kafka/java.ts';
import { eventually, Project } from './support.ts';

const brokers = kafkaBrokers();

test.skipIf(!brokers || lacks('kcat', succeeds('kcat', '-V')))(
  'on Kafka, kcat sees tags, a halt until resume, the standing and a chain that verifies',
  async () => {
    const thresholds = { high: 'WITHIN("x", 0, 9)', wild: 'WITHIN("x", 0, 99, severity=S3)' };
    const card = { window: '1h', thresholds, actions: { S1: ['tag'], S3: ['halt', 'open_circuit'] } };
    const project = new Project(brokers, {
      tables: { feed: { time: 'at', volume: false, freshness: false, card } },
    });
    const { contract } = project;
    const asked = { contract, table: 'feed', who: 'ops' };
    const keys = await jobs.createAuditKeys(asked);
    const rows = [1, 10, 100, 1].map((x, hour) => ({ at: `2024-03-04T0${hour}:00:00Z`, x }));
    await jobs.produce({
      contract,
      files: { feed: project.file('feed', rows).slice('feed='.length) },
      partitions: 1,
    });
    await jobs.run({ contract, untilEnd: true });
    const read = (suffix) => project.consume(project.topic(suffix));
    const weights = (suffix) => read(suffix).map(({ headers }) => headers['sentinel.weight']);
    expect([weights('feed.clean'), weights('feed.quarantine')]).toEqual([[undefined, '0.5'], []]);
    expect(JSON.parse(read('standing').at(-1).payload)).toMatchObject({
      halted: 'all',
      trusted: { release: 2 },
    });

    const follower = await jobs.follow(asked);
    try {
      expect(follower.circuitOpen).toBe(true);
      expect((await jobs.resume(asked)).state).toBe('done');
      await eventually(() => expect(follower.circuitOpen).toBe(false));
    } finally {
      await follower.close();
    }
    expect([weights('feed.clean'), weights('feed.quarantine')]).toEqual([
      [undefined, '0.5', undefined],
      ['0.5', undefined],
    ]);

    const [entries, manifests, verdicts] = ['audit.feed', 'releases', 'verdicts'].map((suffix) =>
      read(suffix).map(({ payload }) => payload),
    );
    const logs = { entries, manifests, publicKey: readFileSync(keys.publicKey, 'utf8') };
    assertAudited(
      'feed',
      logs,
      verdicts.map((line) => JSON.parse(line)),
    );
    expect(await jobs.verifyAudit(asked)).toMatchObject({
      intact: true,
      chains: [{ entries: entries.length }],
    });
  },
);
