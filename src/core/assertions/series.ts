import type { SummaryKind } from '../summaries/summary.ts';

/** Numbers by group, such as the samples of each path. Their order within a group means nothing. */
export type Series = Map<number, number[]>;

export function seriesOf(series: Series, group: number): number[] {
  let numbers = series.get(group);
  if (!numbers) {
    numbers = [];
    series.set(group, numbers);
  }
  return numbers;
}

export function series(add: SummaryKind<Series>['add']): SummaryKind<Series> {
  return {
    create: () => new Map(),
    add,
    merge(into, other) {
      for (const [group, numbers] of other) into.set(group, seriesOf(into, group).concat(numbers));
    },
  };
}

/** The groups in an order that does not depend on how the rows came. */
export function inOrder<Item>(groups: ReadonlyMap<number, Item>): [number, Item][] {
  return [...groups].sort(([a], [b]) => a - b);
}

/** Sorts `[a0, b0, a1, b1, ...]` by a, and then by b. */
export function sortedPairs(numbers: number[]): number[] {
  let at = 2;
  while (at < numbers.length && numbers[at] > numbers[at - 2]) at += 2;
  if (at >= numbers.length) return numbers;
  return Array.from({ length: numbers.length / 2 }, (_, pair) => pair * 2)
    .sort((a, b) => numbers[a] - numbers[b] || numbers[a + 1] - numbers[b + 1])
    .flatMap((start) => [numbers[start], numbers[start + 1]]);
}

/** A property name that keeps its place in an object, which a whole number would not. */
export function groupName(group: number): string {
  return `_${group.toString(36)}`;
}

export function groupNamed(name: string): number {
  return Number.parseInt(name.slice(1), 36);
}
