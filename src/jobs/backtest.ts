import { type Proposal, parseBudget, propose } from '../core/backtest/budget.ts';
import type { CheckConduct, Conduct } from '../core/backtest/conduct.ts';
import { awaitsPerson } from '../core/backtest/playback.ts';
import type { Table } from '../core/contract/table.ts';
import type { Alert } from '../core/events.ts';
import { type HistoryOptions, judgeHistory, type OpenHistory, withHistory } from './history.ts';
import { type HtmlOptions, withReports } from './reports.ts';

export interface BacktestOptions extends HistoryOptions, HtmlOptions {
  /** Pages for each table, such as "1/month" or "2/60d". Thresholds that meet it are proposed. */
  readonly budget?: string;
}

export interface BacktestedCheck extends Omit<CheckConduct, 'leastReference' | 'lastReason' | 'warmsUp'> {
  readonly type: 'check';
  readonly table: string;
  /** Null for a static table, as are the like fields of the table. */
  readonly pagesPerWeek: number | null;
}

export interface BacktestedTable {
  readonly type: 'table';
  readonly table: string;
  readonly from: string | null;
  readonly to: string | null;
  readonly days: number | null;
  readonly windows: number;
  /** Windows that were CRITICAL or QUARANTINED. A few pages may hide a long quarantine. */
  readonly quarantined: number;
  /** Its incidents wait for a person, who is taken to clear them once the table is healthy again. */
  readonly assumesClearing: boolean;
  /** When an S3 halted it. Nobody resumes a history, so it is quarantined from then on, and that incident pages no more. */
  readonly haltedAt: string | null;
  readonly rows: number;
  readonly pages: number;
  readonly pagesPerWeek: number | null;
  readonly checks: BacktestedCheck[];
}

export interface BacktestResult {
  readonly type: 'backtest';
  readonly tables: BacktestedTable[];
  /** One for each table with windows, if a budget was given. */
  readonly proposals: Proposal[];
  /** Tables that were given no file, or whose topic is missing or has no window that is over. */
  readonly unread: string[];
  readonly pages: number;
  /** Whether the contract as it is would have paged. */
  readonly critical: boolean;
}

/** Judges files, or with none the topics' history, and counts the pages. It writes nothing to the log. */
export async function backtest(options: BacktestOptions): Promise<BacktestResult> {
  const budget = options.budget === undefined ? undefined : parseBudget(options.budget);
  const job = async (history: OpenHistory, heard: BacktestOptions): Promise<BacktestResult> => {
    const tables: BacktestedTable[] = [];
    const proposals: Proposal[] = [];
    for (const [name, recording] of history.recordings) {
      const alerts: Alert[] = [];
      const conduct = await judgeHistory(history, recording, heard, ({ events }) => {
        for (const event of events) if (event.type === 'alert') alerts.push(event);
      });
      tables.push(resultOf(recording.table, conduct, alerts));
      if (!budget || !conduct.span) continue;
      const onTry = (done: number): void =>
        options.onProgress?.({ task: `tuning ${name}`, done, unit: 'trials' });
      proposals.push(propose({ history, recording, conduct, alerts, onTry }, budget));
    }
    const pages = tables.reduce((sum, table) => sum + table.pages, 0);
    return { type: 'backtest', tables, proposals, unread: history.unread, pages, critical: pages > 0 };
  };
  return withReports(options, (report) =>
    withHistory(options, (history) => report(history.contract, (heard) => job(history, heard))),
  );
}

function resultOf(
  judged: Table,
  { span, windows, quarantined, rows, pages, checks }: Conduct,
  alerts: readonly Alert[],
): BacktestedTable {
  const table = judged.name;
  const weekly = (count: number): number | null => (span ? (count * 7) / span.days : null);
  return {
    type: 'table',
    table,
    ...(span ?? { from: null, to: null, days: null }),
    windows,
    quarantined,
    assumesClearing: awaitsPerson(judged),
    haltedAt: alerts.find(({ severity }) => severity === 'S3')?.at ?? null,
    rows,
    pages,
    pagesPerWeek: weekly(pages),
    checks: checks.map(({ leastReference, lastReason, warmsUp, ...counts }) => ({
      type: 'check',
      table,
      ...counts,
      pagesPerWeek: weekly(counts.pages),
    })),
  };
}
