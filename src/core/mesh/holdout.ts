/** Labelled rows, joined to what each feed said at their time and some time earlier. */
import { deviationOf, meanOf } from '../assertions/statistics/sample.ts';

export type Cell = number | string | null;
export type Columns = ReadonlyMap<string, readonly Cell[]>;

/** A table in memory. */
export interface Rows {
  readonly times: readonly number[];
  /** Null where a part of the key is. */
  readonly keys: readonly (string | null)[];
  readonly columns: Columns;
}

export const NO_ROW = -1;

/** Point-in-time look-ups. Of rows with one key and time, the one read last stands. */
export class Timeline {
  private readonly byKey = new Map<string | null, number[]>();
  /** By row: the one before it with its key. */
  readonly previous: Int32Array;

  constructor(readonly rows: Rows) {
    const { keys, times } = rows;
    keys.forEach((key, row) => {
      if (key !== null) this.byKey.get(key)?.push(row) ?? this.byKey.set(key, [row]);
    });
    this.previous = new Int32Array(keys.length).fill(NO_ROW);
    for (const list of this.byKey.values()) {
      list.sort((a, b) => times[a] - times[b]);
      for (let at = 1; at < list.length; at++) this.previous[list[at]] = list[at - 1];
    }
  }

  /** The key's latest row at or before the time. */
  at(key: string | null, timeMs: number): number {
    const list = this.byKey.get(key) ?? [];
    let [low, high] = [0, list.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.rows.times[list[middle]] <= timeMs) low = middle + 1;
      else high = middle;
    }
    return list[low - 1] ?? NO_ROW;
  }
}

export interface FeedSource {
  readonly name: string;
  readonly timeline: Timeline;
  /** The name that the model knows each column by, and its name in the table. */
  readonly columns: ReadonlyMap<string, string>;
  /** By labelled row: its key in this feed. */
  readonly keys: Rows['keys'];
  /** A healthy copy of the table, such as a backfill. */
  readonly copy?: Timeline;
}

export interface Sources {
  readonly labelled: Rows;
  readonly label: string;
  readonly feeds: readonly FeedSource[];
  /** The labelled rows' columns that the model sees, and no feed supplies. */
  readonly fixed: readonly string[];
}

/** What a feed said for each row. */
export interface Reading {
  readonly columns: Columns;
  /** How old that was; Infinity if there was nothing. */
  readonly agesMs: readonly number[];
  /** The share of rows in which it only repeated the key's values before. */
  readonly repeats: number;
}

export interface FeedReadings {
  readonly name: string;
  readonly now: Reading;
  readonly earlier: Reading;
  readonly copy?: Reading;
}

export interface Holdout {
  readonly labels: readonly Cell[];
  readonly fixed: Columns;
  readonly feeds: readonly FeedReadings[];
}

/** The rows that have a label and an earlier value of every feed, in time order. */
export function usableRows(
  sources: Sources,
  rows: readonly number[],
  earlierOf: (timeMs: number) => number,
): number[] {
  const { times, columns } = sources.labelled;
  const labels = columns.get(sources.label) ?? [];
  const isMatched = (row: number): boolean =>
    sources.feeds.every(({ timeline, keys }) => timeline.at(keys[row], earlierOf(times[row])) !== NO_ROW);
  return rows.filter((row) => labels[row] !== null && isMatched(row)).sort((a, b) => times[a] - times[b]);
}

const pick = (cells: readonly Cell[] = [], rows: readonly number[]): Cell[] =>
  rows.map((row) => cells[row] ?? null);

export function holdoutOf(
  sources: Sources,
  rows: readonly number[],
  earlierOf: (timeMs: number) => number,
): Holdout {
  const { labelled } = sources;
  const times = rows.map((row) => labelled.times[row]);
  const earlier = times.map(earlierOf);
  const read = (feed: FeedSource, timeline: Timeline, when: readonly number[]): Reading => {
    const table = timeline.rows;
    const own = table === labelled && when === times;
    const found = own ? rows : rows.map((row, at) => timeline.at(feed.keys[row], when[at]));
    const columns = [...feed.columns].map(
      ([name, column]) => [name, table.columns.get(column) ?? []] as const,
    );
    const isRepeat = (row: number): boolean =>
      columns.every(([, cells]) => cells[row] != null && cells[row] === cells[timeline.previous[row]]);
    return {
      columns: new Map(columns.map(([name, cells]) => [name, pick(cells, found)])),
      agesMs: found.map((row, at) => (row === NO_ROW ? Infinity : when[at] - table.times[row])),
      repeats: found.filter(isRepeat).length / found.length,
    };
  };
  return {
    labels: pick(labelled.columns.get(sources.label), rows),
    fixed: new Map(sources.fixed.map((name) => [name, pick(labelled.columns.get(name), rows)])),
    feeds: sources.feeds.map((feed) => ({
      name: feed.name,
      now: read(feed, feed.timeline, times),
      earlier: read(feed, feed.timeline, earlier),
      copy: feed.copy && read(feed, feed.copy, times),
    })),
  };
}

export function spreadOf(cells: readonly Cell[] = []): { count: number; mean: number; deviation: number } {
  const numbers = Float64Array.from(cells.filter((cell) => typeof cell === 'number'));
  const mean = meanOf(numbers);
  return { count: numbers.length, mean, deviation: deviationOf(numbers, mean, 0) };
}

/** Today's numbers, brought to the earlier mean and spread. Where there is none to bring, the earlier value. */
function rescaled({ now, earlier }: FeedReadings): Columns {
  return new Map(
    [...now.columns].map(([name, cells]) => {
      const before = earlier.columns.get(name) ?? [];
      const [from, to] = [spreadOf(cells), spreadOf(before)];
      const factor = to.deviation / from.deviation;
      const restore = (cell: Cell, row: number): Cell => {
        if (typeof cell !== 'number') return cell ?? before[row];
        return Number.isFinite(factor) ? to.mean + (cell - from.mean) * factor : before[row];
      };
      return [name, cells.map(restore)];
    }),
  );
}

/** The values that a feed can be given. */
export const VERSIONS = {
  now: (feed) => feed.now.columns,
  earlier: (feed) => feed.earlier.columns,
  copy: (feed) => (feed.copy ?? feed.now).columns,
  rescaled,
} satisfies Record<string, (feed: FeedReadings) => Columns>;

export type Version = keyof typeof VERSIONS;

/** The rows from `from` up to `to`, as a model takes them. */
export function instancesOf(parts: readonly Columns[], from: number, to: number): Record<string, Cell>[] {
  const columns = parts.flatMap((part) => [...part]);
  const blank = Object.fromEntries<Cell>(columns.map(([name]) => [name, null]));
  return Array.from({ length: to - from }, (_, at) => {
    const instance = { ...blank };
    for (const [name, cells] of columns) instance[name] = cells[from + at];
    return instance;
  });
}
