import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compress, digestOf, weightOf } from '../../../src/core/baselines/digest.ts';
import { randomOf, times } from '../../support/engine.ts';

const SHAPES = {
  spread: (random) => random() * 200 - 100,
  tied: (random) => Math.floor(random() * 3),
  constant: () => 7,
  ascending: (_, at) => at,
  descending: (_, at) => -at - 1,
  extreme: (random) => [-Infinity, -Number.MIN_VALUE, -0, 0, 1e308, Infinity][Math.floor(random() * 6)],
};
const samples = fc
  .tuple(fc.constantFrom(...Object.values(SHAPES)), fc.integer({ min: 1, max: 3000 }), fc.nat(1000))
  .map(([shape, count, seed]) => {
    const random = randomOf(seed);
    return Float64Array.from(times(count, (at) => shape(random, at)));
  });
const seeded = { seed: 5, numRuns: 150 };

describe('a digest', () => {
  it('holds one value from each equal slice of the sorted values, and survives JSON', () => {
    const finite = (value) => Math.min(Math.max(value, -Number.MAX_VALUE), Number.MAX_VALUE);
    const property = fc.property(samples, fc.integer(), (values, phase) => {
      const sorted = values.toSorted().map(finite);
      const digest = digestOf(values.slice(), phase);
      const slice = values.length / digest.length;
      const misplaced = digest.filter(([value], at) => {
        const last = Math.min(values.length - 1, Math.floor((at + 1) * slice));
        return !(value >= sorted[Math.floor(at * slice)] && value <= sorted[last]);
      });
      expect(misplaced).toEqual([]);
      expect(digest).toEqual(digestOf(values.toSorted(), phase));
      expect(weightOf(digest)).toBeCloseTo(values.length, 6);
      expect(JSON.parse(JSON.stringify(digest))).toEqual(digest);
    });
    fc.assert(property, seeded);
  });

  it('moves no share by more than one point of its size when compressed', () => {
    const property = fc.property(samples, (values) => {
      const digest = compress(
        Array.from(values, (value) => [value, 1]),
        20,
      );
      expect(digest.length).toBeLessThanOrEqual(20);
      for (const [at, [value]] of digest.entries()) {
        const exact = values.filter((each) => each <= value).length;
        expect(Math.abs(weightOf(digest.slice(0, at + 1)) - exact)).toBeLessThanOrEqual(values.length / 20);
      }
    });
    fc.assert(property, seeded);
  });
});
