import { counted } from '../../core/checks/wording.ts';
import type { Alert, CheckResult, Verdict } from '../../core/events.ts';
import { SEVERITIES } from '../../core/events.ts';
import { severityOf } from '../../core/policy/severity.ts';
import { checkName, formatCount, formatTime, whereIn } from './format.ts';
import { type Column, type Row, renderGrid } from './grid.ts';
import { clean, type Style } from './text.ts';

type Evidence = Pick<CheckResult, 'outcome' | 'severity' | 'value' | 'reference' | 'reason'>;

/** Consecutive windows in which one check fired. */
interface Run {
  readonly series: Series;
  /** Absent for a static table. */
  readonly start?: string;
  end: string;
  windows: number;
  criticalWindows: number;
  worst: Evidence;
  /** From the first alert about one of its windows. */
  where?: string[];
}

/** One check on one column of one table. */
interface Series {
  readonly table: string;
  readonly name: string;
  runs: number;
  criticalRuns: number;
  open?: Run;
  /** An alert about a window that has no verdict yet. */
  early?: Run;
  decided: boolean;
  whyUnknown?: string;
}

interface TableSeries {
  lastStart: string;
  readonly byCheck: Map<string, Map<string | undefined, Series>>;
}

const SHOWN_RUNS = 12;
const SHOWN_SERIES = 12;

const FIRED_COLUMNS: Column[] = [
  { title: '' },
  { title: 'table', shrinks: true },
  { title: 'check', shrinks: true },
  { title: 'from (UTC)' },
  { title: 'windows', align: 'right' },
];

/** What fired and what could not be judged. It keeps the most severe runs, and counts of the rest. */
export class Findings {
  private readonly tables = new Map<string, TableSeries>();
  private readonly series: Series[] = [];
  private ended: Run[] = [];

  addVerdict(verdict: Verdict): void {
    const table = this.tableOf(verdict.table);
    table.lastStart = verdict.start;
    if (verdict.static) this.forget(verdict.table);
    for (const result of verdict.checks) {
      const series = this.seriesOf(table, verdict.table, result);
      if (series.early?.start === verdict.start) series.early = undefined;
      if (result.outcome === 'unknown') series.whyUnknown = result.reason;
      else series.decided = true;
      if (result.outcome === 'warn' || result.outcome === 'critical') this.extend(series, verdict, result);
    }
  }

  addAlert(alert: Alert): void {
    const table = this.tableOf(alert.table);
    if (alert.state === 'resolved') return;
    const series = this.seriesOf(table, alert.table, alert);
    if (alert.start <= table.lastStart) {
      if (series.open) series.open.where ??= whereIn(alert);
      return;
    }
    const worst = { ...alert, outcome: 'critical' as const };
    series.early = { series, start: alert.start, end: alert.end, windows: 1, criticalWindows: 1, worst };
  }

  renderFired(style: Style): string[] {
    const current = this.series.flatMap(({ open, early }) => [open ?? [], early ?? []].flat());
    const shown = mostSevere([...this.ended, ...current]);
    if (shown.length === 0) return [];
    const rows = shown.map(({ series, start, windows, worst, where = [] }): Row => {
      const from = start === undefined ? 'static' : formatTime(start);
      return {
        cells: [labelOf(style, worst), series.table, series.name, from, formatCount(windows)],
        note: clean([worst.reason, ...where].join(' | ')),
      };
    });
    return [
      style.heading('What fired', 'consecutive windows are folded; the reason is that of the worst'),
      ...renderGrid(style, FIRED_COLUMNS, rows),
      ...this.renderRest(style, shown),
    ];
  }

  renderUnknown(style: Style): string[] {
    const unknown = this.series.filter(({ decided, whyUnknown }) => !decided && whyUnknown !== undefined);
    if (unknown.length === 0) return [];
    const rows = unknown
      .slice(0, SHOWN_SERIES)
      .map(({ table, name, whyUnknown = '' }) => ({ cells: [table, name], note: clean(whyUnknown) }));
    return [
      style.heading('Never judged', 'these checks said "unknown" in every window'),
      ...renderGrid(style, FIRED_COLUMNS.slice(1, 3), rows),
      ...(unknown.length > rows.length ? style.paragraph(`… and ${unknown.length - rows.length} more.`) : []),
    ];
  }

