/** How each check of a table behaved over a stretch of history. */
import type { Alert, CheckResult, SentinelEvent, Verdict } from '../events.ts';
import { DAY_MS } from '../time/zone.ts';

export type CheckName = Pick<CheckResult, 'check' | 'column'>;

export interface CheckConduct extends CheckName {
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
}

export function checkKey({ check, column }: CheckName): string {
  return column === undefined ? check : `${check}(${column})`;
}

export function nameOf({ check, column }: CheckName): CheckName {
  return column === undefined ? { check } : { check, column };
}

export function isPage(event: SentinelEvent): event is Alert & { state: 'opened' } {
  return event.type === 'alert' && event.state === 'opened';
}

export function isHeld({ status }: Verdict): boolean {
  return status === 'CRITICAL' || status === 'QUARANTINED';
}

export class Conduct {
  readonly checks = new Map<string, CheckConduct>();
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
      this.of(event).pages++;
    }
    if (event.type !== 'verdict') return;
    this.first ??= event;
    this.last = event;
    this.windows++;
    this.quarantined += +isHeld(event);
    this.rows += event.rows + event.late + event.badTime;
    for (const result of event.checks) {
      const { outcome, reference } = result;
      const conduct = this.of(result);
      conduct[outcome]++;
      if (outcome !== 'ok') conduct.lastReason = result.reason;
      if (outcome !== 'unknown' && reference !== null)
        conduct.leastReference = Math.min(reference, conduct.leastReference ?? Infinity);
    }
  }

  private of(name: CheckName): CheckConduct {
    const key = checkKey(name);
    let conduct = this.checks.get(key);
    if (!conduct) {
      const none = { pages: 0, ok: 0, warn: 0, critical: 0, unknown: 0 };
      conduct = { ...nameOf(name), ...none, leastReference: null, lastReason: null };
      this.checks.set(key, conduct);
    }
    return conduct;
  }
}
