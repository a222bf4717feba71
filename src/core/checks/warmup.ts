/** How a check that is still learning says so. */
import { excuseWeekend } from '../baselines/first-weekend.ts';
import type { Hours, Moment } from '../baselines/hours.ts';
import type { CheckResult, Warmup } from '../events.ts';
import { fires } from '../evidence/evidence.ts';
import { DAY_MS, HOUR_MS } from '../time/zone.ts';
import type { Finding } from './check.ts';
import { amount } from './wording.ts';

/** A departure of this many times the critical threshold pages even at a time that has never been seen. */
export const GROSS = 4;

export function warmingUp(finding: Finding, have: number, need: number, unit: string): Finding {
  const warmup: Warmup = { have: Math.floor(Math.max(0, Math.min(have, need - 1))), need, unit };
  return { ...finding, reason: `${finding.reason}; warming up, ${progressOf(warmup)}`, warmup };
}

export type CheckWarmup = Pick<CheckResult, 'check' | 'column'> & Warmup;

/** A check that had nothing to measure in this window is where it was `before`. */
export function warmupsIn(
  results: readonly CheckResult[],
  before: readonly CheckWarmup[] = [],
): CheckWarmup[] {
  const warmups: CheckWarmup[] = [];
  for (const { check, column, warmup, value } of results) {
    if (warmup) warmups.push({ check, ...(column !== undefined && { column }), ...warmup });
    else if (value === null)
      warmups.push(...before.filter((each) => each.check === check && each.column === column).slice(0, 1));
  }
  return warmups;
}

export function progressOf({ have, need, unit }: Warmup): string {
  return `${amount(have)} of ${amount(need)} ${unit}`;
}

/** A departure that may be the table's own rhythm, met for the first time, goes to the digest and pages nobody. */
export function firstOfItsKind(finding: Finding, what: 'day' | 'weekend', have: number): Finding {
  const reason = `${finding.reason}; this is its first ${what}, so it may be the table's rhythm`;
  const held: Finding = { ...finding, outcome: 'warn', escalates: false, reason };
  return what === 'day' ? warmingUp(held, have, 24, 'hours') : warmingUp(held, have, 7, 'days');
}

/** For checks on shares. `learn` says whether the window's hour should take it in, fired or not. */
export function allowForNewHour(
  hours: Hours,
  moment: Moment,
  finding: Finding,
  gross: boolean,
): { finding: Finding; learn: boolean } {
  if (finding.outcome === 'ok') hours.unbroken = false;
  if (!fires(finding.outcome)) return { finding, learn: true };
  const { weekend, firstDayEndMs } = hours;
  if (!weekend || moment.part < 0 || !(moment.firstDay || excuseWeekend(weekend, moment)))
    return { finding, learn: false };
  hours.unbroken = true;
  if (gross) return { finding, learn: true };
  const held = moment.firstDay
    ? firstOfItsKind(finding, 'day', (moment.startMs + DAY_MS - (firstDayEndMs ?? 0)) / HOUR_MS)
    : firstOfItsKind(finding, 'weekend', moment.day - weekend.firstDay);
  return { finding: held, learn: true };
}

/** On a declared day, a departure is no finding. It is no sign of health either. */
export function excused(finding: Finding, day: string): Finding {
  if (!fires(finding.outcome)) return finding;
  return { ...finding, outcome: 'unknown', reason: `${finding.reason}; it is a declared ${day}` };
}
