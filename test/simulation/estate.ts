/** A small random estate: a contract, and every record with the time at which it arrives. */
import type { Random } from '../../producers/estate/random.ts';
import type { ContractInput } from '../../src/core/contract/schema.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/time/zone.ts';
import { type Message, messageOf, type Row, UNDECODABLE_BYTES } from '../runtime/support/log.ts';
import { KEYS } from './keys.ts';

export const START_MS = Date.parse('2024-03-04T00:00:00Z');
export const DAYS = 2;
export const END_MS = START_MS + DAYS * DAY_MS;

type Settings = ContractInput['tables'][string];

export interface Arrival {
  readonly atMs: number;
  readonly topic: string;
  readonly partition: number;
  readonly message: Message;
  /** Offsets left unused after it. */
  readonly gap: number;
}

export interface Estate {
  readonly contract: ContractInput;
  readonly partitions: ReadonlyMap<string, number>;
  /** In the order of their arrival. */
  readonly arrivals: readonly Arrival[];
}

interface Feed {
  readonly name: string;
  readonly settings: Settings;
  readonly partitions: number;
  /** The rows that arrive in order. Only these are referred to. */
  readonly regular: { id: number; at: number; atMs: number }[];
}

export function randomEstate(random: Random): Estate {
  const names = ['orders', 'lines', 'lookup', 'daily'].filter((_, at) =>
    random.chance([1, 0.8, 0.4, 0.4][at]),
  );
  const feeds = names.map((name) => randomFeed(random, name));
  const parentsOf = feeds.map((feed) => {
    // Any table may refer to any, which makes chains, cycles and self-references.
    const parents = ['ref', 'other'].flatMap((column, at) =>
      random.chance(at === 0 ? 0.7 : 0.2) ? [{ column, parent: random.pick(feeds) }] : [],
    );
    feed.settings.references = parents.map(({ column, parent }) => ({ columns: [column], to: parent.name }));
    const counted = parents.find(({ parent }) => parent !== feed)?.parent;
    if (counted && feed.name === 'lines') {
      feed.settings.completeness = { table: counted.name, tolerance: '10000%' };
      feed.settings.by = 'note';
      feed.settings.segments = { missing: false };
    }
    return parents;
  });
  const arrivals = feeds.flatMap((feed, at) => {
    const isParent = parentsOf.flat().some(({ parent }) => parent === feed);
    return arrivalsOf(random, feed, parentsOf[at], isParent);
  });
  return {
    contract: {
      timezone: random.pick(['UTC', 'UTC', 'Asia/Kolkata']),
      audit: { keys: KEYS, sealEvery: '12h' },
      tables: Object.fromEntries(feeds.map(({ name, settings }) => [name, settings])),
    },
    partitions: new Map(feeds.map(({ name, partitions }) => [name, partitions])),
    arrivals: arrivals.sort((a, b) => a.atMs - b.atMs),
  };
}

/** The same records, some of them hours late, so that a child may well be read before its parent. */
export function withDelays(estate: Estate, random: Random): Estate {
  const counts = new Map<string, number>();
  const arrivals = estate.arrivals.map((arrival) => {
    const place = `${arrival.topic} ${arrival.partition}`;
    const before = counts.get(place) ?? 0;
    counts.set(place, before + 1);
    // A stray time is known by its neighbours, so each partition's first records stay where they are.
    const delayed = before >= 6 && random.chance(0.15);
    return delayed ? { ...arrival, atMs: arrival.atMs + random.between(0, 8) * HOUR_MS } : arrival;
  });
  return { ...estate, arrivals: arrivals.sort((a, b) => a.atMs - b.atMs) };
}

