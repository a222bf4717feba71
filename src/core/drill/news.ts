/** What a parent tells its children, cut down to a scene and with an accident's changes. */
import type { Span } from '../backtest/take.ts';
import type { ParentNews } from '../counts/parent.ts';
import { placeOf, type WindowCount, withCount } from '../counts/window-counts.ts';
import { KeyList } from '../keys/key-list.ts';
import type { ParentKeys } from '../keys/parent-index.ts';

/** Without the counts. */
function keysWhere(all: readonly ParentNews[], keeps: (keys: ParentKeys, at: number) => boolean): ParentKeys {
  const list = new KeyList();
  const times: number[] = [];
  const deleted: number[] = [];
  for (const keys of all) {
    for (let at = 0; at < keys.times.length; at++) {
      if (!keeps(keys, at)) continue;
      list.push(keys.words[at * 2], keys.words[at * 2 + 1]);
      times.push(keys.times[at]);
      deleted.push(keys.deleted?.[at] ?? 0);
    }
  }
  return {
    words: list.view(),
    times: new Float64Array(times),
    deleted: deleted.includes(1) ? new Uint8Array(deleted) : undefined,
  };
}

/** A window with nothing left is one that the parent has said nothing about. */
function netCounts(added: readonly ParentNews[], removed: readonly ParentNews[] = []): WindowCount[] {
  const sums = new Map<string, WindowCount>();
  const emptied = new Set<string>();
  for (const [sign, all] of [
    [1, added],
    [-1, removed],
  ] as const) {
    for (const each of all.flatMap(({ counts = [] }) => counts)) {
      const [name, count] = [placeOf(each), each[2]];
      sums.set(name, withCount(each, (sums.get(name)?.[2] ?? 0) + sign * count));
      if (sign < 0 && count > 0) emptied.add(name);
    }
  }
  return [...sums].filter(([name, [, , count]]) => count !== 0 || !emptied.has(name)).map(([, sum]) => sum);
}

/** Keeps the keys that are asked for, and the very first, since a parent with none is no reference. */
export function narrowed(
  all: readonly ParentNews[],
  isAsked: (high: number, low: number) => boolean,
): ParentNews {
  let seen = 0;
  const keys = keysWhere(all, ({ words }, at) => seen++ === 0 || isAsked(words[at * 2], words[at * 2 + 1]));
  return { ...keys, counts: netCounts(all) };
}

/** The parent's news, with that of its rows in a span changed from `was` to `now`. */
export function replaced(
  recorded: ParentNews,
  { fromMs, toMs }: Span,
  was: readonly ParentNews[],
  now: readonly ParentNews[],
): ParentNews[] {
  return [
    keysWhere([recorded], ({ times }, at) => times[at] < fromMs),
    ...now.map(({ counts, ...keys }) => keys),
    {
      ...keysWhere([recorded], ({ times }, at) => times[at] >= toMs),
      counts: netCounts([recorded, ...now], was),
    },
  ];
}

export function sameNews(a: readonly ParentNews[], b: readonly ParentNews[]): boolean {
  const same = (x: Int32Array | Float64Array, y: Int32Array | Float64Array): boolean =>
    x.length === y.length && x.every((value, at) => value === y[at]);
  return (
    a.length === b.length &&
    a.every(
      ({ words, times, counts }, at) =>
        same(words, b[at].words) && same(times, b[at].times) && String(counts) === String(b[at].counts),
    )
  );
}
