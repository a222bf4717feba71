/** How each sort of check finds its bad rows. */
import type { ClosedWindow } from '../checks/check.ts';
import { KeyList } from '../keys/key-list.ts';
import { BLOCK_ROWS } from '../rows.ts';
import type { WindowKeys } from '../summaries/keys.ts';
import type { Selection, SummaryKind } from '../summaries/summary.ts';
import { addExample, EXAMPLES, type Spot, spotOf } from './faults.ts';
import { hasKey, KeyOrigins } from './key-origins.ts';

/** Follows a check's summary, and keeps a `Trace` of its own beside it. */
export interface Tracer<Summary = unknown, Trace = unknown> {
  create(summary: Summary): Trace;
  /** After the summary has taken the selection. Faults that are plain already go into `spot`. */
  add(trace: Trace, selection: Selection, spot: Spot): void;
  merge?(into: Trace, other: Trace): void;
  /** After the window has been judged: adds the faults that only that could show. */
  find?(trace: Trace, window: ClosedWindow, spots: Spot[]): void;
}

const found = new Int32Array(BLOCK_ROWS);

export function suspectRows(suspects: NonNullable<SummaryKind<unknown>['suspects']>): Tracer {
  return {
    create: () => null,
    add(_trace, selection, spot) {
      const count = suspects(selection, found);
      spot.faults += count;
      for (let at = 0; at < Math.min(count, EXAMPLES); at++)
        addExample(spot, selection.block.offsets[found[at]]);
    },
  };
}

export function badTimes({ rows, from, to, times }: Selection, into: Int32Array): number {
  let count = 0;
  for (let at = from; at < to; at++) if (Number.isNaN(times[rows[at]])) into[count++] = rows[at];
  return count;
}

export function orphanedKeys(parts: readonly number[], parent: string): Tracer<KeyList, KeyOrigins> {
  return {
    create: (keys) => new KeyOrigins(keys),
    add(origins, selection) {
      if (origins.noteAll(selection)) return;
      const { partition, block, rows, from, to } = selection;
      for (let at = from; at < to; at++)
        if (hasKey(selection, parts, rows[at])) origins.note(partition, block.offsets[rows[at]], 1);
    },
    merge: (into, other) => into.append(other),
    find(origins, { index, parents }, spots) {
      origins.forEachRun((words, partition, offset) => {
        const missing = (from: number, to: number): number =>
          parents.get(parent)?.countMissing(index, words.subarray(from, to)) ?? 0;
        const spot = spotOf(spots, partition);
        const count = missing(0, words.length);
        spot.faults += count;
        for (let at = 0, left = Math.min(count, EXAMPLES); left > 0; at += 2) {
          if (missing(at, at + 2) === 0) continue;
          addExample(spot, offset + at / 2);
          left--;
        }
      });
    },
  };
}

interface KeyTrace {
  readonly onTime: KeyOrigins;
  /** Late keys are few, and the summary spreads them over many lists, so they are kept again. */
  late?: KeyOrigins;
}

/** Every row of a repeated key is a fault: which of two came first would depend on the order of fetches. */
export function repeatedKeys(parts: readonly number[]): Tracer<WindowKeys, KeyTrace> {
  const lateOf = (trace: KeyTrace): KeyOrigins => {
    trace.late ??= new KeyOrigins(new KeyList());
    return trace.late;
  };
  return {
    create: ({ onTime }) => ({ onTime: new KeyOrigins(onTime) }),
    add(trace, selection) {
      if (trace.onTime.noteAll(selection)) return;
      const { partition, block, rows, from, to, times, startMs } = selection;
      for (let at = from; at < to; at++) {
        const row = rows[at];
        if (block.updates[row] !== 0 || !hasKey(selection, parts, row)) continue;
        const origins = times[row] < startMs ? lateOf(trace) : trace.onTime;
        if (origins !== trace.onTime) origins.keys.addRow(block, parts, row);
        origins.note(partition, block.offsets[row], 1);
      }
    },
    merge(into, { onTime, late }) {
      into.onTime.append(onTime);
      if (!late) return;
      lateOf(into).keys.append(late.keys.view());
      lateOf(into).append(late);
    },
    find({ onTime, late }, { keys: { repeated } }, spots) {
      for (const origins of [onTime, late]) {
        origins?.forEachRun((words, partition, offset) => {
          const spot = spotOf(spots, partition);
          for (let at = 0; at < words.length; at += 2) {
            if (repeated.lookUp(words[at], words[at + 1]) === 0) continue;
            spot.faults++;
            addExample(spot, offset + at / 2);
          }
        });
      }
    },
  };
}
