import { counted } from '../../core/checks/wording.ts';
import { STATUSES, type Summary, type TableSummary } from '../../core/events.ts';
import { formatCount } from './format.ts';
import { type Column, type Row, renderGrid } from './grid.ts';
import { clean, joinSections, PLAIN, type RenderOptions, Style } from './text.ts';
import { formatTerm, recordTerms, renderEquation, statusTerms, type Term } from './tie-out.ts';

const COLUMNS: Column[] = [
  { title: 'table', shrinks: true },
  ...['records', 'windows', ...STATUSES].map((title) => ({ title, align: 'right' as const })),
];

/** Counts by table, and the tie-out. Has no final newline. */
export function renderSummary({ tables, incidents }: Summary, options: RenderOptions = PLAIN): string {
  const style = new Style(options);
  const sum = (count: (table: TableSummary) => number) =>
    tables.reduce((total, table) => total + count(table), 0);
  const records = [
    ...recordTerms((kind) => sum((table) => table[kind])),
    pendingTerm(sum((table) => table.pending)),
  ];
  const statuses = statusTerms((status) => sum((table) => table.statuses[status]));
  return joinSections([
    [
      style.heading('Summary', `${counted(incidents, 'incident')} opened`),
      ...renderGrid(
        style,
        COLUMNS,
        tables.map((table) => rowOf(style, table)),
      ),
    ],
    [
      ...renderEquation(style, [sum((table) => table.read), 'read'], records),
      ...renderEquation(style, [sum((table) => table.windows), 'judged'], statuses),
    ],
  ]);
}

function pendingTerm(count: number): Term {
  return [count, 'in open windows'];
}

function rowOf(style: Style, table: TableSummary): Row {
  const statuses = STATUSES.map((status) => {
    const count = table.statuses[status];
    return count > 0 ? style.status(status, formatCount(count)) : style.colors.dim('0');
  });
  const [, ...others] = recordTerms((kind) => table[kind]);
  const unusual = [...others, pendingTerm(table.pending)].filter(([count]) => count > 0);
  return {
    cells: [clean(table.table), formatCount(table.read), formatCount(table.windows), ...statuses],
    note: unusual.map(formatTerm).join(', '),
  };
}
