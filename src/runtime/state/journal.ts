/**
 * The record of a table's judging: enough to restore its keys after a restart, to gate its rows, and to
 * judge any stretch again exactly as it was judged live.
 */
import type { Bus } from '../../bus/port.ts';
import type { Interjection, Script } from '../../core/engine/decisions.ts';
import type { JudgeState } from '../../core/engine/judge.ts';
import type { TableEngine } from '../../core/engine/table-engine.ts';
import type { Verdict } from '../../core/events.ts';
import type { Attestation } from '../../core/policy/attestation.ts';
import type { Halt } from '../../core/policy/halt.ts';
import type { Blob } from './blob.ts';
import { type LogSpan, readLog } from './store.ts';

/** How much of a parent a child had seen when it closed a window. */
export interface ParentView {
  readonly table: string;
  /** In the parent's keys topic. */
  readonly offset: number;
  readonly lacks?: string;
}

export interface CloseStep {
  readonly verdict: Verdict;
  readonly idle: boolean;
  readonly attestation?: Attestation;
  readonly parents: readonly ParentView[];
  /** The length of the window's fingerprints in the entry's payload. */
  readonly keyWords: number;
}

export type Step = (CloseStep | { readonly interjection: Interjection }) & {
  /** It ended the table's quarantine. */
  readonly cleared: boolean;
  /** What is halted after it, if anything. */
  readonly halted?: Halt;
};

export interface JournalEntry {
  readonly topicId: string | null;
  /** Where judging stood before the first step. */
  readonly fromMs: number | null;
  readonly scripts: readonly Script[];
  /** Partitions whose scripts do not follow on from the entry before, because records were lost. */
  readonly broken: readonly number[];
  /** The baselines and incidents before the first step. Only an entry with a mark has it. */
  readonly snapshot?: JudgeState;
  readonly keyColumns: string;
  readonly steps: readonly Step[];
}

/** Where to find an entry that has a snapshot. */
export interface Mark {
  /** The start of its first window. */
  readonly startMs: number;
  readonly writtenMs: number;
  readonly record: number;
  /** At or before the entry. */
  readonly offset: number;
}

export interface JournalIndex extends LogSpan {
  marks: Mark[];
}

export function keyColumnsOf({ key }: { readonly key: readonly string[] | undefined }): string {
  return JSON.stringify(key ?? []);
}

/** The earliest window start whose keys matter to the window that starts at `startMs`. */
export function keysNeededFromMs({ table, keys }: TableEngine, startMs: number): number {
  return table.horizons ? table.grid.startOf(keys.keptFrom(table.grid.indexOf(startMs))) : startMs;
}

export function markAtOrBefore(marks: readonly Mark[], startMs: number): Mark | undefined {
  return marks.findLast((mark) => mark.startMs <= startMs) ?? marks[0];
}

/** Gives the engine the keys of the windows before the one that it will close next. */
export async function restoreKeys(
  bus: Bus,
  topic: string,
  index: JournalIndex,
  engine: TableEngine,
): Promise<void> {
  const { table, closedThroughMs } = engine;
  if (!table.horizons || closedThroughMs === -Infinity) return;
  const mark = markAtOrBefore(index.marks, keysNeededFromMs(engine, closedThroughMs));
  const next = table.grid.indexOf(closedThroughMs);
  for await (const blob of readLog(bus, topic, mark?.offset ?? 0, true)) {
    for (const { startMs, words } of keysIn(blob, keyColumnsOf(table))) {
      if (startMs >= closedThroughMs) return;
      engine.keys.restore(table.grid.indexOf(startMs), words, next);
    }
  }
}

function* keysIn(blob: Blob, keyColumns: string): Generator<{ startMs: number; words: Int32Array }> {
  const entry = blob.header<JournalEntry>();
  if (entry.keyColumns !== keyColumns) return;
  const words = new Int32Array(blob.payload());
  let at = 0;
  for (const step of entry.steps) {
    if (!('verdict' in step)) continue;
    yield { startMs: Date.parse(step.verdict.start), words: words.subarray(at, at + step.keyWords) };
    at += step.keyWords;
  }
}
