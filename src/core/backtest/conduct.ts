/** How each check of a table behaved over a stretch of history. */
import type { Check } from '../checks/check.ts';
import type { Alert, CheckResult, SentinelEvent, Verdict } from '../events.ts';
import { DAY_MS } from '../time/zone.ts';

export type CheckName = Pick<CheckResult, 'check' | 'column' | 'where'>;

export interface CheckConduct extends CheckName {
  by?: string[];
  /** Incidents that it opened. */
  pages: number;
  /** Windows by their outcome. */
  ok: number;
  warn: number;
  critical: number;
  unknown: number;
  /** The lowest reference of any window that it judged. */
  leastReference: number | null;
  /** Why it last said anything but ok. */
  lastReason: string | null;
  /** Whether it has ever said that it is warming up. */
  warmsUp?: true;
}

const UNTRIED = { pages: 0, ok: 0, warn: 0, critical: 0, unknown: 0, leastReference: null, lastReason: null };

/** Several checks may share it, as alerts cannot tell them apart. */
export function checkKey({ check, column, where }: CheckName): string {
  return JSON.stringify([check, column, where]);
}

export function nameOf({ check, column, where }: CheckName): CheckName {
  return { check, ...(column !== undefined && { column }), ...(where !== undefined && { where }) };
}

export function nameOfCheck({ name, column, scope }: Check): CheckName {
  return nameOf({ check: name, column, where: scope?.where });
}

export function isPage(event: SentinelEvent): event is Alert & { state: 'opened' } {
  return event.type === 'alert' && event.state === 'opened';
}

export function isHeld({ status }: Verdict): boolean {
  return status === 'CRITICAL' || status === 'QUARANTINED';
}

export class Conduct {
  /** In the order of the table's checks. */
  readonly checks: CheckConduct[] = [];
  windows = 0;
  /** Windows that were CRITICAL or QUARANTINED. */
  quarantined = 0;
  rows = 0;
  pages = 0;
  private first: Verdict | undefined;
  private last: Verdict | undefined;

  get span(): { from: string; to: string; days: number } | undefined {
    if (!this.first || !this.last || this.first.static) return undefined;
    const [from, to] = [this.first.start, this.last.end];
    return { from, to, days: (Date.parse(to) - Date.parse(from)) / DAY_MS };
  }

  add(event: SentinelEvent): void {
    if (isPage(event)) {
      this.pages++;
      const alike = (this.last?.checks ?? []).map(
        (result) => result.outcome === 'critical' && checkKey(result) === checkKey(event),
      );
      const culprit = this.checks[alike.indexOf(true)];
      if (culprit) culprit.pages++;
    }
    if (event.type !== 'verdict') return;
    this.first ??= event;
    this.last = event;
    this.windows++;
    this.quarantined += +isHeld(event);
    this.rows += event.rows + event.late + event.badTime;
    for (const [at, result] of event.checks.entries()) {
      const { outcome, reference } = result;
      this.checks[at] ??= { ...nameOf(result), ...(result.by && { by: result.by }), ...UNTRIED };
      const conduct = this.checks[at];
      conduct[outcome]++;
      if (result.warmup) conduct.warmsUp = true;
      if (outcome !== 'ok') conduct.lastReason = result.reason;
      if (outcome !== 'unknown' && reference !== null)
        conduct.leastReference = Math.min(reference, conduct.leastReference ?? Infinity);
    }
  }
}
