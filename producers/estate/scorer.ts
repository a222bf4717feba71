import { SentinelError } from '../../src/core/errors.ts';
import {
  type Alert,
  type CheckResult,
  type RecordCounts,
  type SentinelEvent,
  STATUSES,
  type Status,
  type Verdict,
} from '../../src/core/events.ts';
import { DAY_MS, HOUR_MS } from '../../src/core/time/zone.ts';
import { type Effect, effectsOf, matches } from './effects.ts';
import type { Estate } from './estate.ts';
import { covers } from './incidents.ts';
import type { LedgerEntry } from './ledger.ts';
import { REPORTS } from './reports.ts';
import type { FalseAlarm, Scorecard, ScoredIncident } from './scorecard.ts';
import { TABLE_NAMES } from './tables.ts';
import { floorTo } from './time.ts';

const COUNTS = ['rows', 'late', 'badTime', 'undecodable', 'tombstones'] as const;
const LISTED_FALSE_ALARMS = 100;

/** Holds the checker's events against the ledger. */
export class Scorer {
  private readonly incidents: readonly LedgerEntry[];
  private readonly effects: readonly Effect[];
  private readonly detectedMs: (number | undefined)[] = [];
  private readonly statuses: Record<Status, number> = { OK: 0, WARN: 0, CRITICAL: 0, QUARANTINED: 0 };
  private readonly counts: RecordCounts = { rows: 0, late: 0, badTime: 0, undecodable: 0, tombstones: 0 };
  private readonly judged = new Map<string, { records: number; windows: number }>();
  /** For each report, the midnights of the days on which it was protected. */
  private readonly protectedDays = REPORTS.map(() => new Set<number>());
  /** Alarms raised by an alert ahead of their window's verdict, so that they count once. */
  private readonly alerted = new Set<string>();
  private readonly falseAlarmList: FalseAlarm[] = [];
  private falseAlarms = 0;
  private pages = 0;

  constructor(private readonly estate: Estate) {
    this.incidents = estate.ledger.incidents;
    this.effects = effectsOf(estate.settings, this.incidents);
  }

  /** Add events as the checker emits them: time to detect is read off the estate's clock. */
  add(event: SentinelEvent): void {
    if (event.type !== 'verdict' && event.type !== 'alert') return;
    const startMs = Date.parse(event.start);
    const afterRun = startMs >= this.estate.settings.endMs;
    // The silence after the estate has stopped is no part of the run.
    if (afterRun && (event.type === 'alert' || recordsIn(event) === 0)) return;
    if (event.type === 'alert') this.addAlert(event, startMs);
    else if (event.revision === 0) this.addVerdict(event, startMs);
  }

  finish(): Scorecard {
    const { seed, days, cadence, storm } = this.estate.settings;
    const { tableWindows, produced } = this.tieOut();
    const incidents = this.estate.ledger.incidents.map((entry, index) =>
      score(entry, this.detectedMs[index]),
    );
    const delays = incidents.flatMap(({ detectMs }) => detectMs ?? []).sort((a, b) => a - b);
    const middle = (delays.length - 1) / 2;
    const medianMs = (delays[Math.floor(middle)] + delays[Math.ceil(middle)]) / 2;
    const pastThreshold = incidents.filter((incident) => incident.passesThreshold);
    const reports = REPORTS.map(({ name }, i) => ({
      name,
      runs: days,
      protected: this.protectedDays[i].size,
    }));
    return {
      type: 'scorecard',
      tableWindows,
      statuses: { ...this.statuses },
      injected: incidents.length,
      caught: delays.length,
      missed: incidents.length - delays.length,
      falseAlarms: this.falseAlarms,
      pastThreshold: pastThreshold.length,
      caughtPastThreshold: pastThreshold.filter((incident) => incident.caught).length,
      timeToDetect: delays.length > 0 ? { medianMs, maxMs: delays[delays.length - 1] } : null,
      pages: this.pages,
      reportRuns: reports.length * days,
      reportRunsProtected: reports.reduce((sum, report) => sum + report.protected, 0),
      reports,
      tieOut: { produced, ...this.counts },
      ...{ seed, days, cadence, storm },
      incidents,
      falseAlarmList: [...this.falseAlarmList],
    };
  }

