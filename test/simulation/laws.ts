/** What must hold of any run. The counts come from the topics, never from the runtime's own state. */

import assert from 'node:assert/strict';
import type { Table } from '../../src/core/contract/table.ts';
import type { Verdict } from '../../src/core/events.ts';
import { isHalted } from '../../src/core/policy/halt.ts';
import { iso } from '../../src/core/time/duration.ts';
import { replayIn } from '../../src/jobs/replay.ts';
import { statusIn } from '../../src/jobs/status.ts';
import { trustedKeysOf } from '../../src/runtime/audit/keys.ts';
import { topicStore } from '../../src/runtime/audit/store.ts';
import { verifyChain } from '../../src/runtime/audit/verify.ts';
import { readLog } from '../../src/runtime/state/store.ts';
import { stateTopics } from '../../src/runtime/state/topics.ts';
import { marksOf, readEvents, readTopic, recordsJudged, sum } from '../runtime/support/log.ts';
import { assertAudited } from '../support/audit-oracle.ts';
import { PUBLIC_KEY } from './keys.ts';
import type { World } from './world.ts';

/** Holds at every moment. */
export async function everyRowIsSomewhere(world: World): Promise<void> {
  for (const { table, gate } of (await statusIn(world.context())).tables) {
    if (!gate) continue;
    const { passed, held, discarded, awaiting } = gate;
    const found = passed + held + discarded + awaiting;
    assert.equal(found, world.recordsSent(table), `${table}: rows in against ${JSON.stringify(gate)}`);
  }
}

/** Holds at every moment: a halted partition has published no row from the window that halted it on. */
export async function haltsHold(world: World): Promise<void> {
  for (const table of world.contract.tables.values()) {
    const { name, topic, policy } = table;
    // An open transaction hides what is behind it, and so when a halt began or ended.
    const infos = await world.bus.describe([
      world.contract.topics.quarantine,
      stateTopics(world.contract, table).state,
    ]);
    if (infos.some((info) => info?.partitions.some(({ end, highWatermark }) => end < highWatermark)))
      continue;
    const { halted } = policy ? await world.stanceOf(name) : { halted: [] };
    if (!isHalted(halted)) continue;
    const { quarantines } = await readEvents(world.bus, world.contract, name);
    const since = quarantines.findLast(({ action }) => action === 'halted')?.start ?? '';
    for (const suffix of ['clean', 'quarantine']) {
      const rows = (await readTopic(world.bus, `${topic}.${suffix}`)).flat().map(marksOf);
      const leaked = rows.filter(({ partition, window }) => isHalted(halted, partition) && window >= since);
      assert.deepEqual(leaked, [], `${name}: rows on .${suffix} during a halt`);
    }
  }
}

/** Holds once every window that has a record is closed and the workers are at rest. */
export async function finalLaws(world: World, fetchBytes: number | undefined): Promise<void> {
  await everyRowIsSomewhere(world);
  for (const table of world.contract.tables.values()) {
    const events = await readEvents(world.bus, world.contract, table.name);
    const ids = Object.values(events).flatMap((list) => list.map(({ id }) => id));
    assert.deepEqual(ids, [...new Set(ids)], `${table.name}: an event is repeated`);
    const { verdicts, notices } = events;
    assert.deepEqual(
      notices.filter(({ code }) => code !== 'overdue' && code !== 'new-segment'),
      [],
      `${table.name}: nothing was lost`,
    );
    const standing = table.static ? verdicts.slice(-1) : verdicts;
    assert.equal(recordsJudged(standing), world.recordsSent(table.topic), `${table.name}: tie-out`);
    await chainHoldsEverything(world, table, verdicts);
    if (table.asParent?.counters.length) await rowsAreCountedOnce(world, table, standing);
    if (table.static) continue;
    for (const [at, { start }] of verdicts.slice(1).entries())
      assert.equal(start, verdicts[at].end, `${table.name}: windows follow each other`);
    await replayEqualsLive(world, table, verdicts, fetchBytes);
    if (table.gate) await gateFollowsVerdicts(world, table, verdicts);
  }
}

async function rowsAreCountedOnce({ bus, contract }: World, table: Table, verdicts: Verdict[]) {
  let counted = 0;
  for await (const blob of readLog(bus, stateTopics(contract, table).keys, 0, true))
    counted += sum(blob.header<{ counts?: number[][] }>().counts?.map(([, , count]) => count) ?? []);
  // A time ahead of the clock is bad, and is still counted in the window that it names.
  const doubtful = counted - sum(verdicts.map(({ rows, late }) => rows + late));
  const badTimes = sum(verdicts.map(({ badTime }) => badTime));
  assert.ok(doubtful >= 0 && doubtful <= badTimes, `${table.name}: its count is off by ${doubtful}`);
}

