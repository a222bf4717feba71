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

export function lasted(lengthMs: number): string {
  return formatDuration(lengthMs < MINUTE_MS ? lengthMs : Math.round(lengthMs / MINUTE_MS) * MINUTE_MS);
}
