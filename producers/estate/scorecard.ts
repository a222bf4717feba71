import type { RecordCounts, Status } from '../../src/core/events.ts';
import type { IncidentKind, Settings } from './settings.ts';

export interface ScoredIncident {
  kind: IncidentKind;
  table: string;
  column?: string;
  check: string;
  day: number;
  size: number;
  start: string;
  end: string;
  passesThreshold: boolean;
  caught: boolean;
  /** From its onset to the moment its check first fired; null when missed. */
  detectMs: number | null;
}

export interface FalseAlarm {
  table: string;
  check: string;
  column?: string;
  start: string;
  outcome: 'warn' | 'critical';
  reason: string;
}

export interface Scorecard extends Pick<Settings, 'seed' | 'days' | 'cadence' | 'storm'> {
  type: 'scorecard';
  tableWindows: number;
  statuses: Record<Status, number>;
  injected: number;
  caught: number;
  missed: number;
  /** Injected incidents that pass a printed threshold, and how many of those were caught. */
  pastThreshold: number;
  caughtPastThreshold: number;
  /** Each check that fired in a window, unexplained, counts once. */
  falseAlarms: number;
  /** Over the incidents caught. */
  timeToDetect: { medianMs: number; maxMs: number } | null;
  /** Alerts opened. */
  pages: number;
  reportRuns: number;
  /** Runs served from the last trusted snapshot. */
  reportRunsProtected: number;
  reports: { name: string; runs: number; protected: number }[];
  /** Rows produced = the sum of the five counts. */
  tieOut: RecordCounts & { produced: number };
  incidents: ScoredIncident[];
  /** The first hundred. */
  falseAlarmList: FalseAlarm[];
}
