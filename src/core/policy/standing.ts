import type { Status } from '../events.ts';

/** A table's status now. Incidents open and close between verdicts too. */
export function standing(last: Status | undefined, quarantined: boolean): Status | null {
  if (quarantined) return last === 'QUARANTINED' ? last : 'CRITICAL';
  return last === 'CRITICAL' || last === 'QUARANTINED' ? 'OK' : (last ?? null);
}

/** Whether readers can rely on a window with this status. */
export function isTrusted(status: Status): boolean {
  return status === 'OK' || status === 'WARN';
}