async function chainHoldsEverything({ bus, contract }: World, { name }: Table, verdicts: Verdict[]) {
  const [entries, manifests, commands] = await Promise.all(
    [`audit.${name}`, 'releases', 'commands'].map(async (topic) =>
      (await readTopic(bus, `sentinel.${topic}`))
        .flat()
        .flatMap(({ key, value }) => (String(key) === name ? [String(value)] : [])),
    ),
  );
  const chain = assertAudited(name, { entries, manifests, publicKey: PUBLIC_KEY }, verdicts);
  assert.deepEqual(
    chain.filter(({ result }) => result === 'requested').map(({ detail }) => detail.id),
    commands.map((command) => JSON.parse(command).id),
    `${name}: the chain against what people asked for`,
  );
  const { faults } = await verifyChain(topicStore(bus, contract), name, trustedKeysOf(contract));
  assert.deepEqual(faults, [], `${name}: audit verify`);
}

async function replayEqualsLive(world: World, table: Table, live: Verdict[], fetchBytes: number | undefined) {
  const daysOf = ({ start, end }: Verdict) =>
    [Date.parse(start), Date.parse(end) - 1].map((ms) => iso(table.zone.toWall(ms)).slice(0, 10));
  for (const day of new Set(live.flatMap(daysOf))) {
    const replayed: unknown[] = [];
    const context = world.context({ fetchBytes, emit: (event) => replayed.push(event) });
    await replayIn(context, { day, table: table.name });
    const expected = live.filter((verdict) => daysOf(verdict).includes(day));
    assert.deepEqual(JSON.parse(JSON.stringify(replayed)), expected, `${table.name}: replay of ${day}`);
  }
}

async function gateFollowsVerdicts(world: World, { name, topic }: Table, verdicts: Verdict[]) {
  const { bus, contract } = world;
  const input = await readTopic(bus, topic);
  const [clean, quarantine] = await Promise.all(
    ['clean', 'quarantine'].map(async (suffix) =>
      (await readTopic(bus, `${topic}.${suffix}`)).flatMap((records, partition) =>
        records.map((record) => {
          const marks = marksOf(record);
          const source = input[partition].find(({ offset }) => offset === marks.offset);
          assert.deepEqual(
            { ...record, offset: marks.offset, headers: [] },
            source,
            `${name}: a row changed`,
          );
          return { ...marks, id: `${partition}:${marks.offset}` };
        }),
      ),
    ),
  );
  for (const rows of [clean, quarantine])
    assert.equal(new Set(rows.map(({ id }) => id)).size, rows.length, `${name}: a row is repeated`);
  for (const rows of [clean.filter(({ reason }) => reason !== 'RELEASED'), quarantine]) {
    const sorted = rows.toSorted((a, b) => a.partition - b.partition || a.offset - b.offset);
    assert.deepEqual(rows, sorted, `${name}: rows are out of order`);
  }

  const { quarantines } = await readEvents(bus, contract, name);
  const [{ gate: status, incidents }] = (await statusIn(world.context())).tables.filter(
    ({ table }) => table === name,
  );
  for (const verdict of verdicts) {
    const { start } = verdict;
    const [passed, held] = [clean, quarantine].map((rows) => rows.filter(({ window }) => window === start));
    const moved = new Set([...passed, ...held].map(({ id }) => id));
    assert.equal(moved.size, recordsJudged([verdict]), `${name}: rows moved for ${start}`);
    const undecodable = held.filter(({ reason }) => reason === 'UNDECODABLE').length;
    assert.equal(undecodable, verdict.undecodable, `${name}: undecodable records of ${start}`);

    const decided = (action: string) =>
      quarantines.some((each) => each.action === action && each.start === start);
    // A table that was clear at any time after the window has let its healthy windows go.
    const clearedSince =
      !incidents.length || verdicts.some((later) => later.start > start && isHealthy(later));
    const flows = isHealthy(verdict) || (verdict.status === 'QUARANTINED' && clearedSince);
    const passes = decided('released') || (flows && !decided('discarded'));
    // It may also have been cleared, and quarantined again before its next healthy verdict.
    const unsure =
      verdict.status === 'QUARANTINED' &&
      !decided('discarded') &&
      passed.length > 0 &&
      quarantines.some(({ action }) => action === 'cleared');
    const allowed = passes || unsure ? moved.size - undecodable : 0;
    assert.equal(passed.length, allowed, `${name}: rows passed for ${start}, which is ${verdict.status}`);
  }
  const waiting =
    sum(status?.windows.map(({ rows }) => rows) ?? []) + sum(verdicts.map((each) => each.undecodable));
  assert.deepEqual(
    [status?.passed, status?.held, status?.awaiting],
    [clean.length, waiting, 0],
    `${name}: passed, held and awaiting`,
  );
}

const isHealthy = ({ status }: Verdict) => status === 'OK' || status === 'WARN';
