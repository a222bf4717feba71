import type { Finding } from '../checks/check.ts';
import { fires } from '../evidence/evidence.ts';

/** A warning escalates if the check also fired in one of this many windows before it. */
export const ESCALATION_WINDOWS = 2;

export interface Temper {
  /** Windows since it last fired, counted no further than matters. */
  calm: number;
}

/** Returns the finding as it stands after the ones before it, and remembers it for the next. */
export function escalate(temper: Temper, finding: Finding): Finding {
  const repeated = finding.outcome === 'warn' && finding.escalates && temper.calm < ESCALATION_WINDOWS;
  temper.calm = fires(finding.outcome) ? 0 : Math.min(temper.calm + 1, ESCALATION_WINDOWS);
  if (!repeated || finding.severity) return finding;
  return {
    ...finding,
    outcome: 'critical',
    reason: `${finding.reason}; it has warned twice in three windows`,
  };
}
