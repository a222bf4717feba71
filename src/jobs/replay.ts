import { DateTime } from 'luxon';
import { parseTime } from '../codecs/time-text.ts';
import { tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { noticeOf } from '../core/engine/notice.ts';
import { SentinelError } from '../core/errors.ts';
import type { OffsetRange, Verdict } from '../core/events.ts';
import { iso } from '../core/time/duration.ts';
import { DAY_MS } from '../core/time/zone.ts';
import { readHistory, type Span, spanOfOffsets } from '../runtime/replay/history.ts';
import { rejudge } from '../runtime/replay/rejudge.ts';
import { publishRevisions, sameJudgement } from '../runtime/replay/revisions.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import type { Context } from '../runtime/task.ts';
import {
  type BusOptions,
  type ContractOptions,
  type Listeners,
  loadContract,
  progressOf,
  withContext,
} from './workspace.ts';

/** Give one of: `day`; `from` and `to`; `offsets` with `table`. Times without a zone are in the table's. */
export interface ReplaySelection {
  readonly day?: string;
  readonly from?: string;
  readonly to?: string;
  readonly offsets?: readonly OffsetRange[];
  /** Default: every table that has windows. */
  readonly table?: string;
  /** Judge by this contract instead, to see what it would have changed. */
  readonly diff?: ContractOptions['contract'];
  /** Judge with the rows that came late, and publish the verdicts that change as new revisions. */
  readonly revise?: boolean;
}

export type ReplayOptions = ContractOptions & BusOptions & Listeners & ReplaySelection;

/** A window that came out otherwise than it did live. One side is null if the windows themselves differ. */
export interface Difference {
  type: 'difference';
  table: string;
  start: string;
  live: Verdict | null;
  replayed: Verdict | null;
}

export interface ReplayResult {
  type: 'replay';
  windows: number;
  critical: boolean;
  differences: Difference[];
  /** Revisions published. */
  revised: number;
}

/** Judges past windows again. It moves no offsets and pages nobody. */
export function replay(options: ReplayOptions): Promise<ReplayResult> {
  return withContext(options, (context) =>
    replayIn({ ...context, onRead: progressOf('replaying', options) }, options),
  );
}

export async function replayIn(live: Context, selection: ReplaySelection): Promise<ReplayResult> {
  checkSelection(selection);
  const other = selection.diff === undefined ? live.contract : await loadContract(selection.diff);
  // The other contract borrows this one's name, under which the parents' keys are kept.
  const context = {
    ...live,
    contract: { ...other, name: live.contract.name, historyMs: live.contract.historyMs },
  };
  const named =
    selection.table === undefined ? [...other.tables.values()] : [tableOf(other, selection.table)];
  const result: ReplayResult = { type: 'replay', windows: 0, critical: false, differences: [], revised: 0 };
  let known = false;
  for (const table of named.filter((each) => !each.static)) {
    const { checkpoint } = await readTableState(live.bus, live.contract, table, false);
    known ||= checkpoint !== undefined;
    const { offsets } = selection;
    const span = offsets
      ? checkpoint && (await spanOfOffsets(live, table, checkpoint, offsets))
      : spanOf(table, selection);
    const history = checkpoint && span && (await readHistory(live, table, checkpoint, span));
    if (!checkpoint || !history) {
      const where = span ? `from ${iso(span.fromMs)} to ${iso(span.toMs)}` : 'with those offsets';
      const last = checkpoint?.lastVerdict ? ` Its last verdict ends at ${checkpoint.lastVerdict.end}.` : '';
      live.emit(
        noticeOf(
          live.contract,
          table,
          'empty',
          where,
          `Nothing to replay: no window ${where} has been judged.${last}`,
        ),
      );
      continue;
    }

    const revise = selection.revise ?? false;
    let verdicts = await rejudge(context, table, checkpoint, history, revise);
    const before = history.live.map(({ verdict }) => verdict);
    result.differences.push(...differences(table, before, verdicts));
    if (revise) {
      const { standing, published } = await publishRevisions(live, table, before, verdicts);
      verdicts = standing;
      result.revised += published;
    }
    for (const verdict of verdicts) live.emit(verdict);
    result.windows += verdicts.length;
    result.critical ||= verdicts.some(({ status }) => status === 'CRITICAL');
  }
  if (known) return result;
  throw new SentinelError(
    'usage',
    `Nothing with windows has been judged under the name "${live.contract.name}", so there is nothing to replay. Start with "sentinel run", or check --brokers.`,
  );
}

function checkSelection({ day, from, to, offsets, table, diff, revise }: ReplaySelection): void {
  const refuse = (message: string): never => {
    throw new SentinelError('usage', message);
  };
  if ([day, from ?? to, offsets].filter((each) => each !== undefined).length !== 1) {
    refuse('Say what to replay with one of --day, --from with --to, or --offsets.');
  }
  if ((from === undefined) !== (to === undefined)) refuse('Give both --from and --to.');
  if (offsets && table === undefined) refuse('Offsets belong to one table. Name it with --table.');
  if (revise && diff !== undefined) refuse('--diff only shows and --revise publishes. Use one at a time.');
  if (day !== undefined && !DateTime.fromFormat(day, 'yyyy-MM-dd', { zone: 'utc' }).isValid) {
    refuse(`"${day}" is not a date. Write --day as YYYY-MM-DD.`);
  }
}

function spanOf({ zone }: Table, { day, from = '', to = '' }: ReplaySelection): Span {
  if (day !== undefined) {
    const wallMs = Date.parse(`${day}T00:00:00Z`);
    return { fromMs: zone.toEpoch(wallMs), toMs: zone.toEpoch(wallMs + DAY_MS) };
  }
  const [fromMs, toMs] = [from, to].map((text) => parseTime(text, zone));
  if (fromMs < toMs) return { fromMs, toMs };
  throw new SentinelError(
    'usage',
    `"${from}" to "${to}" is no span of time. Write times like 2024-03-01T12:00, the earlier first.`,
  );
}

function differences(table: Table, live: readonly Verdict[], replayed: readonly Verdict[]): Difference[] {
  const [before, after] = [live, replayed].map(
    (verdicts) => new Map(verdicts.map((verdict) => [verdict.start, verdict])),
  );
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((start) => {
    const [was, is] = [before.get(start) ?? null, after.get(start) ?? null];
    return was && is && sameJudgement(was, is)
      ? []
      : [{ type: 'difference' as const, table: table.name, start, live: was, replayed: is }];
  });
}
