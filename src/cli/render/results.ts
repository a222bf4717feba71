/** The closing lines of `produce`, `replay` and `demo`. */
import type { ProducedTable } from '../../../producers/files/index.ts';
import { counted } from '../../core/checks/wording.ts';
import type { CheckResult, Verdict } from '../../core/events.ts';
import type { CleanReading } from '../../jobs/demo-clean-reader.ts';
import type { Difference, ReplayResult } from '../../jobs/replay.ts';
import { checkName, formatCount, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, type RenderOptions, Style } from './text.ts';

const SHOWN_DIFFERENCES = 30;

export function renderProduced(tables: readonly ProducedTable[], options: RenderOptions): string {
  const style = new Style(options);
  const columns: Column[] = [
    { title: 'table', shrinks: true },
    { title: 'topic', shrinks: true },
    { title: 'rows', align: 'right' },
  ];
  const rows = tables.map(({ table, topic, rows, undecodable }) => ({
    cells: [clean(table), clean(topic), formatCount(rows)],
    note: undecodable > 0 ? `and ${counted(undecodable, 'unreadable line')}, written as found` : '',
  }));
  return [style.heading('Produced'), ...renderGrid(style, columns, rows)].join('\n');
}

export function renderCleanReader(
  { tables, rows, rowsOfCriticalWindows, held }: CleanReading,
  options: RenderOptions,
): string {
  const style = new Style(options);
  const text = `It got ${counted(rows, 'row')}, ${formatCount(rowsOfCriticalWindows)} of them from a CRITICAL window. The gate holds ${counted(held, 'row')} for a person.`;
  return [style.heading('A reader of the clean topics', tables.join(', ')), ...style.paragraph(text)].join(
    '\n',
  );
}

/** Windows whose status changed come first. */
export function renderDifferences(differences: readonly Difference[], options: RenderOptions): string {
  if (differences.length === 0) return '';
  const style = new Style(options);
  const rank = ({ live, replayed }: Difference): number =>
    live?.status !== replayed?.status ? 0 : changesOf(live, replayed).length > 0 ? 1 : 2;
  const notable = differences.filter((each) => rank(each) < 2).sort((a, b) => rank(a) - rank(b));
  const statusOf = (verdict: Verdict | null): string => (verdict ? style.status(verdict.status) : 'none');
  const rows = notable.slice(0, SHOWN_DIFFERENCES).map(({ table, start, live, replayed }) => ({
    cells: [clean(table), formatTime(start), statusOf(live), statusOf(replayed)],
    note: clean(changesOf(live, replayed).join('; ')),
  }));
  const columns: Column[] = [
    { title: 'table', shrinks: true },
    { title: 'window (UTC)' },
    { title: 'live' },
    { title: 'replayed' },
  ];
  const rest = [
    notable.length > rows.length ? `${formatCount(notable.length - rows.length)} more like these.` : '',
    differences.length > notable.length
      ? `${counted(differences.length - notable.length, 'window')} with other figures but the same findings.`
      : '',
  ].filter(Boolean);
  return [
    style.heading('Differences from the live verdicts'),
    ...(rows.length > 0 ? renderGrid(style, columns, rows) : []),
    ...(rest.length > 0 ? style.paragraph(`${rest.join(' ')} --json lists them all.`) : []),
  ].join('\n');
}

function changesOf(live: Verdict | null, replayed: Verdict | null): string[] {
  if (!live || !replayed) return [];
  const fired = (verdict: Verdict): Map<string, CheckResult> =>
    new Map(
      verdict.checks
        .filter(({ outcome }) => outcome === 'warn' || outcome === 'critical')
        .map((result) => [checkName(result), result]),
    );
  const [before, after] = [fired(live), fired(replayed)];
  const checks = [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
    const [was, is] = [before.get(name), after.get(name)];
    if (was?.outcome === is?.outcome) return [];
    return [is ? `${name} is ${is.outcome}: ${is.reason}` : `${name} no longer fires`];
  });
  return live.rows === replayed.rows
    ? checks
    : [`${formatCount(live.rows)} rows became ${formatCount(replayed.rows)}`, ...checks];
}

export function renderReplay(
  { windows, differences, revised }: ReplayResult,
  { revise }: { revise?: boolean },
  options: RenderOptions,
): string {
  if (windows === 0) return '';
  const outcome =
    differences.length === 0
      ? 'every verdict equals the live one'
      : `${formatCount(differences.length)} came out otherwise than live`;
  const published = revise ? ` Published ${counted(revised, 'new revision')}.` : '';
  return new Style(options)
    .paragraph(`Replayed ${counted(windows, 'window')}: ${outcome}.${published}`, '')
    .join('\n');
}
