import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KeyTable } from '../../../src/core/keys/key-table.ts';

/** Few high words, so that keys collide, and the largest, so that probing wraps around. */
const key = fc.tuple(fc.constantFrom(0, -1, 1, 2 ** 31 - 1, -(2 ** 31)), fc.integer({ min: -20, max: 20 }));
const batches = fc.array(
  fc.record({ keys: fc.array(key, { maxLength: 30 }), step: fc.integer({ min: -1, max: 3 }) }),
  {
    maxLength: 40,
    size: 'max',
  },
);

describe('KeyTable', () => {
  it("agrees with a Map on each key's latest window, and forgets only what it may", () => {
    const firstWindow = fc.constantFrom(0, -5, 1.7e12);
    const property = fc.property(batches, firstWindow, fc.constantFrom(2, Infinity), (list, first, kept) => {
      const table = new KeyTable();
      const latest = new Map();
      let [window, oldest] = [first, -Infinity];
      for (const { keys, step } of list) {
        window += step;
        oldest = Math.max(oldest, window - kept);
        table.markAll(Int32Array.from(keys.flat()), window, oldest);
        for (const each of keys) latest.set(`${each}`, Math.max(window, latest.get(`${each}`) ?? window));
        const wrong = [...latest].filter(([name, seen]) => {
          const stamp = table.lookUp(...name.split(',').map(Number));
          return seen >= oldest ? stamp !== table.stampOf(seen) : stamp >= table.stampOf(oldest);
        });
        expect(wrong).toEqual([]);
        const asked = list.flatMap((batch) => batch.keys);
        expect(table.countOlder(Int32Array.from(asked.flat()), table.stampOf(oldest))).toBe(
          asked.filter((each) => !(latest.get(`${each}`) >= oldest)).length,
        );
        expect(table.lookUp(-1, 99)).toBe(0);
      }
    });
    fc.assert(property, { seed: 4, numRuns: 100 });
  });

  it('refuses more keys than it can hold, and says what to change', () => {
    expect(() => new KeyTable().reserve(1e9)).toThrow(/duplicates\.within/);
  });
});
