import type { Status } from '../events.ts';

/** A table's status now. Incidents open and close between verdicts too. */
export function standing(last: Status | undefined, quarantined: boolean): Status | null {
  if (quarantined) return last === 'QUARANTINED' ? last : 'CRITICAL';
  return last === 'CRITICAL' || last === 'QUARANTINED' ? 'OK' : (last ?? null);
}
