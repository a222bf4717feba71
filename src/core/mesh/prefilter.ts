/** Chooses which feeds of a wide lineage are worth sampling. */
import type { Random } from '../random.ts';
import {
  type Coalition,
  everyOf,
  holds,
  type Inquiry,
  only,
  type Scoreboard,
  sumOf,
  unionOf,
  upTo,
} from './game.ts';
import { floorBetween, type Resolution } from './noise.ts';
import type { Structure } from './structure.ts';

const SHORTLIST = 12;
const DAMPING = 0.85;
const ITERATIONS = 60;
/** Effects below this share of the whole fall are not looked for. */
const NEGLIGIBLE = 0.01;
const CONTEXTS = 32;
const WALKS_PER_ROUND = 4;
const ROUNDS = 8;

/** A walk that starts where the impact is, and steps to what that feed is made from. */
export function pageRank(weights: readonly number[], ancestors: Structure['ancestors']): number[] {
  const total = sumOf(weights);
  if (total === 0) return [...weights];
  const start = weights.map((weight) => weight / total);
  let ranks = start;
  for (let step = 0; step < ITERATIONS; step++) {
    const walking = DAMPING * sumOf(ranks.filter((_, feed) => ancestors[feed].length > 0));
    const next = start.map((share) => share * (1 - walking));
    for (const [feed, list] of ancestors.entries())
      for (const ancestor of list) next[ancestor] += (DAMPING * ranks[feed]) / list.length;
    ranks = next;
  }
  return ranks;
}

/**
 * A feed's solo impact is the larger of breaking it alone and restoring it alone. Feeds that matter only jointly
 * can have neither, so the feeds left out are then switched together, among random states of the others. Where
 * that moves the metric they are switched one by one, and those that moved it are kept too.
 */
export function* prefilter(
  board: Scoreboard,
  { ancestors }: Structure,
  resolution: Resolution,
  random: Random,
): Inquiry<number[]> {
  const feeds = upTo(ancestors.length);
  const all = everyOf(feeds.length);
  yield* board.need([0n, all, ...feeds.flatMap((feed) => [only(feed), all ^ only(feed)])]);
  const negligible = NEGLIGIBLE * Math.abs(board.change(0n, all));
  const effect = (from: Coalition, to: Coalition): number => {
    const size = Math.abs(board.change(from, to));
    const floor = floorBetween(resolution, board.get(from), board.get(to), CONTEXTS);
    return size > Math.max(negligible, floor) ? size : 0;
  };

  const solo = feeds.map((feed) => Math.max(effect(0n, only(feed)), effect(all, all ^ only(feed))));
  const ranks = pageRank(solo, ancestors);
  const ranked = feeds.filter((feed) => ranks[feed] > 0).sort((a, b) => ranks[b] - ranks[a]);
  let kept = unionOf(ranked.slice(0, SHORTLIST)) | unionOf(feeds.filter((feed) => solo[feed] > 0));

  for (let round = 0; round < ROUNDS && kept !== all; round++) {
    const spans = upTo(CONTEXTS).flatMap((at) => {
      const state = unionOf(feeds.filter(() => random.chance(at / (CONTEXTS - 1))));
      return [
        [state & kept, state],
        [state, state | (all ^ kept)],
      ];
    });
    yield* board.need(spans.flat());
    const moved = spans.filter(([from, to]) => effect(from, to) > 0);
    if (moved.length === 0) return feeds.filter((feed) => holds(kept, feed));

    const walks = random
      .shuffle(moved)
      .slice(0, WALKS_PER_ROUND)
      .map(([from, to]) => {
        let state = from;
        return random.shuffle(feeds.filter((feed) => holds(from ^ to, feed))).map((feed) => {
          const before = state;
          state |= only(feed);
          return { feed, before, after: state };
        });
      });
    yield* board.need(walks.flat().map(({ after }) => after));
    for (const walk of walks) {
      const sizes = walk.map(({ before, after }) => Math.abs(board.change(before, after)));
      const found = walk.filter(({ before, after }) => effect(before, after) > 0);
      kept |= unionOf([...found, walk[sizes.indexOf(Math.max(...sizes))]].map(({ feed }) => feed));
    }
  }
  return feeds;
}
