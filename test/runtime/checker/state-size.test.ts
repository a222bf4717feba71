import { expect, test } from 'vitest';
import { checker } from '../../../consumers/checker.ts';
import { checkerMetrics } from '../../../src/runtime/health/checker-metrics.ts';
import { Monitor } from '../../../src/runtime/health/monitor.ts';
import { settle, workersFor } from '../../../src/runtime/worker.ts';
import { msAt, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';

test("state_bytes counts a table's own keys, and those of its parents", async () => {
  const keys = 10_000;
  const tables = {
    parent: { time: 'at', key: ['id'] },
    child: { time: 'at', references: [{ columns: ['id'], to: 'parent' }] },
    plain: { time: 'at' },
  };
  const stage = await stageOf({ window: '1h', tables });
  const last = { id: -1, at: msAt(1.5) };
  await stage.send('parent', [...rowsOf(0, 1, undefined, keys), last]);
  for (const table of ['child', 'plain']) await stage.send(table, [...rowsOf(0, 1), last]);
  await stage.tick(1.5, []);
  const monitor = new Monitor(stage.context());
  monitor.context.onJoin(checker, { assigned: () => new Set(Object.keys(tables)) });
  await settle(workersFor(monitor.context, [checker]));

  const { samples } = checkerMetrics(monitor).find(({ name }) => name === 'sentinel_state_bytes');
  const [parent, child, plain] = samples.map(([, bytes]) => bytes / keys);
  expect(plain).toBeLessThan(1);
  for (const perKey of [parent, child]) {
    expect(perKey).toBeGreaterThanOrEqual(8);
    expect(perKey).toBeLessThan(50);
  }
});
