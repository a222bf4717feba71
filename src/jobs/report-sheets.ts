/** What a report shows of its command's own result, beside the views that every report has. */
import type { Scorecard } from '../../producers/estate/index.ts';
import type { Proposal } from '../core/backtest/budget.ts';
import { amount, counted, figure } from '../core/checks/wording.ts';
import { recordsIn } from '../core/engine/open-window.ts';
import type { Summary } from '../core/events.ts';
import type { Sheet } from '../web/model.ts';
import { checkTitle, lasted } from '../web/wording.ts';
import type { BacktestResult } from './backtest.ts';
import type { DrilledTable, DrillResult } from './drill.ts';

export type Reported = Summary | Scorecard | BacktestResult | DrillResult;

interface Described {
  readonly command: string;
  readonly sheets: Sheet[];
  /** By table: the records that were read, counted apart from the verdicts. */
  readonly read?: ReadonlyMap<string, number>;
}

export function describeResult(result: Reported): Described {
  switch (result.type) {
    case 'summary':
      return {
        command: 'check',
        sheets: [],
        read: new Map(result.tables.map(({ table, read }) => [table, read])),
      };
    case 'scorecard':
      return { command: 'demo', sheets: scorecardSheets(result) };
    case 'backtest':
      return { command: 'backtest', sheets: backtestSheets(result) };
    case 'drill':
      return { command: 'drill', sheets: drillSheets(result) };
  }
}

function sheet(title: string, note: string, columns: string[], rows: Sheet['rows']): Sheet {
  return { title, note, columns, rows };
}

function minuteOf(time: string): string {
  return time.slice(0, 16).replace('T', ' ');
}

function scorecardSheets(card: Scorecard): Sheet[] {
  const { timeToDetect: delay, tieOut } = card;
  const figures = [
    ['Incidents', `${card.injected} injected, ${card.caught} caught, ${card.missed} missed`],
    ['Past threshold', `${card.caughtPastThreshold} of ${card.pastThreshold} caught`],
    ['False alarms', amount(card.falseAlarms)],
    ['Median time to detect', delay ? lasted(delay.medianMs) : 'none caught'],
    ['Pages', amount(card.pages)],
    ['Report runs served from a trusted snapshot', `${card.reportRunsProtected} of ${card.reportRuns}`],
    ['Rows', `${amount(tieOut.produced)} produced, ${amount(recordsIn(tieOut))} judged`],
  ];
  const injected = card.incidents.map((each) => [
    minuteOf(each.start),
    each.table,
    each.kind,
    checkTitle(each),
    each.detectMs !== null
      ? `caught in ${lasted(each.detectMs)}`
      : each.passesThreshold
        ? 'MISSED'
        : 'missed, under threshold',
  ]);
  const alarms = card.falseAlarmList.map((each) => [
    minuteOf(each.start),
    each.table,
    checkTitle(each),
    each.reason,
  ]);
  return [
    sheet(
      'Scorecard',
      `Seed ${card.seed}, ${counted(card.days, 'day')}, ${card.cadence} cadence.`,
      ['Measure', 'Result'],
      figures,
    ),
    sheet(
      'Injected incidents',
      'From the ledger, which the checker never sees.',
      ['Start (UTC)', 'Table', 'Incident', 'Check', 'Result'],
      injected,
    ),
    sheet(
      'False alarms',
      alarms.length > 0 ? 'No injected incident explains these.' : 'None.',
      ['Window (UTC)', 'Table', 'Check', 'Reason'],
      alarms,
    ),
  ];
}

function backtestSheets({ tables, proposals }: BacktestResult): Sheet[] {
  const pages = tables.map(({ table, pages, windows, checks }) =>
    sheet(
      `Pages for ${table}`,
      `${counted(pages, 'page')} in ${counted(windows, 'window')}.`,
      ['Check', 'Pages', 'Per week', 'CRITICAL', 'WARN', 'Unknown'],
      checks.map((each) => [
        checkTitle(each),
        each.pages,
        each.pagesPerWeek === null ? '' : Number(each.pagesPerWeek.toFixed(2)),
        each.critical,
        each.warn,
        each.unknown,
      ]),
    ),
  );
  return [...pages, ...proposals.flatMap(proposalSheets)];
}

function proposalSheets({
  table,
  budget,
  outcome,
  tuning,
  heldOut,
  lines,
  silenced,
  daysNeeded,
}: Proposal): Sheet[] {
  const title = `Budget of ${budget} for ${table}`;
  if (!tuning || !heldOut)
    return [sheet(title, `The history is too short: it needs ${daysNeeded} days.`, [], [])];
  const scores = Object.entries({ 'Tuned on': tuning, 'Held out': heldOut }).map(
    ([part, { from, days, allowed, before, after }]) => [
      part,
      minuteOf(from),
      Math.round(days),
      allowed,
      before,
      after,
    ],
  );
  const note =
    outcome === 'met'
      ? 'Met, on the held-out days too.'
      : outcome === 'missed'
        ? 'Met on the tuning days, but not on the held-out days.'
        : 'No threshold meets it and leaves the checks able to fire.';
  const columns = ['Days', 'From (UTC)', 'Length', 'Allowed', 'Pages', 'With changes'];
  const lost = silenced.map((page) => [minuteOf(page.at), checkTitle(page), page.reason]);
  return [
    { ...sheet(title, note, columns, scores), code: lines.join('\n') },
    ...(lost.length > 0
      ? [
          sheet(
            `No longer paging for ${table}`,
            'See that none of these was real.',
            ['At (UTC)', 'Check', 'Reason'],
            lost,
          ),
        ]
      : []),
  ];
}

function drillSheets({ tables, findings, paged, warned, missed }: DrillResult): Sheet[] {
  const note = 'Accidents were injected into a copy of the history. The other views show it undisturbed.';
  const flaws = findings.map((each) => [each.table, checkTitle(each), each.kind, each.message]);
  return [
    sheet('Drill', note, ['Paged', 'Only warned', 'Missed'], [[paged, warned, missed]]),
    ...tables.map(accidentSheet),
    ...(flaws.length > 0
      ? [sheet('Flaws in the contract', '', ['Table', 'Check', 'Kind', 'Why'], flaws)]
      : []),
  ];
}

function accidentSheet({ table, accidents, skipped, unwatched, silent }: DrilledTable): Sheet {
  const notes = Object.entries({
    'Not run': skipped.map(({ accident, why }) => `${accident} (${why})`),
    'No accident made these fire': silent.map(checkTitle),
    'No check reads': unwatched,
  }).flatMap(([label, items]) => (items.length > 0 ? [`${label}: ${items.join(', ')}.`] : []));
  const rows = accidents.map(({ accident, column = '', result, first, smallest, unit }) => [
    accident,
    column,
    result === 'missed' ? 'MISSED' : result,
    first ? `${first.table === table ? '' : `${first.table} `}${checkTitle(first)}` : '',
    first?.windowsLater ?? '',
    first?.stagesLater ?? '',
    smallest ? `${figure(smallest.size)} (${unit})` : '',
  ]);
  const columns = [
    'Accident',
    'Column',
    'Result',
    'First check',
    'Windows later',
    'Stages later',
    'Smallest caught',
  ];
  return sheet(`Accidents in ${table}`, notes.join(' '), columns, rows);
}
