/**
 * One seed is one estate, run three times.
 *
 * Twice it runs in phases: at fixed clock times, the workers read to the end offsets of that moment. The clock
 * stands still within a phase, so its decisions are the same however the phase goes. So are those that rest on
 * a parent's position, since rows refer only to parents that arrived in order and before them. The run with
 * faults must then write exactly what the calm one wrote.
 *
 * The third run is live: rows are delayed, and the clock and the producers move on while workers are in
 * mid-call, so its decisions are its own. There, a replay is the undisturbed run with the same decisions.
 */
import assert from 'node:assert/strict';
import { Random } from '../../producers/estate/random.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/time/zone.ts';
import { readEvents, readTopic, recordsJudged } from '../runtime/support/log.ts';
import { Cluster, type Weather } from './cluster.ts';
import { END_MS, type Estate, randomEstate, START_MS, withDelays } from './estate.ts';
import type { Fault } from './faulty-bus.ts';
import { everyRowIsSomewhere, finalLaws, haltsHold } from './laws.ts';
import { World } from './world.ts';

/** The most that each chance can be. A crash is one way for a failed call to end. */
const STORM: Record<Fault, number> = {
  crash: 0.6,
  'failed call': 0.008,
  'lost answer': 0.008,
  'abandoned transaction': 0.1,
  'late commit': 0.6,
  'short fetch': 0.1,
  redelivery: 0.2,
  freeze: 0.003,
  rebalance: 0.004,
  compaction: 0.004,
};
/** By then, a row that was dated ahead has had its window too. */
const LAST_MS = END_MS + 3 * DAY_MS;

/** Adds up, in `seen`, the faults and outcomes that the seed met. Throws when a law is broken. */
export async function simulate(seed: number, seen = new Map<string, number>()): Promise<void> {
  const random = new Random(Math.imul(seed, 0x9e3779b9));
  const estate = randomEstate(random);
  const stops = Array.from({ length: 1 + random.below(3) }, () =>
    Math.floor(random.between(START_MS, END_MS)),
  );
  const plan = { stops: [...stops.sort(), LAST_MS, LAST_MS + HOUR_MS], owners: random.seed() };
  const struck = seen as Weather['struck'];
  const [phased, live] = [new Random(random.seed()), new Random(random.seed())];

  const calm = await outputOf(await runInPhases(estate, plan, new Random(0), undefined));
  const stormy = await runInPhases(estate, plan, phased, struck);
  const output = await outputOf(stormy);
  for (const [name, expected] of calm)
    assert.deepEqual(output.get(name), expected, `${name} differ under faults`);
  await finalLaws(stormy, fetchBytes(phased));

  const world = await runLive(withDelays(estate, live), live, struck);
  await finalLaws(world, fetchBytes(live));
  await countOutcomes(world, seen);
}

const fetchBytes = (random: Random) => random.pick([1, 100, 1000, undefined]);
const batchSizes = (random: Random) => {
  const most = random.pick([1, 4, 50]);
  return () => 1 + random.below(most);
};
const chancesOf = (random: Random) =>
  Object.fromEntries(Object.entries(STORM).map(([fault, most]) => [fault, most * random.pick([0, 0.3, 1])]));

async function runInPhases(
  estate: Estate,
  plan: { stops: number[]; owners: number },
  random: Random,
  struck: Weather['struck'] | undefined,
): Promise<World> {
  const world = new World(estate);
  const owners = new Random(plan.owners);
  const topics = [...estate.partitions.keys()];
  for (const startedMs of plan.stops) {
    world.advanceTo(startedMs, struck ? batchSizes(random) : () => Infinity);
    await world.ownersAct(owners, 0.4);
    if (startedMs > LAST_MS) await world.resume();
    const infos = await world.bus.describe(topics);
    const until = { startedMs, topics: new Map(topics.map((topic, at) => [topic, infos[at]])) };
    const weather = { chances: struck ? chancesOf(random) : {}, struck: struck ?? new Map() };
    const cluster = new Cluster(world.log, random, weather, (bus) =>
      world.context({ until, fetchBytes: struck && fetchBytes(random) }, bus),
    );
    await cluster.settle();
    for (const [unit, result] of cluster.results)
      assert.equal(result, 'done', `${unit} did not reach its end`);
    await cluster.close();
    await haltsHold(world);
  }
  return world;
}

