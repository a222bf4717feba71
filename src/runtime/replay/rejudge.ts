/** Judges a stretch of history again, from its snapshot and with its recorded decisions. It writes nothing. */
import type { Table } from '../../core/contract/table.ts';
import type { Booked } from '../../core/engine/booker.ts';
import { lastRules, type Script } from '../../core/engine/decisions.ts';
import { TableEngine } from '../../core/engine/table-engine.ts';
import type { Verdict } from '../../core/events.ts';
import { ParentFeed } from '../checker/parent-feed.ts';
import type { Checkpoint } from '../state/checkpoint.ts';
import { keysNeededFromMs, restoreKeys } from '../state/journal.ts';
import { stateTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';
import { expired, type History, isClose, replaced } from './history.ts';
import { Rereader } from './rereader.ts';

/**
 * `table` may be another contract's. With `revise`, rows that came late go back to their own windows,
 * and every parent that has come since counts.
 */
export async function rejudge(
  context: Context,
  table: Table,
  checkpoint: Checkpoint,
  history: History,
  revise: boolean,
): Promise<Verdict[]> {
  const { bus, contract } = context;
  const fromMs = Date.parse(history.live[0].verdict.start);
  const toMs = Date.parse(history.live[history.live.length - 1].verdict.end);
  const [info] = await bus.describe([table.topic]);
  if (!info || info.id !== history.first.topicId) throw replaced(table);

  const sameRules = checkpoint.engine.scripts.every(
    (script) => JSON.stringify(lastRules(script)) === JSON.stringify(table.rules),
  );
  const scripts = history.scripts.map((script) => (sameRules ? script : underRulesOf(table, script)));
  const state = { closedThroughMs: history.first.fromMs, scripts, judge: history.first.snapshot ?? null };
  const readmit = ({ count, times, places }: Booked): void => {
    for (let row = 0; row < count; row++)
      if (times[row] >= fromMs && times[row] < toMs) places[row] = times[row];
  };
  const engine = new TableEngine(contract, table, state, {
    source: 'log',
    untilMs: toMs,
    replayCommand: () => '',
    onBooked: revise ? readmit : undefined,
  });
  const { marks, first: firstKept } = checkpoint.journal;
  const hasKeysFor = (startMs: number): boolean => keysNeededFromMs(engine, startMs) >= marks[0].startMs;
  if (firstKept > 0 && !hasKeysFor(engine.closedThroughMs)) {
    throw expired(context, table, marks.find(({ startMs }) => hasKeysFor(startMs))?.startMs ?? toMs);
  }
  await restoreKeys(bus, stateTopics(contract, table).journal, checkpoint.journal, engine);

  const reader = new Rereader(context, engine, scripts, info);
  const parents = await ParentFeed.openAll(context, engine);
  const verdicts: Verdict[] = [];
  for (const step of history.steps) {
    if (!isClose(step)) {
      engine.interject(step.interjection, true);
      continue;
    }
    const endMs = Date.parse(step.verdict.end);
    const revising = revise && endMs > fromMs;
    await reader.readPast(revising ? Infinity : endMs);
    for (;;) {
      const window = engine.nextWindow();
      if (window === undefined || table.grid.startOf(window + 1) > endMs) break;
      for (const feed of parents) {
        await feed.rewindTo(
          window,
          revising ? undefined : step.parents.find((view) => view.table === feed.parent.name),
        );
      }
      const { verdict } = engine.close(window, {
        idle: step.idle,
        backfill: true,
        attestation: step.attestation,
      });
      if (Date.parse(verdict.end) > fromMs) verdicts.push(verdict);
    }
  }
  engine.tieOut();
  return verdicts;
}

function underRulesOf({ rules }: Table, script: Script): Script {
  return {
    ...script,
    cursor: { ...script.cursor, rules },
    decisions: script.decisions.filter(({ kind }) => kind !== 'rules'),
  };
}
