import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as jobs from '../../../src/index.ts';
import { generateKeys } from '../../../src/runtime/audit/keys.ts';
import { readTopic } from '../../runtime/support/log.ts';
import { msAt } from '../../runtime/support/runner.ts';
import { stageOf } from '../../runtime/support/stage.ts';

/** A table of JSON rows under a card. Each `window` sends 100 rows to a partition, and runs a new checker and gate. */
async function sceneOf(settings, minutes, healthy, partitions = 1) {
  const feed = { schema: undefined, format: 'json', time: 'ts', grace: 0, volume: false, ...settings };
  const stage = await stageOf({ tables: { feed } }, { feed: partitions });
  // People's commands run on the real clock, which must not expire the history.
  const contract = { history: '36500d', audit: { keys: join(stage.folder, 'keys') }, tables: { feed } };
  generateKeys(contract.audit.keys);
  await stage.restart(contract);
  const asked = { contract, folder: join(stage.folder, 'log'), table: 'feed', who: 'ops', why: 'mended' };
  let index = 0;
  return {
    asked,
    stage,
    async window(change = () => ({})) {
      for (let partition = 0; partition < partitions; partition++) {
        const messages = Array.from({ length: 100 }, (_, at) => {
          const ts = msAt(((index + at / 100) * minutes) / 60);
          const row = { ts, ...healthy(at, ts), ...change(at, partition, ts) };
          return { key: null, value: Buffer.from(JSON.stringify(row)), timestamp: ts, headers: [] };
        });
        await stage.send('feed', messages, partition);
      }
      await stage.runToEnd((++index * minutes) / 60 + 0.001);
      const { status, severity = '-', actions } = (await stage.verdicts('feed')).at(-1);
      return `${status} ${severity} ${actions}`.trim();
    },
    async rows(suffix) {
      return (await readTopic(stage.bus, `feed.${suffix}`)).map((records) =>
        records.map(({ headers }) =>
          Object.fromEntries(headers.map(([name, value]) => [name, String(value)])),
        ),
      );
    },
    async counts() {
      return Promise.all(
        ['clean', 'quarantine'].map(async (suffix) => (await this.rows(suffix)).map(({ length }) => length)),
      );
    },
  };
}

test('SC-Stream-Topic tags at S1, quarantines at S2, and halts one partition at S3', async () => {
  const settings = {
    card: 'SC-Stream-Topic',
    assert: ['WITHIN("x", 0, 1000, severity=S3)'],
    bind: { fields: 'x' },
  };
  const scene = await sceneOf(settings, 5, (at, ts) => ({ tau_mono: ts, m: 0, x: at }), 2);
  const masked = (count) => (at) => ({ m: +(at < count) });
  expect([await scene.window(), await scene.window()]).toEqual(['OK -', 'OK -']);
  // 5% of a step is under 2% of the window, until the next step adds to it. It then rolls out again.
  expect(await scene.window(masked(5))).toBe('OK -');
  expect(await scene.window(masked(2))).toBe('WARN S1 tag');
  expect([await scene.window(), await scene.window()]).toEqual(['WARN S1 tag', 'OK -']);
  const [clean] = await scene.rows('clean');
  expect(clean.filter((row) => row['sentinel.tags'])).toHaveLength(200);
  expect(clean[300]).toMatchObject({
    'sentinel.tags': '["missing.coverage:m"]',
    'sentinel.weight': '0.5',
    'sentinel.source': 'feed:0:300',
  });

  expect(await scene.window((at) => (at === 50 ? { tau_mono: 0 } : {}))).toBe('CRITICAL S2 quarantine');
  expect(await scene.window()).toBe('QUARANTINED - quarantine');
  await jobs.release(scene.asked);
  expect(await scene.counts()).toEqual([
    [700, 700],
    [200, 200],
  ]);

  const wild = (at, partition) => (partition === 1 && at === 9 ? { x: -1 } : {});
  expect(await scene.window(wild)).toBe('CRITICAL S3 halt_partition');
  expect(await scene.window()).toBe('QUARANTINED - halt_partition');
  await expect(jobs.release(scene.asked)).rejects.toThrow('sentinel resume feed');
  expect(await scene.counts()).toEqual([
    [700, 700],
    [400, 200],
  ]);
  expect(await jobs.trusted(scene.asked)).toMatchObject([{ severity: 'S3', halted: [1] }]);
  expect(await scene.stage.status('feed')).toMatchObject({
    incidents: [{ halted: [1] }],
    gate: { awaiting: 200 },
  });
  expect((await scene.stage.events('feed')).alerts.at(-1)).toMatchObject({ state: 'opened', severity: 'S3' });

  expect(await jobs.resume(scene.asked)).toMatchObject({ state: 'done', standing: { halted: [] } });
  expect(await scene.counts()).toEqual([
    [800, 800],
    [400, 400],
  ]);
  expect(await scene.window()).toBe('OK -');

  const halting = (await jobs.auditLog(scene.asked)).find(({ detail }) => detail.severity === 'S3');
  expect(halting.detail).toMatchObject({
    replay: expect.stringContaining('sentinel replay'),
    offsets: [{ from: '800' }, { to: '899' }],
  });
  expect(await scene.stage.replay({ day: '2024-03-04' })).toMatchObject({ windows: 11, differences: [] });
  expect((await jobs.verifyAudit(scene.asked)).intact).toBe(true);
});

