import type { CheckResult } from '../core/events.ts';

/** Tells a check from the others of its table. */
export function checkTitle({
  check,
  column,
  where,
}: Pick<CheckResult, 'check' | 'column' | 'where'>): string {
  return [check, column !== undefined && `(${column})`, where && ` where ${where}`].filter(Boolean).join('');
}
