/** Finds the stretch of a table's journal that a replay needs. */
import type { Table } from '../../core/contract/table.ts';
import { continueScript, type Script } from '../../core/engine/decisions.ts';
import { SentinelError } from '../../core/errors.ts';
import type { OffsetRange } from '../../core/events.ts';
import { formatDuration, iso } from '../../core/time/duration.ts';
import type { Checkpoint } from '../state/checkpoint.ts';
import { type CloseStep, type JournalEntry, markAtOrBefore, type Step } from '../state/journal.ts';
import { readLog } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';

export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

/** From a snapshot through the last window of the span. */
export interface History {
  readonly first: JournalEntry;
  readonly scripts: readonly Script[];
  readonly steps: readonly Step[];
  /** The steps that closed the span's windows. */
  readonly live: readonly CloseStep[];
}

export function isClose(step: Step): step is CloseStep & Step {
  return 'verdict' in step;
}

async function* entriesFrom(context: Context, table: Table, offset: number): AsyncGenerator<JournalEntry> {
  for await (const blob of readLog(context.bus, stateTopics(context.contract, table).journal, offset))
    yield blob.header();
}

/** Undefined if no window of the span has been judged. */
export async function readHistory(
  context: Context,
  table: Table,
  checkpoint: Checkpoint,
  span: Span,
): Promise<History | undefined> {
  const { marks, first: firstKept } = checkpoint.journal;
  const mark = markAtOrBefore(marks, span.fromMs);
  if (!mark) return undefined;
  if (mark.startMs > span.fromMs && firstKept > 0) throw expired(context, table, mark.startMs);

  let first: JournalEntry | undefined;
  let scripts: Script[] = [];
  const steps: Step[] = [];
  for await (const entry of entriesFrom(context, table, mark.offset)) {
    const opening = entry.steps.find(isClose);
    if (!first && !(entry.snapshot && opening && Date.parse(opening.verdict.start) >= mark.startMs)) continue;
    if (opening && Date.parse(opening.verdict.start) >= span.toMs) break;
    first ??= entry;
    if (entry.topicId !== first.topicId) throw replaced(table);
    scripts = entry.scripts.map((script, at) => (scripts[at] ? continueScript(scripts[at], script) : script));
    const beyond = entry.steps.findIndex(
      (step) => isClose(step) && Date.parse(step.verdict.start) >= span.toMs,
    );
    steps.push(...(beyond < 0 ? entry.steps : entry.steps.slice(0, beyond)));
    if (beyond >= 0) break;
  }
  const live = steps.filter(isClose).filter(({ verdict }) => Date.parse(verdict.end) > span.fromMs);
  return first && live.length > 0 ? { first, scripts, steps, live } : undefined;
}

/** The span of the window whose offsets these are or, failing that, of the windows that they overlap. */
export async function spanOfOffsets(
  context: Context,
  table: Table,
  checkpoint: Checkpoint,
  ranges: readonly OffsetRange[],
): Promise<Span | undefined> {
  const overlaps = (a: OffsetRange, b: OffsetRange): boolean =>
    a.partition === b.partition && Number(a.from) <= Number(b.to) && Number(b.from) <= Number(a.to);
  const same = (a: OffsetRange, b: OffsetRange): boolean =>
    a.partition === b.partition && a.from === b.from && a.to === b.to;
  let span: Span | undefined;
  for await (const entry of entriesFrom(context, table, 0)) {
    if (entry.topicId !== checkpoint.topicId) continue;
    for (const { verdict } of entry.steps.filter(isClose)) {
      const own = { fromMs: Date.parse(verdict.start), toMs: Date.parse(verdict.end) };
      if (ranges.every((range) => verdict.offsets.some((each) => same(each, range)))) return own;
      if (ranges.some((range) => verdict.offsets.some((each) => overlaps(each, range))))
        span = { fromMs: span?.fromMs ?? own.fromMs, toMs: own.toMs };
    }
  }
  return span;
}

export function expired({ contract }: Context, table: Table, fromMs: number): SentinelError {
  return new SentinelError(
    'gone',
    `${table.name}: the baselines and keys for that time are gone. A replay reaches back to about ${iso(fromMs)}. ` +
      `To keep more in future, raise "history" (now ${formatDuration(contract.historyMs)}) in the contract.`,
  );
}

export function replaced({ name, topic }: Table): SentinelError {
  return new SentinelError(
    'gone',
    `${name}: the rows are gone. Topic ${topic} has been deleted since they were judged.`,
  );
}
