/** Assertions that each row passes or fails by itself. */
import type { Finding } from '../checks/check.ts';
import { type Condition, TRUE, UNKNOWN } from '../expression/cells.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import type { Test } from './kind.ts';
import { type Allowance, judgeShare } from './limits.ts';

export interface Tally {
  tested: number;
  failed: number;
  /** By partition, the first offset that failed. */
  readonly firsts: Record<number, number>;
}

export function createTally(): Tally {
  return { tested: 0, failed: 0, firsts: {} };
}

export function noteFailure({ firsts }: Tally, partition: number, offset: number): void {
  firsts[partition] = Math.min(firsts[partition] ?? Infinity, offset);
}

const fails = (truth: number): boolean => truth !== TRUE && truth !== UNKNOWN;

/** Rows for which the condition is UNKNOWN are left out. */
export function tallyOf(condition: Condition): SummaryKind<Tally> {
  /** The last answers, if any of them was a failure. */
  let latest: Uint8Array | undefined;
  return {
    create: createTally,
    add(tally, selection) {
      const { block, rows, from, to } = selection;
      const truths = condition(selection);
      let passed = 0;
      let skipped = 0;
      for (let at = from; at < to; at++) {
        const truth = truths[rows[at]];
        passed += +(truth === TRUE);
        skipped += +(truth === UNKNOWN);
      }
      tally.tested += to - from - skipped;
      latest = passed + skipped < to - from ? truths : undefined;
      if (!latest) return;
      tally.failed += to - from - skipped - passed;
      let first = from;
      while (!fails(truths[rows[first]])) first++;
      noteFailure(tally, selection.partition, block.offsets[rows[first]]);
    },
    suspects({ rows, from, to }, into) {
      if (!latest) return 0;
      let found = 0;
      for (let at = from; at < to; at++) if (fails(latest[rows[at]])) into[found++] = rows[at];
      return found;
    },
    merge(into, other) {
      into.tested += other.tested;
      into.failed += other.failed;
      for (const [partition, offset] of Object.entries(other.firsts)) noteFailure(into, +partition, offset);
    },
  };
}

export function judgeTally(allowance: Allowance, { failed, tested, firsts }: Tally, what: string): Finding {
  const finding = judgeShare(allowance, failed, tested, what);
  if (failed === 0) return finding;
  const partitions = Object.keys(firsts).map(Number);
  return { ...finding, partitions, detail: { partition: partitions[0], offset: firsts[partitions[0]] } };
}

/** `what` follows "3 of 100", as in "values are too long". */
export function rowTest(
  column: string | undefined,
  condition: Condition,
  allowance: Allowance,
  what: string,
): Test<Tally> {
  return { column, summary: tallyOf(condition), judge: (_, tally) => judgeTally(allowance, tally, what) };
}
