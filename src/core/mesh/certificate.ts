/** How many feeds must fail together, from the scores of all coalitions. */
import { choose, dividendsOf, shapleyOf, sizeOf } from './exact.ts';
import { byFeed, namesIn, type Score, upTo } from './game.ts';
import { dustOf, EXACT_SCORES, floorOf, floorSourceOf, type Resolution } from './noise.ts';
import type { Certificate, Dividend, OrderChange } from './results.ts';

/** Each feed doubles the number of scores. */
export const MOST_CERTIFIED_FEEDS = 16;
const LISTED_HIDDEN = 20;

/** `scores` are in the order of `allCoalitions`. */
export function certificateOf(
  feeds: readonly string[],
  scores: readonly Score[],
  resolution: Resolution,
): Omit<Certificate, 'type' | 'at'> {
  const values = scores.map(({ value }) => value);
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const floorSource = floorSourceOf(resolution, scores[0]);
  const byRun =
    floorSource === 'holdout'
      ? Array.from(scores[0].runs ?? [], (_, run) => dividendsOf(scores.map(({ runs }) => runs?.[run] ?? 0)))
      : undefined;

  const floors = feeds.map(() => 0);
  const counted: Dividend[] = [];
  const hidden: Dividend[] = [];
  dividendsOf(values).forEach((value, set) => {
    if (set === 0) return;
    const size = sizeOf(set);
    // Each size has an equal part of the risk, which its sets share.
    const tests = feeds.length * choose(feeds.length, size);
    const runs = byRun && Float64Array.from(byRun, (dividends) => dividends[set]);
    const floor = floorOf(resolution, { terms: 2 ** size, tests, runs });
    floors[size - 1] = Math.max(floors[size - 1], floor);
    const beyondDust = Math.abs(value) - dustOf(2 ** size, largest);
    if (beyondDust > 0)
      (beyondDust > floor ? counted : hidden).push({ feeds: namesIn(BigInt(set), feeds), value, floor });
  });
  for (const list of [counted, hidden])
    list.sort((a, b) => b.feeds.length - a.feeds.length || Math.abs(b.value) - Math.abs(a.value));

  const minimalFailureSet = strongestOf(counted, feeds, largest);
  const order = minimalFailureSet.length;
  return {
    feeds: [...feeds],
    order,
    minimalFailureSet,
    shapley: byFeed(feeds, shapleyOf(values)),
    healthy: values[0],
    degraded: values[values.length - 1],
    blindAblations: upTo(order).slice(1),
    dividends: counted,
    floorSource,
    floors,
    hidden: hidden.slice(0, LISTED_HIDDEN),
    hiddenCount: hidden.length,
    orderWithoutFloor: Math.max(order, hidden[0]?.feeds.length ?? 0),
    rows: scores[0].rows,
    scored: scores.length,
    caveats: floorSource === 'rounding' ? [EXACT_SCORES] : [],
  };
}

/** Of sets that differ by rounding alone, the one whose feeds were listed first. */
function strongestOf(sorted: readonly Dividend[], feeds: readonly string[], largest: number): string[] {
  if (sorted.length === 0) return [];
  const size = sorted[0].feeds.length;
  const least = Math.abs(sorted[0].value) - dustOf(2 ** size, largest);
  let tied = sorted.filter((each) => each.feeds.length === size && Math.abs(each.value) >= least);
  for (const feed of feeds) {
    const having = tied.filter((each) => each.feeds.includes(feed));
    if (having.length > 0) tied = having;
  }
  return tied[0].feeds;
}

export type Certified = Pick<Certificate, 'period' | 'order' | 'minimalFailureSet'>;

export function orderChange(before: Certified | undefined, now: Certificate): OrderChange | undefined {
  if (!before || before.order === now.order) return undefined;
  return {
    type: 'order-change',
    model: now.model,
    period: now.period,
    previousPeriod: before.period,
    from: before.order,
    to: now.order,
    previousSet: before.minimalFailureSet,
    minimalFailureSet: now.minimalFailureSet,
  };
}
