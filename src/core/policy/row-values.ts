import type { CheckResult } from '../events.ts';

/** What these measure is one row's value. */
const PICKS_A_ROW = new Set(['aggregate.min', 'aggregate.max', 'aggregate.quantile']);

/** Alerts leave the cluster, so they carry a row's value only if its column opts in. Verdicts keep it. */
export function valueForAlert(
  { check, column = '', value }: CheckResult,
  showValues: ReadonlySet<string> | undefined,
): number | null {
  return PICKS_A_ROW.has(check) && !showValues?.has(column) ? null : value;
}