test('SC-Offline-Daily warns at S1, holds the batch at S2, and rolls back and freezes at S3', async () => {
  const settings = {
    card: 'SC-Offline-Daily',
    key: 'id',
    units: { t_arr: 'ms' },
    bind: { forms: ['t1', 't2'] },
    assert: ['MANIFEST_SIGNED()'],
  };
  const scene = await sceneOf(settings, 1440, (at) => ({
    id: at,
    t_arr: 5,
    t1: 0.005,
    t2: 0.005,
    m: 0,
    q_score: 1,
  }));
  const configure = (changes) => {
    const { contract } = scene.asked;
    contract.audit.sealEvery = '3d';
    Object.assign(contract.tables.feed, changes);
    return scene.stage.restart(contract);
  };
  const pointer = async () => {
    const [{ trusted, frozen }] = await jobs.trusted(scene.asked);
    return [trusted.release, trusted.end.slice(5, 10), frozen];
  };
  expect(await scene.window()).toBe('OK -');
  expect(await scene.window((at) => ({ q_score: at === 0 ? 1.5 : 1 }))).toBe('WARN S1 warn');
  const [, { checks }] = await scene.stage.verdicts('feed');
  expect(
    checks
      .filter(({ severity }) => severity)
      .map(({ outcome }) => outcome)
      .join(),
  ).toBe('ok,ok,ok,ok,ok,ok,ok,warn');
  expect(await pointer()).toEqual([2, '03-06', false]);

  expect(await scene.window(() => ({ t2: 0.00502 }))).toBe('CRITICAL S2 quarantine');
  expect(await scene.counts()).toEqual([[200], [100]]);
  await jobs.release({ ...scene.asked, windows: 'all' });
  await jobs.release(scene.asked);
  expect(await scene.counts()).toEqual([[300], [100]]);

  await configure({});
  expect(await scene.window()).toBe('OK -');
  expect(await pointer()).toEqual([null, '03-08', false]);
  await configure({ units: { t_arr: 'm' } });
  expect(await scene.window()).toBe('CRITICAL S3 rollback,freeze');
  await configure({ units: { t_arr: 's' } });
  expect(await scene.window()).toBe('QUARANTINED - rollback,freeze');
  expect(await pointer()).toEqual([2, '03-06', true]);
  expect(await scene.counts()).toEqual([[400], [100]]);

  await jobs.resume(scene.asked);
  await scene.window();
  expect((await pointer()).slice(1)).toEqual(['03-11', false]);
  expect(await scene.stage.replay({ day: '2024-03-10' })).toMatchObject({ windows: 1, differences: [] });
  expect((await jobs.verifyAudit(scene.asked)).intact).toBe(true);
});

test('SC-Online-API degrades at S1, reads in the shadow at S2, and opens the circuit at S3', async () => {
  const card = { extends: 'SC-Online-API', thresholds: { errorRate: { where: 'code >= 500', S3: '20%' } } };
  const bind = { clocks: ['device', 'ts'], forms: ['t1', 't2'], fields: 'x' };
  const scene = await sceneOf({ card, bind }, 5, (at, ts) => ({
    device: ts + 1,
    t1: 0.005,
    t2: 0.005,
    x: at,
    code: 200,
  }));
  const follower = await jobs.follow(scene.asked);
  onTestFinished(() => follower.close());
  const shadows = [];
  const answerAt = async (severity) => {
    await vi.waitFor(() => expect(follower.standing?.severity).toBe(severity), 20_000);
    return follower.serve({
      primary: ({ degraded }) => (degraded ? 'degraded' : 'full'),
      fallback: () => 'fallback',
      onShadow: (shadow, served) => shadows.push([shadow.value, served]),
    });
  };
  expect([await scene.window(), await answerAt(null)]).toEqual(['OK -', 'full']);
  expect([await scene.window((_, __, ts) => ({ device: ts + 9 })), await answerAt('S1')]).toEqual([
    'WARN S1 degrade',
    'degraded',
  ]);
  expect([await scene.window(() => ({ t2: 0.005003 })), await answerAt('S2')]).toEqual([
    'CRITICAL S2 shadow_reads,quarantine',
    'fallback',
  ]);
  expect(await scene.counts()).toEqual([[200], [100]]);
  await scene.window((at) => ({ code: at < 21 ? 503 : 200 }));
  expect([await answerAt('S3'), follower.circuitOpen]).toEqual(['fallback', true]);
  expect(shadows).toEqual([['full', 'fallback']]);

  await jobs.resume(scene.asked);
  await jobs.release(scene.asked);
  expect(await answerAt(null)).toBe('full');
});
