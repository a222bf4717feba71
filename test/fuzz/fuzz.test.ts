import { expect, test } from 'vitest';
import { fuzz, TARGETS } from './fuzz.ts';

test.each(TARGETS)('%s: damaged input is read or refused, under a memory cap', async (target) => {
  const { done, counts } = await fuzz({ target, seed: 1, cases: 40, seconds: 100 });
  expect(done).toBe(40);
  expect(Math.min(counts.read, counts.refused)).toBeGreaterThan(300);
});

test.each([
  [79, 'a control record with a short key'],
  [100_105, 'a timestamp that never ends'],
])('batches: seed %d, %s', async (seed) => {
  expect(await fuzz({ target: 'batches', seed, cases: 1, seconds: 100 })).toMatchObject({ done: 1 });
});
