/** `where`: a check that sees only the rows for which a condition is true. */
import type { Check } from '../checks/check.ts';
import { addCounts, noRecords } from '../engine/open-window.ts';
import type { RecordCounts } from '../events.ts';
import { type Condition, TRUE } from '../expression/index.ts';
import { BLOCK_ROWS } from '../rows.ts';
import type { Selection } from '../summaries/summary.ts';
import { countsOf } from './split.ts';

/** All the checks that share a condition share the work. */
export class Filter {
  private readonly kept = new Int32Array(BLOCK_ROWS);
  private last: { given: Selection; selection: Selection; counts: RecordCounts } | undefined;

  constructor(
    readonly text: string,
    private readonly condition: Condition,
  ) {}

  apply(given: Selection): { selection: Selection; counts: RecordCounts } {
    if (this.last?.given === given) return this.last;
    const { kept } = this;
    const answers = this.condition(given);
    let to = 0;
    for (let at = given.from; at < given.to; at++) {
      kept[to] = given.rows[at];
      to += +(answers[given.rows[at]] === TRUE);
    }
    const selection = { ...given, rows: kept, from: 0, to };
    this.last = { given, selection, counts: countsOf(selection) };
    return this.last;
  }
}

interface Filtered {
  readonly counts: RecordCounts;
  readonly summary: unknown;
}

export function filtered(check: Check, filter: Filter): Check<Filtered> {
  const inner = check.summary;
  return {
    ...check,
    variant: `${check.variant ?? ''} where ${filter.text}`,
    scope: { ...check.scope, where: filter.text },
    summary: {
      create: () => ({ counts: noRecords(), summary: inner.create() }),
      add(into, given) {
        const { selection, counts } = filter.apply(given);
        addCounts(into.counts, counts);
        inner.add(into.summary, selection);
      },
      merge(into, other) {
        addCounts(into.counts, other.counts);
        inner.merge(into.summary, other.summary);
      },
    },
    judge(state, { counts, summary }, window) {
      const finding = check.judge(state, summary, { ...window, counts });
      return { ...finding, reason: `where ${filter.text}: ${finding.reason}`, where: filter.text };
    },
  };
}
