/** Shares a change in the metric among the feeds: exactly if they are few, and by sampling if not. */
import { Random } from '../random.ts';
import { asymmetricOf, owenOf, shapleyOf } from './exact.ts';
import { allCoalitions, everyOf, type Inquiry, only, type Scoreboard, unionOf, upTo } from './game.ts';
import type { Resolution } from './noise.ts';
import { prefilter } from './prefilter.ts';
import { type Estimate, groupedDraws, orderedDraws, sample } from './sampling.ts';
import { isGrouped, isOrdered, type Structure } from './structure.ts';

export const MOST_EXACT_FEEDS = 12;
export const MOST_EXPLAINED_FEEDS = 500;

export interface Sampling {
  /** Default: 1. */
  readonly seed?: number;
  /** Orders of failure to draw. Default: 256. */
  readonly samples?: number;
}

export interface Shares {
  readonly method: 'exact' | 'sampled';
  readonly shapley: Estimate;
  readonly asymmetric?: Estimate;
  readonly owen?: Estimate;
  readonly setAside?: { readonly feeds: number[]; readonly value: number };
}

export function* attribute(
  board: Scoreboard,
  structure: Structure,
  settings: Resolution & Sampling,
): Inquiry<Shares> {
  const { ancestors, groups } = structure;
  if (ancestors.length > MOST_EXACT_FEEDS) return yield* sampleShares(board, structure, settings);
  const coalitions = allCoalitions(ancestors.length);
  yield* board.need(coalitions);
  const values = coalitions.map((coalition) => board.get(coalition).value);
  const members = groups.map(({ feeds }) => feeds);
  return {
    method: 'exact',
    shapley: { values: shapleyOf(values) },
    asymmetric: isOrdered(structure) ? { values: asymmetricOf(values, ancestors) } : undefined,
    owen: isGrouped(structure) ? { values: owenOf(values, members) } : undefined,
  };
}

function* sampleShares(
  board: Scoreboard,
  structure: Structure,
  settings: Resolution & Sampling,
): Inquiry<Shares> {
  const { seed = 1, samples = 256 } = settings;
  const random = new Random(seed);
  const feeds = upTo(structure.ancestors.length);
  const kept = yield* prefilter(board, structure, settings, random);
  // The rest play as one, so that the values still add up to the whole change.
  const players = [...kept.map(only), everyOf(feeds.length) ^ unionOf(kept)];
  const rest = kept.length;
  const asPlayers = (list: readonly number[]): number[] =>
    list.map((feed) => kept.indexOf(feed)).filter((player) => player >= 0);
  const asFeeds = ({ values, errors = [] }: Estimate): Estimate => ({
    values: feeds.map((feed) => values[kept.indexOf(feed)] ?? 0),
    errors: feeds.map((feed) => errors[kept.indexOf(feed)] ?? 0),
  });
  const alone = players.map((_, player) => [player]);
  const groups = [...structure.groups.map((group) => asPlayers(group.feeds)), [rest]];
  const ancestors = [...kept.map((feed) => asPlayers(structure.ancestors[feed])), []];

  const shapley = yield* sample(board, players, groupedDraws(alone, samples, random));
  return {
    method: 'sampled',
    shapley: asFeeds(shapley),
    asymmetric: isOrdered(structure)
      ? asFeeds(yield* sample(board, players, orderedDraws(ancestors, samples, random)))
      : undefined,
    owen: isGrouped(structure)
      ? asFeeds(yield* sample(board, players, groupedDraws(groups, samples, random)))
      : undefined,
    setAside: { feeds: feeds.filter((feed) => !kept.includes(feed)), value: shapley.values[rest] },
  };
}
