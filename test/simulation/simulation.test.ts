import { afterAll, expect, test } from 'vitest';
import { FAULTS } from './faulty-bus.ts';
import { removeKeys } from './keys.ts';
import { simulate } from './simulate.ts';

const SEEDS = 25;

afterAll(removeKeys);

test(`the first ${SEEDS} seeds keep every law, and between them meet every fault and outcome`, async () => {
  const seen = new Map<string, number>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    await simulate(seed, seen).catch((cause) => {
      throw new Error(`Seed ${seed} failed. To run it alone: npm run simulate -- ${seed}`, { cause });
    });
  }
  const outcomes = ['OK', 'CRITICAL', 'QUARANTINED', 'late', 'badTime', 'tombstones', 'undecodable'];
  expect(
    [...FAULTS, ...outcomes, 'cleared', 'released', 'discarded', 'sealed', 'halted', 'resumed'].filter(
      (what) => !seen.has(what),
    ),
  ).toEqual([]);
});
