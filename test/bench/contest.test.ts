import { expect, test } from 'vitest';
import { requireAgreement, speedRatio } from '../../bench/contest.ts';

const runsOf = (...times) => times.map(([seconds, wholeSeconds]) => ({ seconds, wholeSeconds }));

test('a peer that miscounts, or leaves out a count, fails the benchmark', () => {
  const ours = { rows: 10, duplicates: 2, orphans: 1 };
  const agree = (theirs) => () => requireAgreement('Peer', theirs, ours, ['rows', 'duplicates']);
  expect(agree({ rows: 10, duplicates: 2 })).not.toThrow();
  expect(agree({ rows: 10, duplicates: 3 })).toThrow('Peer counted 3 duplicates, not 2');
  expect(agree({ rows: 10 })).toThrow('duplicates');
});

test('the ratio is of medians, by whichever timing favours the peer', () => {
  const ours = runsOf([1, 2], [9, 10], [0.5, 1]);
  const slowToStart = runsOf([3, 20]);
  const quickToStart = runsOf([3, 3]);
  expect(speedRatio(ours, slowToStart)).toBe(3);
  expect(speedRatio(ours, quickToStart)).toBe(1.5);
});
