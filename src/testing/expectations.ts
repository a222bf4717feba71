/** Compares a verdict with what a test expects, and on a mismatch says what every check found. */
import { AssertionError } from 'node:assert';
import type { Outcome, RecordCounts, Status, Verdict } from '../core/events.ts';
import { checkText } from '../sinks/story.ts';

export interface ExpectedVerdict extends Partial<RecordCounts> {
  readonly status?: Status;
  /** By `check`, or `check(column)`. Checks that are not named may have any outcome. */
  readonly checks?: Readonly<Record<string, Outcome>>;
}

/** A bare name that stands for several columns has the worst of their outcomes. */
const WORST_FIRST: Outcome[] = ['critical', 'warn', 'unknown', 'ok'];

export function assertVerdict(verdict: Verdict, { checks = {}, ...fields }: ExpectedVerdict): void {
  const outcomeOf = (name: string): string =>
    WORST_FIRST.find((outcome) =>
      verdict.checks.some((each) => each.outcome === outcome && [each.check, checkText(each)].includes(name)),
    ) ?? 'not a check of this table';
  const compared = [
    ...Object.entries(fields).map(([name, wanted]) => [name, wanted, verdict[name as keyof typeof fields]]),
    ...Object.entries(checks).map(([name, wanted]) => [name, wanted, outcomeOf(name)]),
  ];
  const wrong = compared.filter(([, wanted, found]) => wanted !== undefined && wanted !== found);
  if (wrong.length === 0) return;
  const lines = [
    `${verdict.table}, window from ${verdict.start}:`,
    ...wrong.map(([name, wanted, found]) => `  ${name} is ${found}, expected ${wanted}`),
    'Its checks said:',
    ...verdict.checks.map((each) => `  ${each.outcome.padEnd(8)} ${checkText(each)}: ${each.reason}`),
  ];
  throw new AssertionError({ message: lines.join('\n') });
}