function randomFeed(random: Random, name: string): Feed {
  const shared = { key: ['id'], nulls: { note: '0%' }, clearAfter: random.pick([1, 2, 2, 'never']) };
  const timed = { ...shared, time: random.chance(0.8) ? 'at' : undefined, gate: random.chance(0.7) };
  const regular: Feed['regular'] = [];
  const add = (at: number, atMs: number) => regular.push({ id: regular.length, at: Math.floor(at), atMs });
  let settings: Settings;
  if (name === 'lookup') {
    settings = { ...shared, static: true };
    for (const atMs of [START_MS, random.between(START_MS, END_MS)]) {
      for (let row = 0; row < 6; row++) add(START_MS, atMs);
    }
  } else if (name === 'daily') {
    const freshness = { warn: '13:00', critical: '15:00' };
    settings = { ...timed, window: '1d', grace: '30m', idle: random.pick([undefined, '2h']), freshness };
    for (let day = 0; day < DAYS; day++) {
      const atMs = START_MS + day * DAY_MS + random.between(2, 17) * HOUR_MS;
      for (let row = random.pick([0, 12, 12, 12]); row > 0; row--) add(atMs - row * 1000, atMs);
    }
  } else {
    const graceMinutes = random.pick([10, 30, 90]);
    settings = { ...timed, window: random.pick(['2h', '3h', '6h']), grace: `${graceMinutes}m` };
    if (random.chance(0.3)) settings.idle = '3h';
    if (random.chance(0.3)) settings.keepKeys = '12h';
    if (random.chance(0.5)) settings.duplicates = { within: '6h', reloadWithin: '12h' };
    if (random.chance(0.35)) settings.card = randomCard(random);
    const outageMs = random.between(START_MS, END_MS + DAY_MS);
    for (let atMs = START_MS; atMs < END_MS; atMs += random.exponential() * 25 * MINUTE_MS) {
      if (atMs < outageMs || atMs > outageMs + 7 * HOUR_MS)
        add(atMs - random.below(graceMinutes) * MINUTE_MS, atMs);
    }
  }
  return { name, settings, partitions: 1 + random.below(3), regular };
}

/** It rolls over a whole number of any of the windows above. */
function randomCard(random: Random): Settings['card'] {
  return {
    window: '12h',
    step: '1h',
    thresholds: { some: 'NOT_NULL("note", severity=S1)', many: 'NOT_NULL("note", <=0.2, severity=S3)' },
    actions: { S1: ['tag'], S3: [random.pick(['halt', 'halt_partition']), 'rollback', 'freeze'] },
  };
}

function arrivalsOf(
  random: Random,
  feed: Feed,
  parents: { column: string; parent: Feed }[],
  isParent: boolean,
): Arrival[] {
  const arrivals: Arrival[] = [];
  const sent = new Array(feed.partitions).fill(0);
  const incidents = [0, 1].map(() => ({
    fromMs: random.between(START_MS, END_MS),
    kind: random.pick(['nulls', 'duplicates', 'orphans']),
  }));
  const oddness = random.pick([0, 0.03, 0.1]);
  // The last partition of some tables stays empty.
  const used = feed.partitions > 1 && random.chance(0.2) ? feed.partitions - 1 : feed.partitions;
  for (const { id, at, atMs } of feed.regular) {
    const partition = random.below(used);
    const send = (message: Message) =>
      arrivals.push({ atMs, topic: feed.name, partition, message, gap: random.chance(0.1) ? 2 : 0 });
    const suffers = (kind: string) =>
      incidents.some((each) => each.kind === kind && atMs >= each.fromMs && atMs < each.fromMs + 3 * HOUR_MS);
    const row: Row = { id, at, note: suffers('nulls') ? null : 'fine' };
    for (const { column, parent } of parents) {
      const known = parent.regular.filter((each) => each.atMs <= atMs).slice(-8);
      Object.assign(row, { [column]: suffers('orphans') ? -1 : (random.pick(known)?.id ?? null) });
    }
    if (random.chance(oddness)) {
      // A row that is read after its time has come makes later ones late, and children refer to those.
      const aheadHours = random.between(1, 30) + (isParent ? 1000 : 0);
      const odd = oddMessage(random, { ...row, id: 1_000_000 + id }, aheadHours, sent[partition] >= 2);
      if (odd) send(odd);
    }
    send(messageOf(row));
    if (suffers('duplicates')) {
      // An earlier row comes again: as it was, or with the time of this one.
      const earlier = feed.regular[random.below(id + 1)];
      send(messageOf({ ...row, id: earlier.id, at: random.pick([at, earlier.at]) }));
    }
    sent[partition]++;
  }
  return arrivals;
}

function oddMessage(
  random: Random,
  row: Row,
  aheadHours: number,
  hasNeighbours: boolean,
): Message | undefined {
  const kind = random.pick(['late', 'late', 'future', 'stray', 'timeless', 'undecodable', 'tombstone']);
  if (kind === 'undecodable') return { ...messageOf(row), value: UNDECODABLE_BYTES };
  if (kind === 'tombstone') return { ...messageOf(row), value: null };
  if (kind === 'timeless') return messageOf({ ...row, at: null }, -1);
  if (!hasNeighbours) return undefined;
  if (kind === 'stray') return messageOf({ ...row, at: 1000 });
  const hours = kind === 'late' ? -random.between(2, 20) : aheadHours;
  return messageOf({ ...row, at: Math.floor((row.at ?? 0) + hours * HOUR_MS) });
}
