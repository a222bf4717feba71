import { KeyList } from '../keys/key-list.ts';
import type { SummaryKind } from './summary.ts';

export function keyList(parts: readonly number[]): SummaryKind<KeyList> {
  return {
    create: () => new KeyList(),
    add: (list, { block, rows, from, to }) => list.addRows(block, parts, rows, from, to),
    merge: (into, other) => into.append(other.view()),
  };
}

export interface WindowKeys {
  /** Rows with a bad time are here too: they have no other window. */
  readonly onTime: KeyList;
  /** By the window that their event time lies in. */
  readonly late: Map<number, KeyList>;
  readonly deleted: KeyList;
  /** Rows that replace an earlier one, and so repeat its key by design. */
  updates: number;
}

export function windowKeys(parts: readonly number[]): SummaryKind<WindowKeys> {
  return {
    create: () => ({ onTime: new KeyList(), late: new Map(), deleted: new KeyList(), updates: 0 }),
    add(keys, { block, rows, from, to, tombstones, times, startMs, grid }) {
      for (const row of tombstones) keys.deleted.addRow(block, parts, row);
      const { updates } = block;
      let run = from;
      for (let at = from; at < to; at++) {
        const row = rows[at];
        if (updates[row] === 0 && !(times[row] < startMs)) continue;
        if (at > run) keys.onTime.addRows(block, parts, rows, run, at);
        run = at + 1;
        if (updates[row] === 0) lateList(keys, grid.indexOf(times[row])).addRow(block, parts, row);
        else keys.updates++;
      }
      keys.onTime.addRows(block, parts, rows, run, to);
    },
    merge(into, other) {
      into.onTime.append(other.onTime.view());
      into.deleted.append(other.deleted.view());
      into.updates += other.updates;
      for (const [window, list] of other.late) lateList(into, window).append(list.view());
    },
  };
}

function lateList(keys: WindowKeys, window: number): KeyList {
  let list = keys.late.get(window);
  if (!list) {
    list = new KeyList();
    keys.late.set(window, list);
  }
  return list;
}
