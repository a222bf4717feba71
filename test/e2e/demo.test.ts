import { expect, test } from 'vitest';
import { runDemo, startDemo } from './demo.ts';
import { eventually, expectStatus } from './support.ts';

test('the seed decides the scorecard, and no file is left', async () => {
  const [first, again, other] = await Promise.all([runDemo(), runDemo(), runDemo('--seed', '7')]);
  expect(first).toMatchObject({ scorecard: { type: 'scorecard', tableWindows: 4 * 96 }, files: [] });
  expect(first.scorecard.injected).toBeGreaterThan(0);
  expect(first.status).toBe(first.scorecard.statuses.CRITICAL > 0 ? 1 : 0);
  expect(again).toEqual(first);
  expect(other.scorecard.statuses).not.toEqual(first.scorecard.statuses);
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('%s stops it, and no file is left', async (signal) => {
  const { command, files } = startDemo('--days', '60');
  await eventually(() => expect(command.lines('verdict')).not.toEqual([]));
  expect(files()).toHaveLength(1);
  expect(expectStatus(await command.stop(signal), 2).stderr).toContain('stopped before the end');
  expect(command.lines('scorecard')).toEqual([]);
  expect(files()).toEqual([]);
});
