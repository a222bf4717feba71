/** Exact values of a game. `values[S]` is v(S), where bit i of S stands for feed i. */
import { upTo } from './game.ts';

export function sizeOf(set: number): number {
  let size = 0;
  for (let rest = set; rest !== 0; rest &= rest - 1) size++;
  return size;
}

export function choose(count: number, size: number): number {
  return upTo(size).reduce((ways, at) => (ways * (count - at)) / (at + 1), 1);
}

const feedsOf = (values: ArrayLike<number>): number[] => upTo(Math.log2(values.length));

/** The Möbius transform: m(S) is the sum over T in S of (-1)^(|S|-|T|) v(T). */
export function dividendsOf(values: ArrayLike<number>): Float64Array {
  const dividends = Float64Array.from(values);
  for (let bit = 1; bit < dividends.length; bit *= 2) {
    for (let set = 0; set < dividends.length; set++) if (set & bit) dividends[set] -= dividends[set ^ bit];
  }
  return dividends;
}

/** Each feed's mean contribution over all orders of failure. */
export function shapleyOf(values: ArrayLike<number>): number[] {
  const feeds = feedsOf(values);
  const weights = feeds.map((size) => 1 / (feeds.length * choose(feeds.length - 1, size)));
  return feeds.map((feed) => {
    const bit = 1 << feed;
    let total = 0;
    for (let set = 0; set < values.length; set++)
      if (!(set & bit)) total += weights[sizeOf(set)] * (values[set | bit] - values[set]);
    return total;
  });
}

/** The same over the orders in which each feed fails after its `ancestors`. */
export function asymmetricOf(values: ArrayLike<number>, ancestors: readonly (readonly number[])[]): number[] {
  const feeds = feedsOf(values);
  const before = ancestors.map((list) => list.reduce((set, feed) => set | (1 << feed), 0));
  const nextAfter = (set: number): number[] =>
    feeds.filter((feed) => !(set & (1 << feed)) && (before[feed] & ~set) === 0);
  const all = values.length - 1;
  const waysTo = new Float64Array(values.length).fill(1, 0, 1);
  const waysOn = new Float64Array(values.length).fill(1, all);
  for (let set = 0; set < all; set++)
    for (const feed of nextAfter(set)) waysTo[set | (1 << feed)] += waysTo[set];
  const totals = feeds.map(() => 0);
  for (let set = all - 1; set >= 0; set--) {
    for (const feed of nextAfter(set)) {
      const next = set | (1 << feed);
      waysOn[set] += waysOn[next];
      totals[feed] += ((waysTo[set] * waysOn[next]) / waysTo[all]) * (values[next] - values[set]);
    }
  }
  return totals;
}

/** Each dividend is shared equally among the groups that it touches, and then within each. */
export function owenOf(values: ArrayLike<number>, groups: readonly (readonly number[])[]): number[] {
  const totals = feedsOf(values).map(() => 0);
  dividendsOf(values).forEach((dividend, set) => {
    const parts = groups
      .map((group) => group.filter((feed) => set & (1 << feed)))
      .filter((part) => part.length > 0);
    for (const part of parts) for (const feed of part) totals[feed] += dividend / parts.length / part.length;
  });
  return totals;
}
