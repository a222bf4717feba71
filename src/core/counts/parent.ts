/** What one table tells those that depend on it: its keys, its counts, or both. */
import { completenessEntries } from '../checks/completeness.ts';
import type { ContractSettings } from '../contract/schema.ts';
import type { Table } from '../contract/table.ts';
import { ParentIndex, type ParentKeys } from '../keys/parent-index.ts';
import { parentKeysOf, type Trail } from '../keys/parent-keys.ts';
import type { Reading, RowBlock } from '../rows.ts';
import { Splitter } from '../segments/split.ts';
import type { Grid } from '../time/grid.ts';
import { type Counter, CountIndex, countId, countsOf, type WindowCount } from './window-counts.ts';

export interface ParentNews extends ParentKeys {
  readonly counts?: readonly WindowCount[];
}

const NO_KEYS: ParentKeys = { words: new Int32Array(0), times: new Float64Array(0) };

/** The news in a block's rows from `fromOffset` on. `timeVector` is where the block has its times. */
export function newsOf(
  table: Table,
  block: RowBlock,
  timeVector: number,
  fromOffset = 0,
  trail?: Trail,
): ParentNews {
  const { parts = [], counters = [] } = table.asParent ?? {};
  const time = table.static ? undefined : timeVector;
  const keys = parts.length > 0 ? parentKeysOf(block, parts, time, fromOffset, trail) : NO_KEYS;
  return counters.length > 0 ? { ...keys, counts: countsOf(block, counters, time, fromOffset) } : keys;
}

/** A parent as one child sees it. */
export class Parent extends ParentIndex {
  readonly counts: CountIndex;

  constructor(child: Table, parent: Table | undefined) {
    super(child.grid, child.rules.graceMs, child.static ? Infinity : parent?.asParent?.keepMs);
    this.counts = new CountIndex(parent?.static ?? false);
  }

  override add(news: ParentNews): void {
    super.add(news);
    if (news.counts) this.counts.add(news.counts);
  }
}

/** The comparisons that other tables make with `name`. */
export function countersOf(
  { tables }: ContractSettings,
  name: string,
  windowsOf: (child: string) => { grid: Grid; timing: string },
  read: (column: string, as: Reading, child: string, at: readonly (string | number)[]) => number,
): Counter[] {
  const counters = Object.entries(tables).flatMap(([child, { completeness }]) =>
    completenessEntries(completeness)
      .filter(({ entry }) => entry.table === name)
      .map(({ entry: { count, by }, at }) => {
        const { grid, timing } = windowsOf(child);
        const vector = count === undefined ? undefined : read(count, 'value', child, [...at, 'count']);
        const splitter = by
          ? new Splitter(
              by,
              by.map((column, part) => read(column, 'text', child, [...at, 'by', part])),
            )
          : undefined;
        return { id: countId(child, timing, count, by), grid, vector, splitter };
      }),
  );
  return [...new Map(counters.map((counter) => [counter.id, counter])).values()];
}