  private renderRest(style: Style, shown: readonly Run[]): string[] {
    const rest = this.series
      .map((series) => {
        const listed = shown.filter((run) => run.series === series);
        const early = series.early ? 1 : 0;
        const critical = series.criticalRuns + early - listed.filter((run) => run.criticalWindows > 0).length;
        return { series, runs: series.runs + early - listed.length, critical };
      })
      .filter(({ runs }) => runs > 0)
      .sort((a, b) => b.critical - a.critical || b.runs - a.runs);
    if (rest.length === 0) return [];
    const runs = rest.reduce((sum, entry) => sum + entry.runs, 0);
    const critical = rest.reduce((sum, entry) => sum + entry.critical, 0);
    const parts = rest
      .slice(0, SHOWN_SERIES)
      .map((it) => `${it.series.table} ${it.series.name} ×${formatCount(it.runs)}`);
    if (rest.length > parts.length) parts.push(counted(rest.length - parts.length, 'other check'));
    const total = `… and ${formatCount(runs)} more, ${critical > 0 ? formatCount(critical) : 'none'} of them CRITICAL`;
    return ['', ...style.paragraph(`${total}: ${parts.join(', ')}. --json lists every window.`)];
  }

  private extend(series: Series, verdict: Verdict, result: CheckResult): void {
    let run = series.open;
    if (run?.end !== verdict.start) {
      if (run) this.ended.push(run);
      if (this.ended.length > 4 * SHOWN_RUNS) this.ended = mostSevere(this.ended);
      const start = verdict.static ? undefined : verdict.start;
      run = { series, start, end: verdict.end, windows: 0, criticalWindows: 0, worst: result };
      series.open = run;
      series.runs++;
    }
    run.end = verdict.end;
    run.windows++;
    if (result.outcome === 'critical' && run.criticalWindows++ === 0) series.criticalRuns++;
    if (compareEvidence(result, run.worst) > 0) run.worst = result;
  }

  /** A static table's new verdict replaces its last. */
  private forget(table: string): void {
    for (const byColumn of this.tableOf(table).byCheck.values()) {
      for (const series of byColumn.values()) {
        Object.assign(series, {
          runs: 0,
          criticalRuns: 0,
          open: undefined,
          early: undefined,
          decided: false,
        });
      }
    }
  }

  private tableOf(name: string): TableSeries {
    return entryOf(this.tables, name, () => ({ lastStart: '', byCheck: new Map() }));
  }

  private seriesOf(table: TableSeries, tableName: string, of: Alert | CheckResult): Series {
    const byColumn = entryOf(table.byCheck, of.check, () => new Map<string | undefined, Series>());
    return entryOf(byColumn, of.column, () => {
      const series = {
        table: clean(tableName),
        name: checkName(of),
        runs: 0,
        criticalRuns: 0,
        decided: false,
      };
      this.series.push(series);
      return series;
    });
  }
}

function entryOf<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

function mostSevere(runs: Run[]): Run[] {
  const earlier = (a: Run, b: Run) => Date.parse(a.end) - Date.parse(b.end);
  return runs
    .sort((a, b) => b.criticalWindows - a.criticalWindows || b.windows - a.windows || earlier(a, b))
    .slice(0, SHOWN_RUNS);
}

/** WARN and CRITICAL stand for S1 and S2. */
function labelOf(style: Style, { outcome, severity }: Evidence): string {
  if (severity === 'S0') return severity;
  return severity === 'S3' ? style.status('CRITICAL', 'CRITICAL S3') : style.outcome(outcome);
}

function compareEvidence(a: Evidence, b: Evidence): number {
  const excess = ({ value, reference }: Evidence) =>
    value === null ? 0 : Math.abs(value - (reference ?? 0));
  const rank = (evidence: Evidence) => SEVERITIES.indexOf(severityOf(evidence) ?? 'S0');
  return rank(a) - rank(b) || excess(a) - excess(b);
}
