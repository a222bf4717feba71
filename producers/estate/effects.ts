/** What each kind of incident explains. Anything else that fires is a false alarm. */
import { judgedSpan, missesItsWindow } from './booking.ts';
import type { Incident, Span } from './incidents.ts';
import { countsLateRows } from './ledger.ts';
import type { Settings } from './settings.ts';
import type { TableName } from './tables.ts';

interface Symptom {
  readonly table: TableName;
  readonly check: string;
  /** Any column, when absent. */
  readonly column?: string;
}

export interface Effect extends Symptom, Span {}

/** Thin windows pool with those before them, so a warning can outlast its cause. A day's load is not thin. */
const TRAILING_WINDOWS = { stream: 4, daily: 0 };

export function effectsOf(settings: Settings, incidents: readonly Incident[]): Effect[] {
  const trailMs = TRAILING_WINDOWS[settings.cadence] * settings.windowMs;
  return incidents.flatMap((incident) =>
    symptomsOf(settings, incident).map((symptom) => {
      const { table, check } = symptom;
      const span = countsLateRows(check) ? judgedSpan(settings, incidents, table, incident) : incident;
      return { ...symptom, startMs: span.startMs, endMs: span.endMs + trailMs };
    }),
  );
}

function symptomsOf(settings: Settings, incident: Incident): Symptom[] {
  const { kind, table, check, column } = incident;
  const symptoms: Symptom[] = [{ table, check, column }];
  const emptiesWindows = kind === 'outage' && missesItsWindow(settings, incident);
  if (kind === 'double' || emptiesWindows) symptoms.push({ table, check: 'volume' });
  if (table === 'invoices' && (kind === 'partial' || emptiesWindows)) {
    symptoms.push({ table: 'payments', check: 'orphans' });
  }
  return symptoms;
}

export function matches(symptom: Symptom, table: string, fired: { check: string; column?: string }): boolean {
  const sameColumn = symptom.column === undefined || symptom.column === fired.column;
  return symptom.table === table && symptom.check === fired.check && sameColumn;
}
