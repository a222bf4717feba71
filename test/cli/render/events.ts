import type { Alert, CheckResult, QuarantineEvent, Verdict } from '../../../src/core/events.ts';

export const WINDOW_MS = 15 * 60_000;
export const START_MS = Date.UTC(2024, 0, 1);

export function result(check: string, outcome: CheckResult['outcome'], more: Partial<CheckResult> = {}) {
  return { check, outcome, count: 0, value: 0, reference: 0, reason: `${check} is ${outcome}`, ...more };
}

function windowAt(index: number, windowMs = WINDOW_MS) {
  const iso = (at: number) => new Date(START_MS + at * windowMs).toISOString();
  return { id: 'id', name: 'demo', start: iso(index), end: iso(index + 1), offsets: [] };
}

export function verdict(
  table: string,
  index: number,
  checks: CheckResult[] = [],
  more: Partial<Verdict> = {},
  windowMs = WINDOW_MS,
): Verdict {
  const has = (outcome: string) => checks.some((check) => check.outcome === outcome);
  const status = has('critical') ? 'CRITICAL' : has('warn') ? 'WARN' : 'OK';
  const counts = { rows: 0, late: 0, badTime: 0, undecodable: 0, tombstones: 0 };
  return {
    type: 'verdict',
    ...windowAt(index, windowMs),
    table,
    revision: 0,
    status,
    checks,
    ...counts,
    ...more,
  };
}

function tableEvent(table: string, index: number) {
  return { ...windowAt(index), table, topic: table, owner: 'billing', backfill: false };
}

export function alert(table: string, index: number, more: Partial<Alert> = {}): Alert {
  const base = tableEvent(table, index);
  return {
    ...base,
    type: 'alert',
    incident: 'incident',
    state: 'opened',
    severity: 'S2',
    at: base.end,
    check: 'freshness',
    value: 1,
    reference: 0,
    reason: 'silent for 2h',
    replay: 'sentinel replay --day 2024-01-01',
    ...more,
  };
}

export function quarantine(table: string, index: number, more: Partial<QuarantineEvent>): QuarantineEvent {
  return {
    ...tableEvent(table, index),
    type: 'quarantine',
    action: 'undecodable',
    reason: 'why',
    incidents: [],
    ...more,
  };
}
