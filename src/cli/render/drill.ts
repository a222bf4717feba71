import { counted, figure, percent } from '../../core/checks/wording.ts';
import type { SizeUnit } from '../../core/drill/accidents.ts';
import type { Catch, DrilledAccident } from '../../core/drill/search.ts';
import type { DrilledTable, DrillResult } from '../../jobs/drill.ts';
import { scopedName, unreadLines } from './backtest.ts';
import { checkName, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { renderLintFindings } from './lint.ts';
import { clean, joinSections, type RenderOptions, Style } from './text.ts';

const SHOWN_COLUMNS = 12;
const COLUMNS: Column[] = [
  { title: 'accident' },
  { title: 'column', shrinks: true },
  { title: 'result' },
  { title: 'first check', shrinks: true },
  { title: 'windows', align: 'right' },
  { title: 'stages', align: 'right' },
  { title: 'smallest', align: 'right' },
  { title: '', shrinks: true },
];
const SIZES: Record<SizeUnit, (size: number) => string> = {
  share: percent,
  factor: (size) => `x${size}`,
  deviations: (size) => `${figure(size)} sd`,
  windows: (size) => `${size} win`,
};
const LEGEND =
  'Windows and stages count from the accident to the first check that caught it at full size: 0 is the same one. Smallest is the least size with the same result: a share of the rows, a factor, standard deviations or windows.';

export function renderDrill(result: DrillResult, options: RenderOptions): string[] {
  const style = new Style(options);
  const { tables, findings, unread, paged, warned, missed } = result;
  return [
    joinSections(tables.map((table) => tableLines(table, style))),
    renderLintFindings(findings, options),
    joinSections([unreadLines(unread, style), style.paragraph(style.colors.dim(LEGEND), '')]),
    `${counted(paged + warned + missed, 'accident')}: ${paged} paged, ${warned} only warned, ${missed} missed.`,
  ];
}

function tableLines(table: DrilledTable, style: Style): string[] {
  const { source, stage, starts, windows, accidents, skipped, unwatched, silent } = table;
  const when =
    windows === null
      ? 'static'
      : `${counted(windows, 'window')} from ${starts.map(formatTime).join(', ')} UTC`;
  const reasons = [...new Set(skipped.map(({ why }) => why))].map((why) => {
    const names = skipped.filter((each) => each.why === why).map(({ accident }) => accident);
    return `${names.join(', ')} (${why})`;
  });
  const more = unwatched.length > SHOWN_COLUMNS ? ` and ${unwatched.length - SHOWN_COLUMNS} more` : '';
  const notes = [
    reasons.length > 0 && `Not run: ${reasons.join('; ')}.`,
    silent.length > 0 && `No accident made these fire: ${silent.map(scopedName).join(', ')}.`,
    unwatched.length > 0 && `No check reads: ${clean(unwatched.slice(0, SHOWN_COLUMNS).join(', '))}${more}.`,
  ];
  return [
    style.heading(table.table, [source, `stage ${stage}`, when].filter(Boolean).join(', ')),
    ...(accidents.length > 0
      ? renderGrid(
          style,
          COLUMNS,
          accidents.map((accident) => ({ cells: cellsOf(accident, style) })),
        )
      : []),
    ...notes.flatMap((note) => (note ? style.paragraph(note) : [])),
  ];
}

function cellsOf(row: DrilledAccident, style: Style): string[] {
  const { table, accident, column = '', result, first, smallest, unit, caught, tried } = row;
  const times = caught > 0 && caught < tried ? ` ${caught}/${tried}` : '';
  if (!first || !smallest) {
    const sometimes = caught > 0 ? `caught ${caught} time in ${tried}` : '';
    return [
      accident,
      clean(column),
      style.status('CRITICAL', 'MISSED'),
      style.colors.dim(sometimes),
      '',
      '',
      '',
      '',
    ];
  }
  const placeOf = (each: Catch): string => (each.table === table ? '' : `${each.table} `);
  const differences = [
    (smallest.table !== first.table || smallest.check !== first.check) &&
      `by ${placeOf(smallest)}${clean(smallest.check)}`,
    smallest.windowsLater !== first.windowsLater && `after ${smallest.windowsLater}`,
  ];
  return [
    accident,
    clean(column),
    style.status(result === 'paged' ? 'OK' : 'WARN', result + times),
    placeOf(first) + checkName(first),
    String(first.windowsLater),
    String(first.stagesLater),
    SIZES[unit](smallest.size),
    style.colors.dim(differences.filter(Boolean).join(' ')),
  ];
}
