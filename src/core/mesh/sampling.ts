/** Values of a game that is too wide to score whole, from random orders of failure. */
import { meanOf } from '../assertions/statistics/sample.ts';
import type { Random } from '../random.ts';
import { type Coalition, type Inquiry, type Scoreboard, upTo } from './game.ts';
import { standardErrorOf, studentLimit } from './noise.ts';

type Order = readonly number[];
/** Orders whose contributions are averaged into one observation. */
type Draw = readonly Order[];

export interface Estimate {
  readonly values: number[];
  /** Half the width of each 95% interval. */
  readonly errors?: number[];
}

const MOST_SWAPS = 200_000;

/** An order and its reverse, whose errors tend to cancel. The players of a group stay together. */
export function groupedDraws(groups: readonly Order[], samples: number, random: Random): Draw[] {
  return upTo(Math.ceil(samples / 2)).map(() => {
    const order = random.shuffle(groups).flatMap((group) => random.shuffle(group));
    return [order, order.toReversed()];
  });
}

/** Swaps of neighbours that are not related reach every allowed order, and in the long run equally often. */
export function orderedDraws(ancestors: readonly Order[], samples: number, random: Random): Draw[] {
  const count = ancestors.length;
  const above = ancestors.map((list) => new Set(list));
  const order = upTo(count).sort((a, b) => above[a].size - above[b].size);
  const swaps = Math.min(MOST_SWAPS, 2 * count ** 3);
  return upTo(samples).map(() => {
    for (let swap = 0; swap < swaps; swap++) {
      // One draw in `count` swaps nothing, or the parity of the order would be fixed.
      const at = random.below(count);
      const first = order[at];
      if (at + 1 === count || above[order[at + 1]].has(first)) continue;
      order[at] = order[at + 1];
      order[at + 1] = first;
    }
    return [[...order]];
  });
}

/** A player is one feed, or several that fail as one. */
export function* sample(
  board: Scoreboard,
  players: readonly Coalition[],
  draws: readonly Draw[],
): Inquiry<Estimate> {
  const statesOf = (order: Order): Coalition[] => {
    const states = [0n];
    for (const [at, player] of order.entries()) states.push(states[at] | players[player]);
    return states;
  };
  yield* board.need(draws.flat().flatMap(statesOf));
  const seen = players.map(() => new Float64Array(draws.length));
  for (const [at, draw] of draws.entries()) {
    for (const order of draw) {
      const states = statesOf(order);
      for (const [step, player] of order.entries())
        seen[player][at] += board.change(states[step], states[step + 1]) / draw.length;
    }
  }
  const limit = studentLimit(0.05, draws.length - 1);
  return {
    values: seen.map((each) => meanOf(each)),
    errors: seen.map((each) => limit * standardErrorOf(each)),
  };
}
