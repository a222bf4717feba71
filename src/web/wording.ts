import type { CheckResult } from '../core/events.ts';
import { formatDuration } from '../core/time/duration.ts';
import { MINUTE_MS } from '../core/time/zone.ts';

/** Tells a check from the others of its table. */
export function checkTitle({
  check,
  column,
  where,
}: Pick<CheckResult, 'check' | 'column' | 'where'>): string {
  return [check, column !== undefined && `(${column})`, where && ` where ${where}`].filter(Boolean).join('');
}

/** Checks of one kind on one column are told apart by their order in the verdict: the second ends in "#2". */
export function distinctTitles(checks: readonly CheckResult[]): Map<CheckResult, string> {
  const seen = new Map<string, number>();
  const titles = new Map<CheckResult, string>();
  for (const result of checks) {
    const title = checkTitle(result);
    const count = (seen.get(title) ?? 0) + 1;
    seen.set(title, count);
    titles.set(result, count > 1 ? `${title} #${count}` : title);
  }
  return titles;
}

export function lasted(lengthMs: number): string {
  return formatDuration(lengthMs < MINUTE_MS ? lengthMs : Math.round(lengthMs / MINUTE_MS) * MINUTE_MS);
}
