import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fingerprintInt64 } from '../../../src/core/fingerprint.ts';
import { KeyLog } from '../../../src/core/keys/key-log.ts';

/** Runs of numbers, long enough to cross pages. Keys pair up on their high word, so that chains hold strangers. */
const runs = fc.array(
  fc.record({
    first: fc.integer({ min: 0, max: 30_000 }),
    length: fc.constantFrom(0, 1, 7, 1500, 20_000),
    copies: fc.constantFrom(1, 1, 3),
    kept: fc.constantFrom(0, 10, 17_000, Infinity),
  }),
  { maxLength: 8, size: 'max' },
);

function wordsOf(numbers) {
  const words = new Int32Array(numbers.length * 2);
  numbers.forEach((number, at) => {
    fingerprintInt64(0, number >> 1, words, at * 2);
    words[at * 2 + 1] = number;
  });
  return words;
}

describe('KeyLog', () => {
  it("agrees with a Map on each key's latest copy, through growth, forgetting and renumbering", () => {
    const property = fc.property(runs, fc.constantFrom(undefined, 40_000), (list, renumberAt) => {
      const log = new KeyLog(renumberAt);
      const latest = new Map();
      let [end, oldest] = [0, 0];
      for (const { first, length, copies, kept } of list) {
        oldest = Math.max(oldest, end - kept);
        log.forgetBefore(oldest);
        const numbers = Array.from({ length }, (_, at) => first + Math.floor(at / copies));
        const expected = [];
        for (const number of numbers) {
          if (latest.get(number) >= oldest) expected.push(number * 1e6 + latest.get(number));
          latest.set(number, end++);
        }
        const found = [];
        const words = wordsOf(numbers);
        const held = log.append(words, (_, low, earlier) => found.push(low * 1e6 + earlier));
        expect(Float64Array.from(found).sort().join()).toBe(Float64Array.from(expected).sort().join());
        expect(held.join()).toBe(words.join());
        expect(log.end).toBe(end);
        for (const number of [first - 1, first, 0]) {
          expect(log.find(...wordsOf([number]))).toBe(latest.get(number) >= oldest ? latest.get(number) : -1);
        }
      }
    });
    fc.assert(property, { seed: 5, numRuns: 25 });
  });
});
