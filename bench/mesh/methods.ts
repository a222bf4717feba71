/** Ways to name the feeds at fault. All but ours are told how many there are. */
import type { Random } from '../../src/core/random.ts';
import { explain } from '../../src/jobs/mesh-explain.ts';
import type { World } from './worlds.ts';

/** The feeds of the best sets, until there are enough. Ties fall at random. */
function best(
  sets: string[][],
  merit: (set: string[]) => number,
  { truth }: World,
  random: Random,
): string[] {
  const ranked = random
    .shuffle(sets)
    .map((set) => ({ set, merit: merit(set) }))
    .sort((a, b) => b.merit - a.merit);
  return [...new Set(ranked.flatMap(({ set }) => set))].slice(0, truth.length);
}

const singles = ({ feeds }: World) => feeds.map((feed) => [feed]);
const pairs = ({ feeds }: World) =>
  feeds.flatMap((feed, at) => feeds.slice(0, at).map((other) => [feed, other]));

/** Restores a set from the broken state. */
const restoring = (world: World) => (set: string[]) =>
  -world
    .score({ degraded: world.feeds.filter((feed) => !set.includes(feed)) })
    .reduce((sum, each) => sum + each);

export const METHODS: Record<string, (world: World, random: Random) => string[] | Promise<string[]>> = {
  random: (world, random) => best(singles(world), () => 0, world, random),
  'drift size': (world, random) =>
    best(singles(world), ([feed]) => world.drift[world.feeds.indexOf(feed)], world, random),
  single: (world, random) => best(singles(world), restoring(world), world, random),
  pairwise: (world, random) => best(pairs(world), restoring(world), world, random),
  ours: async ({ feeds, score }) => (await explain({ feeds, score, lowerIsBetter: true })).culprits,
};