  private addAlert(alert: Alert, startMs: number): void {
    if (alert.state !== 'opened') return;
    this.pages++;
    const awaitsVerdict = startMs >= this.nextWindowMs(alert.table);
    if (awaitsVerdict && this.fired(alert, startMs, alert, 'critical'))
      this.alerted.add(alarmKey(alert, alert));
  }

  private addVerdict(verdict: Verdict, startMs: number): void {
    const { records, windows } = this.judged.get(verdict.table) ?? { records: 0, windows: 0 };
    this.judged.set(verdict.table, { records: records + recordsIn(verdict), windows: windows + 1 });
    this.statuses[verdict.status]++;
    for (const count of COUNTS) this.counts[count] += verdict[count];
    for (const result of verdict.checks) {
      if (result.outcome !== 'warn' && result.outcome !== 'critical') continue;
      if (!this.alerted.delete(alarmKey(verdict, result)))
        this.fired(verdict, startMs, result, result.outcome);
    }
    if (verdict.status !== 'CRITICAL' && verdict.status !== 'QUARANTINED') return;
    const midnightMs = floorTo(startMs, DAY_MS);
    const window = { startMs, endMs: Date.parse(verdict.end) };
    for (const [index, { hour, reads }] of REPORTS.entries()) {
      const readsIt = reads.some((table) => table === verdict.table);
      if (readsIt && covers(window, midnightMs + hour * HOUR_MS)) this.protectedDays[index].add(midnightMs);
    }
  }

  /** A table's verdicts come in order, one for each window from the start. */
  private nextWindowMs(table: string): number {
    const { startMs, windowMs } = this.estate.settings;
    return startMs + (this.judged.get(table)?.windows ?? 0) * windowMs;
  }

  /** Returns whether it was a false alarm. */
  private fired(
    { table, start }: Alert | Verdict,
    startMs: number,
    result: Pick<CheckResult, 'check' | 'column' | 'reason'>,
    outcome: FalseAlarm['outcome'],
  ): boolean {
    for (const [index, incident] of this.incidents.entries()) {
      if (covers(incident.judged, startMs) && matches(incident, table, result)) {
        this.detectedMs[index] ??= this.estate.nowMs;
      }
    }
    if (this.effects.some((effect) => covers(effect, startMs) && matches(effect, table, result)))
      return false;
    const { check, column, reason } = result;
    if (++this.falseAlarms <= LISTED_FALSE_ALARMS) {
      this.falseAlarmList.push({ table, check, column, start, outcome, reason });
    }
    return true;
  }

  private tieOut(): { tableWindows: number; produced: number } {
    const { settings, ledger } = this.estate;
    const expected = (settings.endMs - settings.startMs) / settings.windowMs;
    const tableWindows = expected * TABLE_NAMES.length;
    const gaps = TABLE_NAMES.flatMap((table) => {
      const { records, windows } = this.judged.get(table) ?? { records: 0, windows: 0 };
      const produced = ledger.rows[table];
      return [
        ...(records === produced
          ? []
          : [`${table} produced ${produced} rows but its verdicts count ${records}`]),
        ...(windows === expected ? [] : [`${table} has ${expected} windows but ${windows} verdicts`]),
      ];
    });
    const statuses = STATUSES.reduce((sum, status) => sum + this.statuses[status], 0);
    if (statuses !== tableWindows) gaps.push(`${tableWindows} table-windows have ${statuses} statuses`);
    if (gaps.length > 0) {
      throw new SentinelError(
        'tie-out',
        `The scorecard does not tie out: ${gaps.join('; ')}. Please report this with seed ${settings.seed} and your flags.`,
      );
    }
    return { tableWindows, produced: TABLE_NAMES.reduce((sum, table) => sum + ledger.rows[table], 0) };
  }
}

function recordsIn(verdict: Verdict): number {
  return COUNTS.reduce((sum, count) => sum + verdict[count], 0);
}

function alarmKey({ table, start }: Alert | Verdict, { check, column }: Alert | CheckResult): string {
  return JSON.stringify([table, start, check, column]);
}

function score(entry: LedgerEntry, detectedMs: number | undefined): ScoredIncident {
  const { kind, table, column, check, day, size, passesThreshold } = entry;
  return {
    ...{ kind, table, column, check, day, size, passesThreshold },
    start: new Date(entry.startMs).toISOString(),
    end: new Date(entry.endMs).toISOString(),
    caught: detectedMs !== undefined,
    detectMs: detectedMs === undefined ? null : Math.max(detectedMs - entry.onsetMs, 0),
  };
}
