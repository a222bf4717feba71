/** A verdict's checks as catalogues show them. */
import type { Table } from '../core/contract/table.ts';
import type { CheckResult, Verdict } from '../core/events.ts';
import { valueForAlert } from '../core/policy/row-values.ts';

export interface TitledResult extends CheckResult {
  /** Unique in the table, and the same in every window. */
  readonly title: string;
}

export interface Judgement {
  readonly table: Table;
  readonly verdict: Verdict;
  /** The window's end, so that a repeat or a revision replaces it. A static table has no window. */
  readonly atMs: number;
  readonly results: readonly TitledResult[];
}

export function judgementOf(table: Table, verdict: Verdict, writtenMs: number): Judgement {
  const repeats = new Map<string, number>();
  const results = verdict.checks.map((result) => {
    const { check, column, where, by } = result;
    const name = [
      column === undefined ? check : `${check}(${column})`,
      by && `by ${by.join(', ')}`,
      where && `where ${where}`,
    ]
      .filter(Boolean)
      .join(' ');
    const nth = (repeats.get(name) ?? 0) + 1;
    repeats.set(name, nth);
    // A catalogue is outside the cluster, as a pager is.
    return {
      ...result,
      value: valueForAlert(result, table.showValues),
      title: nth > 1 ? `${name} #${nth}` : name,
    };
  });
  return { table, verdict, atMs: verdict.static ? writtenMs : Date.parse(verdict.end), results };
}

/** Sends a batch to one catalogue. Sending it again adds nothing there. */
export type Publisher = (batch: readonly Judgement[]) => Promise<void>;
