/** Fits a checkpoint to the topic and the contract as they are now, and says what no longer fits. */
import type { TopicInfo } from '../../bus/port.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import { Booker } from '../../core/engine/booker.ts';
import { freshScript, type Script, withRules } from '../../core/engine/decisions.ts';
import { noticeOf } from '../../core/engine/notice.ts';
import type { EngineState } from '../../core/engine/table-engine.ts';
import type { Notice } from '../../core/events.ts';
import type { Checkpoint } from '../state/checkpoint.ts';

export interface Reconciled {
  readonly engine: EngineState;
  /** Partitions that go on after a gap, or start over. */
  readonly broken: number[];
  readonly notices: Notice[];
}

export function reconcile(
  contract: Contract,
  table: Table,
  info: TopicInfo | undefined,
  saved: Checkpoint | undefined,
): Reconciled {
  const notices: Notice[] = [];
  const notice = (code: string, subject: string, message: string): void => {
    notices.push(noticeOf(contract, table, code, `${info?.id}/${subject}`, message));
  };
  const ranges = info?.partitions ?? [];
  // A static table is read whole each time.
  const closedThroughMs = table.static ? null : (saved?.engine.closedThroughMs ?? null);
  let scripts = table.static ? [] : (saved?.engine.scripts ?? []);

  const shrunk = scripts.some(({ recordedTo }, at) => !(recordedTo <= ranges[at]?.highWatermark));
  const replaced = info !== undefined && scripts.length > 0 && (saved?.topicId !== info.id || shrunk);
  if (replaced) {
    const what = saved?.topic === table.topic ? 'was created again or truncated' : `replaces ${saved?.topic}`;
    notice(
      'topic-replaced',
      scripts.map(({ recordedTo }) => recordedTo).join(),
      `Topic ${table.topic} ${what}. It is read from its start; rows of the old one that had no verdict yet get none. ` +
        'Rows for windows that are already judged count as late. To judge them afresh, give the contract a new name.',
    );
    scripts = [];
  } else if (scripts.length > 0 && ranges.length > scripts.length) {
    const change = `now has ${ranges.length} partitions, up from ${scripts.length}`;
    notice(
      'partitions-added',
      String(ranges.length),
      `Topic ${table.topic} ${change}. The new ones are read from their start.`,
    );
  }

  const broken = replaced ? [...ranges.keys()] : [];
  const resumed = ranges.map(({ start }, partition): Script => {
    const script = scripts[partition];
    if (script && script.cursor.offset >= start) return withRules(script, table.rules);
    const from = script?.cursor.offset ?? (scripts.length > 0 ? 0 : start);
    if (from < start) {
      broken.push(partition);
      const lost = `Offsets ${from} to ${start - 1} of ${table.topic} partition ${partition}`;
      notice(
        'offsets-lost',
        `${partition}/${from}`,
        `${lost} were deleted before all their windows were judged. Volume and freshness say unknown for those ` +
          "windows. Raise the topic's retention above the longest time that the checker may be down.",
      );
    }
    // Rows that were already read keep their decisions, or some would be judged twice.
    if (script && script.recordedTo > start) return withRules(skipTo(script, start), table.rules);
    return freshScript(start, table.rules, closedThroughMs, start > 0 || replaced);
  });
  return {
    engine: { closedThroughMs, scripts: resumed, judge: saved?.engine.judge ?? null },
    broken,
    notices,
  };
}

/** Takes the cursor over a gap, and through the decisions in it. The first time after it is marked. */
function skipTo(script: Script, offset: number): Script {
  const booker = new Booker(script, { source: 'log', timeVector: 0, onBooked: () => {} });
  booker.reach(offset);
  const cursor = { ...booker.cursor(), previousMs: null, resumedMs: 'pending' } as const;
  const decisions = script.decisions.filter(
    (each) => each.offset > offset || (each.offset === offset && each.kind === 'ruling'),
  );
  return { ...script, cursor, decisions };
}
