/**
 * Follows each key's values in offset order. A cursor cannot carry every key, so a window's rows are set among
 * the last ones of the windows before it. A row whose neighbours were not kept is in doubt, and never passes.
 */
import type { ClosedWindow } from '../checks/check.ts';
import { type Salt, salted } from '../keys/salt.ts';
import { groupName, groupNamed, inOrder, type Series, sortedPairs } from './series.ts';
import { createTally, noteFailure, type Tally } from './tally.ts';

/** A key's rows are `[mark, partition, offset, value, offset, value, ...]`. The mark sorts before any offset. */
export const WHOLE = -1;
/** Rows before these have been let go. */
const CUT = -2;
/** On average, for each key that may be remembered. */
const ROWS_A_KEY = 2;

export interface Tails {
  /** Each key's last rows. The key longest unseen comes first. */
  byKey: Record<string, number[]>;
  keys: number;
  forgotten: number;
  /** By partition, the greatest offset and the greatest value that a forgotten key had. */
  ceilings: Record<number, [offset: number, value: number]>;
}

export const createTails = (): Tails => ({ byKey: {}, keys: 0, forgotten: 0, ceilings: {} });

export interface Following {
  readonly isStrict: boolean;
  readonly remembered: number;
  /** For how long the table's history of keys tells a forgotten key from a new one. */
  readonly withinMs: number;
  readonly salt: Salt;
}

export interface Order extends Tally {
  doubtful: number;
}

export function followKeys(tails: Tails, groups: Series, window: ClosedWindow, how: Following): Order {
  const order: Order = { ...createTally(), doubtful: 0 };
  const mostRows = Math.ceil((ROWS_A_KEY * how.remembered) / Math.max(tails.keys, groups.size));
  const strangers: number[] = [];
  for (const [group, unsorted] of inOrder(groups)) {
    const name = groupName(group);
    const own = withOneMark(sortedPairs(unsorted));
    const partition = own[1];
    const tail = tails.byKey[name];
    if (tail) delete tails.byKey[name];
    else tails.keys++;
    const ceiling = tails.ceilings[partition];
    if (!tail && ceiling && !(own[2] > ceiling[0] && rises(ceiling[1], own[3], how.isStrict)))
      strangers.push(group);
    const merged = walk(tail ?? [ceiling ? CUT : WHOLE, partition], own, how.isStrict, order);
    tails.byKey[name] = trimmed(merged, window.laterOffset?.(partition) ?? Infinity, mostRows);
  }
  const recall = (some: readonly number[]): Uint8Array =>
    window.keys.recall(window.index, salted(wordsOf(some), how.salt), how.withinMs);
  if (strangers.length > 0) for (const seen of recall(strangers)) order.doubtful += seen;
  if (tails.keys > how.remembered) recall(forget(tails, Math.ceil(how.remembered * 0.9)));
  return order;
}

/** Summaries that were merged have a mark each. */
function withOneMark(rows: number[]): number[] {
  return rows[2] === WHOLE
    ? rows.slice(2 * rows.filter((each, at) => at % 2 === 0 && each < 0).length - 2)
    : rows;
}

function rises(last: number, value: number, isStrict: boolean): boolean {
  return value > last || (value === last && !isStrict);
}

/** Merges the two by offset, and counts the steps back that involve one of `own`. */
function walk(tail: readonly number[], own: readonly number[], isStrict: boolean, order: Order): number[] {
  const [mark, partition] = tail;
  const merged = [mark, partition];
  let last = -Infinity;
  let lastOwn = -1;
  for (let old = 2, at = 2; old < tail.length || at < own.length; ) {
    const isOwn = at < own.length && !(tail[old] < own[at]);
    const offset = isOwn ? own[at] : tail[old];
    const value = isOwn ? own[at + 1] : tail[old + 1];
    if (isOwn) at += 2;
    else old += 2;
    order.tested += +isOwn;
    const isWrong = !Number.isFinite(value) || !rises(last, value, isStrict);
    if (isWrong && (isOwn || lastOwn >= 0)) {
      order.failed++;
      noteFailure(order, partition, isOwn ? offset : lastOwn);
    }
    if (!Number.isFinite(value)) continue;
    last = value;
    lastOwn = isOwn && !isWrong ? offset : -1;
    // Rows that were let go may lie on either side of it, so it is no neighbour for later rows either.
    if (isOwn && mark === CUT && offset < tail[2]) order.doubtful += +!isWrong;
    else merged.push(offset, value + 0);
  }
  return merged;
}

/** Keeps the rows among which a later window's may lie, and the one before them. */
function trimmed(rows: number[], laterOffset: number, mostRows: number): number[] {
  let from = rows.length - 2;
  while (from > 2 && rows[from] > laterOffset && rows.length - from < 2 * mostRows) from -= 2;
  return from > 2 ? [CUT, rows[1], ...rows.slice(from)] : rows;
}

/** Returns the keys that it let go. */
function forget(tails: Tails, kept: number): number[] {
  const entries = Object.entries(tails.byKey);
  const dropped = entries.splice(0, entries.length - kept);
  for (const [, rows] of dropped) {
    for (let at = 2; at < rows.length; at += 2) {
      const [offset, value] = tails.ceilings[rows[1]] ?? [0, -Infinity];
      tails.ceilings[rows[1]] = [Math.max(offset, rows[at]), Math.max(value, rows[at + 1])];
    }
  }
  tails.byKey = Object.fromEntries(entries);
  tails.forgotten += dropped.length;
  tails.keys = kept;
  return dropped.map(([name]) => groupNamed(name));
}

/** The history hashes on a key's first word, so that takes the 32 low bits. */
function wordsOf(groups: readonly number[]): Int32Array {
  return Int32Array.from(groups.flatMap((group) => [group | 0, group / 2 ** 32]));
}
