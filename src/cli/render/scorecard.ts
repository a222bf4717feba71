import type { Scorecard, ScoredIncident } from '../../../producers/estate/index.ts';
import { counted } from '../../core/checks/wording.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { HOUR_MS, MINUTE_MS } from '../../core/time/zone.ts';
import { checkName, formatCount, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, INDENT, joinSections, PLAIN, type RenderOptions, Style } from './text.ts';
import { recordTerms, renderEquation, statusTerms } from './tie-out.ts';

const SHOWN_INCIDENTS = 40;
const SHOWN_FALSE_ALARMS = 8;
const LABEL_WIDTH = 16;

const INCIDENT_COLUMNS: Column[] = [
  { title: 'day', align: 'right' },
  { title: 'table' },
  { title: 'incident', shrinks: true },
  { title: 'result' },
];
const ALARM_COLUMNS: Column[] = [
  { title: '' },
  { title: 'table', shrinks: true },
  { title: 'check', shrinks: true },
  { title: 'window (UTC)' },
];

/** Has no final newline. */
export function renderScorecard(card: Scorecard, options: RenderOptions = PLAIN): string {
  const style = new Style(options);
  const setup = `seed ${card.seed}, ${counted(card.days, 'day')}, ${card.cadence} cadence${card.storm ? ', storm' : ''}`;
  return joinSections([
    renderIncidents(style, card.incidents),
    renderFalseAlarms(style, card),
    [style.heading('Scorecard', setup), ...renderFigures(style, card)],
    [
      ...renderEquation(
        style,
        [card.tieOut.produced, 'rows produced'],
        recordTerms((kind) => card.tieOut[kind]),
      ),
      ...renderEquation(
        style,
        [card.tableWindows, 'table-windows'],
        statusTerms((status) => card.statuses[status]),
      ),
    ],
  ]);
}

function renderFigures(style: Style, card: Scorecard): string[] {
  const { injected, caught, missed, pastThreshold, caughtPastThreshold, timeToDetect: delay } = card;
  const figures = [
    ['Incidents', `${injected} injected, ${caught} caught, ${missed} missed`],
    ['Past threshold', `${caughtPastThreshold} of ${pastThreshold} caught`],
    ['False alarms', formatCount(card.falseAlarms)],
    [
      'Time to detect',
      delay ? `median ${toTheMinute(delay.medianMs)}, longest ${toTheMinute(delay.maxMs)}` : 'none caught',
    ],
    ['Pages', formatCount(card.pages)],
    [
      'Report runs',
      `${formatCount(card.reportRunsProtected)} of ${formatCount(card.reportRuns)} served from a last trusted snapshot`,
    ],
  ];
  return figures.map(([label, figure]) => INDENT + style.colors.dim(label.padEnd(LABEL_WIDTH)) + figure);
}

function renderIncidents(style: Style, incidents: readonly ScoredIncident[]): string[] {
  if (incidents.length === 0) return [];
  // When the list is cut, the misses stay in it.
  const missesFirst = incidents.toSorted((a, b) => Number(a.caught) - Number(b.caught));
  const shown = missesFirst.slice(0, SHOWN_INCIDENTS).sort((a, b) => a.start.localeCompare(b.start));
  const rows = shown.map((it) => ({ cells: [`${it.day}`, it.table, describe(it), resultOf(style, it)] }));
  const left = incidents.length - shown.length;
  return [
    style.heading('Injected incidents', 'from the ledger, which the checker never sees'),
    ...renderGrid(style, INCIDENT_COLUMNS, rows),
    ...(left > 0 ? style.paragraph(`… and ${formatCount(left)} more. --json lists them all.`) : []),
  ];
}

function describe({ kind, column, size }: ScoredIncident): string {
  switch (kind) {
    case 'partial':
      return `partial load, rows × ${size}`;
    case 'schema':
      return `${Math.round(100 * size)}% of ${column} nulled`;
    case 'double':
      return 'loaded twice';
    case 'outage':
      return `outage of ${toTheMinute(size * HOUR_MS)}`;
    case 'price':
      return `${column} up ${Math.round(100 * Math.expm1(size))}%`;
    case 'orphans':
      return `${(100 * size).toFixed(1)}% of invoices delayed`;
  }
}

function resultOf(style: Style, { detectMs, passesThreshold }: ScoredIncident): string {
  if (detectMs === null)
    return passesThreshold ? style.status('CRITICAL', 'MISSED') : 'missed, under threshold';
  return style.status('OK', `caught in ${toTheMinute(detectMs)}`);
}

function renderFalseAlarms(style: Style, { falseAlarms, falseAlarmList }: Scorecard): string[] {
  if (falseAlarms === 0) return [];
  const rows = falseAlarmList.slice(0, SHOWN_FALSE_ALARMS).map((alarm) => ({
    cells: [style.outcome(alarm.outcome), clean(alarm.table), checkName(alarm), formatTime(alarm.start)],
    note: clean(alarm.reason),
  }));
  return [
    style.heading('False alarms', 'no injected incident explains these'),
    ...renderGrid(style, ALARM_COLUMNS, rows),
    ...(falseAlarms > rows.length
      ? style.paragraph(`… and ${formatCount(falseAlarms - rows.length)} more.`)
      : []),
  ];
}

function toTheMinute(durationMs: number): string {
  return formatDuration(Math.round(durationMs / MINUTE_MS) * MINUTE_MS);
}
