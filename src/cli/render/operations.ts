/** The views of `status` and `release`. */
import { progressOf } from '../../core/checks/warmup.ts';
import { counted } from '../../core/checks/wording.ts';
import { type Flagged, flagText, reachText } from '../../core/lineage/impact.ts';
import { haltInWords } from '../../core/policy/halt.ts';
import type { ReleaseResult } from '../../jobs/release.ts';
import type { EstateStatus, GateStatus, HeldWindow, TableStatus } from '../../jobs/status.ts';
import { checkName, formatCount, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style } from './text.ts';
import { renderEquation } from './tie-out.ts';

const SHOWN_WINDOWS = 12;
const TABLE_COLUMNS: Column[] = [
  { title: 'table', shrinks: true },
  { title: 'status' },
  { title: 'judged to (UTC)' },
  { title: 'lag', align: 'right' },
  { title: 'held', align: 'right' },
];
const WINDOW_COLUMNS: Column[] = [
  { title: 'window' },
  { title: 'status' },
  { title: 'rows', align: 'right' },
];

export function renderStatus(
  { name, instances, tables, flagged }: EstateStatus,
  options: RenderOptions,
): string {
  const style = new Style(options);
  const rows = tables.map(({ table, status, judgedThrough, lag, gate }) => ({
    cells: [
      clean(table),
      status ? style.status(status) : 'no verdict',
      judgedThrough ? formatTime(judgedThrough) : '',
      lag === null ? 'no topic' : formatCount(lag),
      gate ? formatCount(gate.held) : '',
    ],
  }));
  return joinSections([
    [
      style.heading(clean(name), `${counted(instances, 'instance')} running`),
      ...renderGrid(style, TABLE_COLUMNS, rows),
    ],
    renderIncidents(style, tables),
    renderFlagged(style, flagged),
    renderWarmup(style, tables),
    ...tables.map(({ table, gate }) => (gate ? renderGate(style, table, gate) : [])),
  ]);
}

function renderIncidents(style: Style, tables: readonly TableStatus[]): string[] {
  const lines = tables.flatMap(({ table, incidents }) =>
    incidents.flatMap((incident) => [
      ...style.paragraph(
        clean(
          `${table}, ${checkName(incident)}, since ${formatTime(incident.since)} UTC: ${incident.reason}`,
        ),
      ),
      ...(incident.halted
        ? style.paragraph(
            `S3: halted on ${haltInWords(incident.halted)} until "sentinel resume ${table}".`,
            INDENT.repeat(2),
          )
        : []),
      ...(incident.downstream
        ? style.paragraph(clean(`Downstream: ${reachText(incident)}`), INDENT.repeat(2))
        : []),
      INDENT.repeat(2) + style.colors.dim(clean(incident.replay)),
    ]),
  );
  return lines.length > 0 ? [style.heading('Open incidents'), ...lines] : [];
}

function renderFlagged(style: Style, flagged: readonly Flagged[]): string[] {
  const lines = flagged.flatMap((each) => style.paragraph(clean(flagText(each, formatTime))));
  return lines.length > 0 ? [style.heading('Flagged reports and models', 'times in UTC'), ...lines] : [];
}

function renderWarmup(style: Style, tables: readonly TableStatus[]): string[] {
  const lines = tables.flatMap(({ table, warmup }) =>
    warmup.flatMap((each) => style.paragraph(`${clean(table)}, ${checkName(each)}: ${progressOf(each)}`)),
  );
  return lines.length > 0 ? [style.heading('Warming up'), ...lines] : [];
}

function renderGate(style: Style, table: string, gate: GateStatus): string[] {
  return [
    style.heading(
      `Gate of ${clean(table)}`,
      gate.undecodable > 0 ? `${formatCount(gate.undecodable)} held as undecodable` : undefined,
    ),
    ...renderEquation(
      style,
      [gate.rowsIn, 'rows in'],
      [
        [gate.passed, 'passed'],
        [gate.held, 'held'],
        [gate.discarded, 'discarded'],
        [gate.awaiting, 'awaiting a verdict'],
      ],
    ),
    ...renderWindows(style, gate.windows),
  ];
}

function renderWindows(style: Style, windows: readonly HeldWindow[]): string[] {
  if (windows.length === 0) return [];
  const rows = windows.slice(-SHOWN_WINDOWS).map(({ start, status, rows }) => ({
    cells: [
      start.replace(':00.000Z', 'Z'),
      status === 'UNJUDGED' ? status : style.status(status),
      formatCount(rows),
    ],
  }));
  const earlier = windows.length - rows.length;
  return [
    ...renderGrid(style, WINDOW_COLUMNS, rows),
    ...(earlier > 0 ? style.paragraph(`… and ${formatCount(earlier)} earlier. --json lists them all.`) : []),
  ];
}

const VERBS = {
  clear: ['Cleared', 'Would clear', 'Asked to clear'],
  release: ['Released', 'Would release', 'Asked to release'],
  discard: ['Discarded', 'Would discard', 'Asked to discard'],
};

export function renderRelease(
  { table, action, incidents, windows, overtaking, state }: ReleaseResult,
  options: RenderOptions,
): string {
  const style = new Style(options);
  if (state === 'nothing to do') {
    const what =
      action === 'clear'
        ? 'no open incident. To release held rows, add --window TIME or --all'
        : 'no such held window';
    return `Nothing to do: ${clean(table)} has ${what}.`;
  }
  const verb = VERBS[action][['done', 'dry run', 'queued'].indexOf(state)];
  const rows = `${counted(
    windows.reduce((sum, window) => sum + window.rows, 0),
    'row',
  )} in ${counted(windows.length, 'window')}`;
  const flow = windows.length > 0 ? `, letting ${rows} flow on` : '';
  const headline =
    action === 'clear'
      ? `${verb} ${clean(table)} of ${counted(incidents.length, 'incident')}${flow}`
      : `${verb} ${rows} of ${clean(table)}`;
  const warning = `Warning: ${counted(overtaking, 'row')} of these would follow a newer row with the same key. A reader that keeps the last row of each key would go back to the older one.`;
  return joinSections([
    [style.heading(headline), ...renderWindows(style, windows)],
    overtaking > 0 ? style.paragraph(style.status('WARN', warning), '') : [],
    state === 'queued'
      ? style.paragraph(
          'The request is recorded. The running instance has not finished it yet; see "sentinel status".',
          '',
        )
      : [],
  ]);
}
