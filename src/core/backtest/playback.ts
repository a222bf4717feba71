/** Plays booked records into the live engine, and closes each window as soon as none of them can reach it. */
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import type { ParentNews } from '../counts/parent.ts';
import { freshScript } from '../engine/decisions.ts';
import type { JudgeState } from '../engine/judge.ts';
import { type Closed, TableEngine } from '../engine/table-engine.ts';
import type { ColumnRequest } from '../rows.ts';
import type { Stored, Take } from './take.ts';

/** One table's history, read and booked once. */
export interface Recording {
  readonly table: Table;
  /** By vector: what the checks read, then what a drill asked for, then the time if there is one. */
  readonly columns: readonly ColumnRequest[];
  readonly timeVector: number;
  /** Each partition's are in its own order. */
  readonly stored: readonly Stored[];
  /** The end of the last window to judge. */
  readonly endMs: number;
  /** Where no more rows can follow: the end of files, and never for a topic. */
  readonly finalMs: number;
  /** Windows that reach outside this span were seen only in part. */
  readonly whole: { readonly afterMs: number; readonly toMs: number };
  /** Its keys and counts, if it is a parent. */
  readonly keys: readonly ParentNews[];
  /** Why some of them may be missing. */
  readonly lacks: string | undefined;
}

export interface History {
  readonly contract: Contract;
  readonly recordings: ReadonlyMap<string, Recording>;
  /** By parent: the keys of its `seedKeys` file. */
  readonly seeds: ReadonlyMap<string, readonly ParentNews[]>;
  replayCommand(table: string, start: string, end: string): string;
}

/** History has nobody to clear an incident, and one that stayed open would hide every page after it. */
export const CLEARED_AFTER = 4;

export function awaitsPerson(table: Table): boolean {
  return table.clearAfter === Infinity && !table.static;
}

/** An engine that judges up to `toMs`, from the beginning or from a saved point. Its parents are still empty. */
export function engineFor(
  history: History,
  table: Table,
  toMs: number,
  from?: { atMs: number; judge: JudgeState | null },
): TableEngine {
  const scripts = [freshScript(0, table.rules, toMs, false)];
  return new TableEngine(
    history.contract,
    awaitsPerson(table) ? { ...table, clearAfter: CLEARED_AFTER } : table,
    { closedThroughMs: from?.atMs ?? null, scripts, judge: from?.judge ?? null },
    {
      source: 'log',
      untilMs: toMs,
      replayCommand: (start, end) => history.replayCommand(table.name, start, end),
    },
  );
}

function parentKeysIn({ seeds, recordings }: History, parent: string): ParentNews[] {
  return [...(seeds.get(parent) ?? []), ...(recordings.get(parent)?.keys ?? [])];
}

export function addParents(history: History, engine: TableEngine, keysOf = parentKeysIn): void {
  for (const [parent, index] of engine.parents) {
    for (const keys of keysOf(history, parent)) index.add(keys);
    const recording = history.recordings.get(parent);
    index.lacks = recording?.lacks;
    index.counts.lostThroughMs = recording?.whole.afterMs ?? -Infinity;
  }
}

export interface Played extends Closed {
  readonly window: number;
}

/** `disturb` may move records to later places, but not to earlier ones. */
export function* play(
  engine: TableEngine,
  { stored, whole, finalMs }: Pick<Recording, 'stored' | 'whole' | 'finalMs'>,
  disturb = (take: Take): Take[] => [take],
): Generator<Played> {
  const { table, windows, frontierMs: toMs } = engine;
  const cursor = engine.bookers[0].cursor();
  function* closeBefore(limitMs: number): Generator<Played> {
    // With no window open, only the end of the input tells an outage from a gap that is passed over.
    while (windows.size > 0 || limitMs >= toMs) {
      const window = engine.readyWindow();
      if (window === undefined || table.grid.startOf(window + 1) > limitMs) return;
      const cutShort =
        table.grid.startOf(window) <= whole.afterMs || table.grid.startOf(window + 1) > whole.toMs;
      const isLast = table.grid.startOf(window + 1) === finalMs && !cutShort;
      yield { ...engine.close(window, { idle: false, backfill: false, cutShort, isLast }), window };
    }
  }
  for (const { floorMs, load } of inPlayingOrder(stored)) {
    if (floorMs >= toMs) break;
    if (!table.static) yield* closeBefore(floorMs);
    for (const { partition, block, times, places } of disturb(load())) {
      engine.addBooked(partition, { block, count: block.count, times, places, cursor });
    }
  }
  if (table.static) yield { ...engine.revise(0, false), window: 0 };
  else yield* closeBefore(toMs);
}

/** Merges the partitions, each in its own order. Nothing after a take is placed before its `floorMs`. */
function inPlayingOrder(stored: readonly Stored[]): { floorMs: number; load(): Take }[] {
  const floors = new Map<number, number>();
  const backwards = stored.toReversed().map((each) => {
    const floorMs = Math.min(each.firstMs, floors.get(each.partition) ?? Infinity);
    floors.set(each.partition, floorMs);
    return { floorMs, load: () => each.load() };
  });
  return backwards.reverse().sort((a, b) => a.floorMs - b.floorMs);
}

/** The undisturbed run, by the table's own checks or by an edited copy of them. */
export function playHistory(
  history: History,
  recording: Recording,
  { table = recording.table, toMs = recording.endMs } = {},
): { engine: TableEngine; played: Generator<Played> } {
  const engine = engineFor(history, table, toMs);
  addParents(history, engine);
  // An edit may change the order in which the checks ask for their columns.
  const order = table.reads.map(({ column, as }) =>
    recording.columns.findIndex((each) => each.column === column && each.as === as),
  );
  const inOrder = ({ block, ...take }: Take): Take[] => [
    {
      ...take,
      block: { ...block, vectors: block.vectors.map((each, at) => block.vectors[order[at]] ?? each) },
    },
  ];
  return { engine, played: play(engine, recording, table === recording.table ? undefined : inOrder) };
}
