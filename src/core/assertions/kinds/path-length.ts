import type { Finding } from '../../checks/check.ts';
import { amount } from '../../checks/wording.ts';
import { isNumber } from '../../expression/cells.ts';
import { MINUTE_MS } from '../../time/zone.ts';
import { type AssertionKind, rowsOf, type Test } from '../kind.ts';
import {
  type Bound,
  boundsText,
  finiteOrNull,
  holds,
  NO_VALUES,
  outcomeIf,
  tidy,
  unjudged,
} from '../limits.ts';
import { groupsBy } from '../readings.ts';
import { groupName, inOrder } from '../series.ts';
import { PATH_OPTION, pathColumns } from './monotone.ts';

const MAX_OPEN_PATHS = 10_000;

type Extent = [low: number, high: number, firstMs: number, lastMs: number, rows: number];

interface State {
  open: Record<string, Extent>;
  /** A path that is first seen by then may be the rest of one whose start was lost. */
  lostUntilMs?: number;
}

function join(into: Extent | undefined, other: Extent): Extent {
  if (!into) return [...other];
  const [low, high, firstMs, lastMs, rows] = other;
  return [
    Math.min(into[0], low),
    Math.max(into[1], high),
    Math.min(into[2], firstMs),
    Math.max(into[3], lastMs),
    into[4] + rows,
  ];
}

export const pathLength: AssertionKind = {
  name: 'path.length',
  written: 'PATH_LENGTH("ell", >=L)',
  severity: 'S1',
  holds:
    "Each path's length, from its least position to its greatest, is within the bounds. A path may span windows, and is judged in the one by whose end it has gone quiet, or with which the files end. Until then a window is `unknown`, unless its paths are long enough already.",
  options: {
    ...PATH_OPTION,
    gap: "The silence that ends a path. Default: 5m, or twice the path's mean step if that is longer",
  },
  example: {
    table: { constants: { L: 10 }, bind: { path: 'ray' } },
    passing: rowsOf({ ray: ['a', 'a', 'b', 'b'], ell: [0, 10, 5, 20] }),
    failing: rowsOf({ ray: ['a', 'a', 'b', 'b'], ell: [0, 10, 5, 12] }),
  },
  create(args, site): Test<Map<number, Extent>, State> {
    const column = args.column();
    const bounds = args.requiredBounds(column);
    const path = pathColumns(args);
    const gapMs = args.duration('gap');
    const groupOf = groupsBy(site, path);
    const vector = site.read(column, 'value');
    const quietAtMs = ([, , firstMs, lastMs, rows]: Extent): number =>
      lastMs + (gapMs ?? Math.max(5 * MINUTE_MS, (2 * (lastMs - firstMs)) / Math.max(1, rows - 1)));
    return {
      column,
      identity: JSON.stringify(path),
      createState: () => ({ open: {} }),
      summary: {
        create: () => new Map(),
        add(paths, { block, partition, rows, from, to, times }) {
          const { kinds, numbers } = block.vectors[vector];
          for (let at = from; at < to; at++) {
            const row = rows[at];
            const group = groupOf(block, row, path.length > 0 ? 0 : partition);
            const place = numbers[row] + 0;
            if (!isNumber(kinds[row]) || !Number.isFinite(place + group)) continue;
            const [firstMs, lastMs] = Number.isNaN(times[row])
              ? [Infinity, -Infinity]
              : [times[row], times[row]];
            paths.set(group, join(paths.get(group), [place, place, firstMs, lastMs, 1]));
          }
        },
        merge(into, other) {
          for (const [group, extent] of other) into.set(group, join(into.get(group), extent));
        },
      },
      judge(state, paths, { startMs, endMs, isLast, partial }) {
        const all = new Map(Object.entries(state.open));
        for (const [group, [low, high, firstMs, lastMs, rows]] of inOrder(paths)) {
          // A row that is late, or has no time, shows that its path went on into this window.
          const sinceMs = Math.max(lastMs, startMs);
          const name = groupName(group);
          all.set(name, join(all.get(name), [low, high, Math.min(firstMs, sinceMs), sinceMs, rows]));
        }
        const hasEnded = (extent: Extent): boolean => isLast || quietAtMs(extent) < endMs;
        const open = [...all].filter(([, extent]) => !hasEnded(extent));
        const ended = [...all.values()].filter(hasEnded);
        const { lostUntilMs } = state;
        const overflows = open.length > MAX_OPEN_PATHS;
        state.open = overflows ? {} : Object.fromEntries(open);
        if (overflows || partial)
          state.lostUntilMs = open.reduce((most, [, extent]) => Math.max(most, quietAtMs(extent)), endMs);
        if (partial) return unjudged('the checker saw only part of this window');
        if (all.size === 0) return unjudged(NO_VALUES);
        const isKnown = (extent: Extent): boolean =>
          lostUntilMs === undefined || extent[2] > lostUntilMs || isSettled(bounds, extent);
        const known = ended.filter(isKnown);
        const finding = known.length > 0 ? judgeLengths(bounds, known, open.length) : undefined;
        if (finding?.outcome === 'warn') return finding;
        if (overflows)
          return unjudged(`over ${amount(MAX_OPEN_PATHS)} paths are under way; set a shorter "gap"`);
        if (known.length < ended.length) return unjudged('the start of some paths may not have been seen');
        if (finding) return finding;
        const underWay = open.map(([, extent]) => extent);
        const early = judgeLengths(bounds, underWay, open.length);
        return early.outcome === 'ok' && underWay.every((extent) => isSettled(bounds, extent))
          ? { ...early, reason: `the paths under way have a length of ${boundsText(bounds)} already` }
          : unjudged('no path has ended in this window');
      },
    };
  },
};

const lengthOf = ([low, high]: Extent): number => tidy(high - low);

/** Whether the answer stays the same however much longer the path is. */
function isSettled(bounds: readonly Bound[], extent: Extent): boolean {
  const meets = (bound: Bound): boolean => holds([bound], lengthOf(extent));
  return (
    bounds.every((bound) => bound.operator.startsWith('>') && meets(bound)) ||
    bounds.some((bound) => bound.operator.startsWith('<') && !meets(bound))
  );
}

function judgeLengths(bounds: readonly Bound[], paths: readonly Extent[], open: number): Finding {
  const lengths = paths.map(lengthOf);
  const count = lengths.filter((length) => !holds(bounds, length)).length;
  return {
    count,
    value: finiteOrNull(lengths.reduce((least, length) => Math.min(least, length))),
    reference: finiteOrNull(bounds[0].limit),
    outcome: outcomeIf(count === 0),
    reason: `${amount(count)} of ${amount(lengths.length)} paths that ended have a length that is not ${boundsText(bounds)}`,
    detail: { paths: lengths.length, open },
  };
}