async function runLive(estate: Estate, random: Random, struck: Weather['struck']): Promise<World> {
  const world = new World(estate);
  const weather = { chances: chancesOf(random), struck };
  const cluster = new Cluster(world.log, random, weather, (bus) =>
    world.context({ fetchBytes: fetchBytes(random) }, bus),
  );
  const batchSize = batchSizes(random);
  while (world.nowMs < END_MS) {
    world.advanceTo(world.nowMs + random.pick([1, 20, 60, 60, 150]) * MINUTE_MS, batchSize);
    await cluster.run(random.pick([5, 30, 150, 400]));
    if (random.chance(0.2)) await everyRowIsSomewhere(world);
    await haltsHold(world);
    if (random.chance(0.15)) await world.ownersAct(random, 0.4);
  }
  // Only the clock can close the last windows, once the tables have been idle for long enough.
  weather.chances = {};
  for (let days = 0; days < 2 || (days < 8 && !(await allJudged(world))); days++) {
    world.advanceTo(world.nowMs + DAY_MS / (days < 2 ? 4 : 1), batchSize);
    await cluster.settle();
  }
  await world.resume();
  await cluster.settle();
  await cluster.close();
  return world;
}

async function allJudged(world: World): Promise<boolean> {
  for (const table of world.contract.tables.values()) {
    const { verdicts } = await readEvents(world.bus, world.contract, table.name);
    if (recordsJudged(verdicts.slice(table.static ? -1 : 0)) < world.recordsSent(table.topic)) return false;
  }
  return true;
}

/** Each table's events and gated rows, in order. Offsets differ with markers, and commands have random ids. */
async function outputOf({ bus, contract }: World): Promise<Map<string, unknown>> {
  const output = new Map<string, unknown>();
  for (const { name, topic } of contract.tables.values()) {
    const events = await readEvents(bus, contract, name);
    for (const [kind, list] of Object.entries(events)) {
      const plain = list.map((event) => ({ ...event, id: event.id.replace(/\/clear\/[\w-]+/, '/clear') }));
      // The checker and the gate both write quarantine events, in no order between them.
      output.set(
        `${name}: ${kind}`,
        kind === 'quarantines' ? plain.sort((a, b) => a.id.localeCompare(b.id)) : plain,
      );
    }
    for (const suffix of ['clean', 'quarantine']) {
      const partitions = await readTopic(bus, `${topic}.${suffix}`);
      const rows = partitions.map((records) =>
        records.map(({ headers }) => headers.map(([, value]) => String(value)).join(' ')),
      );
      output.set(`${name}: ${suffix} rows`, rows.flat());
    }
  }
  return output;
}

async function countOutcomes({ bus, contract }: World, seen: Map<string, number>): Promise<void> {
  for (const name of contract.tables.keys()) {
    const { verdicts, quarantines } = await readEvents(bus, contract, name);
    const outcomes = [
      ...verdicts.flatMap((verdict) => [
        verdict.status,
        ...(['late', 'badTime', 'tombstones'] as const).filter((kind) => verdict[kind] > 0),
      ]),
      ...quarantines.map(({ action }) => action),
      ...(await readTopic(bus, 'sentinel.releases'))
        .flat()
        .flatMap(({ key }) => (String(key) === name ? ['sealed'] : [])),
    ];
    for (const outcome of outcomes) seen.set(outcome, (seen.get(outcome) ?? 0) + 1);
  }
}
