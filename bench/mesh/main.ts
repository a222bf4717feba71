/** `npm run bench:mesh`. Its method is in docs/mesh.md. */
import { upTo } from '../../src/core/mesh/game.ts';
import { Random } from '../../src/core/random.ts';
import { certify } from '../../src/jobs/mesh-certify.ts';
import { printHeading, printRow } from '../table.ts';
import { METHODS } from './methods.ts';
import { additiveWorld, brokenWorld, CASES, type Conditions, redrawnWorld } from './worlds.ts';

const SEEDS = [1, 2, 3, 4, 5];
const CONDITIONS: Record<string, Conditions> = {
  Clean: { feeds: 8, rows: 2000, noise: 0 },
  'Holdout noise': { feeds: 8, rows: 500, noise: 1 },
  'Heavy holdout noise': { feeds: 8, rows: 200, noise: 2 },
  '30 feeds': { feeds: 30, rows: 2000, noise: 0 },
  '30 feeds and holdout noise': { feeds: 30, rows: 500, noise: 1 },
};

function* runs(perSeed: number): Generator<Random> {
  for (const seed of SEEDS) {
    const random = new Random(seed);
    for (const _ of upTo(perSeed)) yield new Random(random.seed());
  }
}

/** With its 95% Wilson interval. */
function share(outcomes: readonly boolean[]): string {
  const [count, hits, z] = [outcomes.length, outcomes.filter(Boolean).length, 1.96];
  const half = z * Math.sqrt((hits * (count - hits)) / count + z ** 2 / 4);
  const [low, high] = [-half, half].map((side) =>
    Math.abs((hits + z ** 2 / 2 + side) / (count + z ** 2)).toFixed(2),
  );
  return `${(hits / count).toFixed(2)} (${low}-${high})`;
}

const isSame = (a: string[], b: string[]): boolean => a.toSorted().join() === b.toSorted().join();

for (const [title, conditions] of Object.entries(CONDITIONS)) {
  const { feeds, rows, noise } = conditions;
  printHeading(
    `${title}: share of 100 runs that name the true set (${feeds} feeds, ${rows} rows, label noise ${noise})`,
  );
  for (const [name, causes] of Object.entries(CASES)) {
    const outcomes = Object.keys(METHODS).map((): boolean[] => []);
    for (const random of runs(20)) {
      const world = brokenWorld(causes, conditions, random);
      for (const [at, method] of Object.values(METHODS).entries())
        outcomes[at].push(isSame(await method(world, random), world.truth));
    }
    printRow(
      name,
      Object.fromEntries(Object.keys(METHODS).map((method, at) => [method, share(outcomes[at])])),
    );
  }
}

printHeading('Certificates: share of 500 runs with the true order');
const additive = (feeds: number, rows: number, memory: number) => (random: Random) =>
  additiveWorld({ feeds, rows, noise: 1 }, memory, random);
const threeWay = (rows: number) => (random: Random) =>
  brokenWorld(CASES['three-way common cause'], { feeds: 5, rows, noise: 1 }, random);
for (const [name, order, build] of [
  ['additive, 4 feeds, 200 rows', 1, additive(4, 200, 0)],
  ['additive, 6 feeds, 1000 rows', 1, additive(6, 1000, 0)],
  ['additive, 4 feeds, 2000 correlated rows', 1, additive(4, 2000, 0.9)],
  ['additive, 5 feeds, 2000 redrawn rows', 1, (random: Random) => redrawnWorld(5, 2000, random)],
  ['three-way, 5 feeds, 500 rows', 3, threeWay(500)],
  ['three-way, 5 feeds, 2000 rows', 3, threeWay(2000)],
] as const) {
  const found = [];
  for (const random of runs(100)) {
    const { feeds, score } = build(random);
    found.push(...(await certify({ feeds, score })).certificates);
  }
  printRow(name, {
    'derived floor': share(found.map((each) => each.order === order)),
    'no floor': share(found.map((each) => each.orderWithoutFloor === order)),
  });
}
