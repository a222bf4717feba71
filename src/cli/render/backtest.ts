import type { Proposal, Score } from '../../core/backtest/budget.ts';
import type { CheckName } from '../../core/backtest/conduct.ts';
import { CLEARED_AFTER } from '../../core/backtest/playback.ts';
import { counted, figure, percent } from '../../core/checks/wording.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { BacktestedTable, BacktestResult } from '../../jobs/backtest.ts';
import { checkName, formatCount, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style } from './text.ts';

const SHOWN_SILENCED = 5;
const right = (title: string): Column => ({ title, align: 'right' });
const rate = (perWeek: number | null): string => (perWeek === null ? '-' : perWeek.toFixed(2));

export function renderBacktest(
  { tables, proposals, unread }: BacktestResult,
  options: RenderOptions,
): string {
  const style = new Style(options);
  return joinSections([
    ...tables.map((table) => tableLines(table, style)),
    ...proposals.flatMap((proposal) => proposalSections(proposal, tables, style)),
    unreadLines(unread, style),
  ]);
}

export function unreadLines(unread: readonly string[], style: Style): string[] {
  return unread.length > 0 ? style.paragraph(`No history was read for: ${unread.join(', ')}.`, '') : [];
}

export function scopedName(name: CheckName & { by?: readonly string[] }): string {
  const { by, where } = name;
  return checkName(name) + clean(`${by ? ` by ${by.join(',')}` : ''}${where ? ` where ${where}` : ''}`);
}

function tableLines(table: BacktestedTable, style: Style): string[] {
  const { from, to, days, windows, quarantined, rows, pages, pagesPerWeek, checks } = table;
  const span =
    from && to
      ? `${formatTime(from)} to ${formatTime(to)} UTC, ${figure(days ?? 0)} days, ${counted(windows, 'window')}`
      : 'static';
  const columns = [
    { title: 'check', shrinks: true } as const,
    ...['pages', 'per week', 'CRITICAL', 'WARN', 'unknown'].map(right),
  ];
  const lines = checks.map((each) => ({
    cells: [
      scopedName(each),
      formatCount(each.pages),
      rate(each.pagesPerWeek),
      ...[each.critical, each.warn, each.unknown].map(formatCount),
    ],
  }));
  const cleared = table.assumesClearing
    ? `, if a person clears each incident after ${CLEARED_AFTER} healthy ones`
    : '';
  const total = { cells: ['all', formatCount(pages), rate(pagesPerWeek), '', '', ''] };
  return [
    style.heading(table.table, `${span}, ${counted(rows, 'row')}`),
    ...renderGrid(style, columns, [...lines, total]),
    ...(quarantined > 0 && from
      ? style.paragraph(`Quarantined in ${percent(quarantined / windows)} of its windows${cleared}.`)
      : []),
    ...(table.haltedAt && from
      ? style.paragraph(
          `An S3 halted it at ${formatTime(table.haltedAt)} UTC. Nobody resumes it here, so the quarantine lasts to the end, and the pages are too few if that check failed again.`,
        )
      : []),
  ];
}

function proposalSections(proposal: Proposal, tables: readonly BacktestedTable[], style: Style): string[][] {
  const { table, budget, tuning, heldOut, lines, silenced } = proposal;
  const heading = style.heading(`Budget for ${table}`, clean(budget));
  if (!tuning || !heldOut) {
    const days = tables.find((each) => each.table === table)?.days ?? 0;
    const text = `The history is too short: it has ${figure(days)} days, and this budget needs ${proposal.daysNeeded}, half to tune on and half to score on. Nothing is proposed. Give more history, or a larger budget.`;
    return [[heading, ...style.paragraph(text)]];
  }
  const changed = lines.length > 0;
  const columns = [
    { title: '' },
    { title: 'from (UTC)' },
    ...['days', 'allowed', 'pages', ...(changed ? ['with changes'] : [])].map(right),
  ];
  const row = (name: string, { from, days, allowed, before, after }: Score) => ({
    cells: [
      name,
      formatTime(from),
      ...[Math.round(days), allowed, before, ...(changed ? [after] : [])].map(formatCount),
    ],
  });
  const lasted = ({ at, until }: Proposal['silenced'][number]): number => Date.parse(until) - Date.parse(at);
  const lost = silenced
    .toSorted((a, b) => lasted(b) - lasted(a))
    .slice(0, SHOWN_SILENCED)
    .flatMap((page) =>
      style.paragraph(
        `${formatTime(page.at)} for ${formatDuration(lasted(page))}, ${checkName(page)}: ${clean(page.reason)}`,
        INDENT.repeat(2),
      ),
    );
  const more =
    silenced.length > SHOWN_SILENCED
      ? [`${INDENT.repeat(2)}and ${formatCount(silenced.length - SHOWN_SILENCED)} more; --json lists them`]
      : [];
  return [
    [
      heading,
      ...renderGrid(style, columns, [row('tuned on', tuning), row('held out', heldOut)]),
      ...style.paragraph(conclusion(proposal)),
    ],
    changed
      ? [`${INDENT}# Under tables. Replace these keys, and keep the table's others.`, ...lines.map(clean)]
      : [],
    lost.length > 0
      ? [
          ...style.paragraph(
            'These incidents would no longer page, the longest first. See that none was real, then run `sentinel drill` on the new contract.',
          ),
          ...lost,
          ...more,
        ]
      : [],
  ];
}

function conclusion({ outcome, changes, stillPaging }: Proposal): string {
  const left = `Pages in the whole history: ${stillPaging.map((each) => `${checkName(each)} ${each.pages}`).join(', ')}.`;
  const subject = changes.length > 0 ? 'These thresholds meet' : 'The contract as it is meets';
  if (outcome === 'met') return `${subject} the budget, on the held-out days too.`;
  if (outcome === 'missed')
    return `${subject} the budget on the tuning days, but NOT on the held-out days. ${left}`;
  const closest = changes.length > 0 ? ' These come closest.' : '';
  return `No threshold meets the budget and leaves the checks able to fire.${closest} ${left} Look at those incidents: they may be real. If not, try a longer window.`;
}
