/** Holds what Java's read-committed consumer finds to the feed's ledger. Each audit returns what it found. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Alert, QuarantineEvent, SentinelEvent, Verdict } from '../../src/core/events.ts';
import type { EstateStatus } from '../../src/jobs/status.ts';
import { assertAudited } from '../support/audit-oracle.ts';
import { sentinel } from '../support/cli.ts';
import { NAME, PARENT, TABLES } from './estate.ts';
import type { Rig } from './faults.ts';
import { type SeenRecord, textOf } from './witness.ts';

const EVENT_TOPICS = ['sentinel.verdicts', 'alert', 'topic_quarantine', 'sentinel.notices'];

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const recordsIn = (verdict: Verdict) =>
  verdict.rows + verdict.late + verdict.badTime + verdict.undecodable + verdict.tombstones;

function assertOnce(what: string, ids: string[]): void {
  const repeated = ids.toSorted().filter((id, at, sorted) => id === sorted[at - 1]);
  assert.deepEqual(repeated, [], `${what} repeated: ${repeated.slice(0, 5)}`);
}

export async function* audit(rig: Rig, contract: string): AsyncGenerator<string> {
  const events: SentinelEvent[] = [];
  for (const topic of EVENT_TOPICS)
    events.push(...(await rig.witness.read(topic)).map(({ value }) => JSON.parse(textOf(value))));
  const verdicts = events.filter((event) => event.type === 'verdict');
  yield auditEvents(rig, events);
  const [estate]: EstateStatus[] = (await sentinel(['status', '-c', contract, '--json'])).lines();
  for (const table of TABLES) {
    const input = await rig.witness.read(table);
    const own = verdicts.filter((verdict) => verdict.table === table);
    yield auditVerdicts(rig, table, input, own);
    yield await auditGate(rig, table, input, own, estate);
    yield await auditChain(rig, contract, table, own);
  }
  yield await auditReplay(contract, verdicts);
}

function auditEvents({ checkers, gates }: Rig, events: SentinelEvent[]): string {
  assertOnce(
    'Events',
    events.map(({ id }) => id),
  );
  const byId = new Map(events.map((event) => [event.id, event]));
  const printed = [...checkers.all, ...gates.all].flatMap((instance) => instance.lines());
  for (const event of printed.filter(({ type }) => type !== 'summary'))
    assert.deepEqual(
      byId.get(event.id),
      event,
      `An instance printed ${event.id}, but Kafka has it otherwise`,
    );
  assert.deepEqual(
    events.filter(({ type }) => type === 'notice'),
    [],
  );

  const alerts = events.filter((event): event is Alert => event.type === 'alert');
  const open = new Set<string>();
  for (const { id, incident, state } of alerts) {
    assert.equal(open.has(incident), state !== 'opened', `${id} is out of turn`);
    if (state === 'resolved') open.delete(incident);
    else open.add(incident);
  }
  const held = events.filter((event): event is QuarantineEvent => event.type === 'quarantine');
  const announced = new Set(held.map(({ table, start, action }) => `${table} ${start} ${action}`));
  for (const { id, table, start, status, undecodable } of events.filter((each) => each.type === 'verdict')) {
    if (status === 'CRITICAL') assert(announced.has(`${table} ${start} quarantined`), `No event for ${id}`);
    assert.equal(announced.has(`${table} ${start} undecodable`), undecodable > 0, `Undecodable in ${id}`);
  }
  const opened = new Set(alerts.map(({ incident }) => incident));
  for (const incident of held.flatMap(({ incidents }) => incidents))
    assert(opened.has(incident), `No alert for ${incident}`);
  assert(alerts.length > 0, 'The feed raised no alert, so alerts went untested');
  return `${alerts.length} alerts and ${held.length} quarantine events, each once`;
}

function auditVerdicts({ feed }: Rig, table: string, input: SeenRecord[], verdicts: Verdict[]): string {
  const fed = feed.committed.filter((record) => record.table === table);
  const contents = (records: { key: string; value: string }[]) =>
    records.map(({ key, value }) => `${key} ${value}`).sort();
  assert.deepEqual(contents(input), contents(fed), `${table} does not hold what the feed committed`);
  for (const [at, { start }] of verdicts.entries())
    assert.equal(start, verdicts[at - 1]?.end ?? start, `A gap or a step back in ${table} at ${start}`);

  const rows = fed.flatMap(({ row }) => row ?? []);
  const parents = new Set(feed.committed.flatMap((each) => (each.table === PARENT && each.row?.id) || []));
  const tombstones = fed.filter(({ value }) => value === '-').length;
  const found = (name: string) =>
    sum(verdicts.flatMap(({ checks }) => checks.filter(({ check }) => check === name).map((c) => c.count)));
  const expected = {
    records: input.length,
    undecodable: fed.length - rows.length - tombstones,
    tombstones,
    nulls: rows.filter(({ amount }) => amount === null).length,
    duplicates: rows.length - new Set(rows.map(({ id }) => id)).size,
    orphans: table === PARENT ? 0 : rows.filter(({ invoice }) => !parents.has(invoice)).length,
  };
  const judged = {
    records: sum(verdicts.map(recordsIn)),
    undecodable: sum(verdicts.map((verdict) => verdict.undecodable)),
    tombstones: sum(verdicts.map((verdict) => verdict.tombstones)),
    nulls: found('nulls'),
    duplicates: found('duplicates'),
    orphans: found('orphans'),
  };
  assert.deepEqual({ [table]: judged }, { [table]: expected });
  const figures = Object.entries(judged).map(([name, count]) => `${count} ${name}`);
  return `${table}: ${verdicts.length} verdicts with no gap count ${figures.join(', ')}, as fed`;
}

async function auditGate(
  { witness }: Rig,
  table: string,
  input: SeenRecord[],
  verdicts: Verdict[],
  estate: EstateStatus,
): Promise<string> {
  const [clean, quarantine] = [
    await witness.read(`${table}.clean`),
    await witness.read(`${table}.quarantine`),
  ];
  const sourceOf = ({ headers }: SeenRecord) => headers['sentinel.source'];
  const originals = new Map(input.map((each) => [`${table}:${each.partition}:${each.offset}`, each]));
  const windows = new Map(verdicts.map((verdict) => [verdict.start, verdict]));
  const quarantined = new Set(quarantine.map(sourceOf));
  const content = (record?: SeenRecord) => record && { ...record, offset: 0, headers: record.headers.origin };
  for (const record of [...clean, ...quarantine])
    assert.deepEqual(content(record), content(originals.get(sourceOf(record))));
  assertOnce('Clean rows', clean.map(sourceOf));
  assertOnce('Quarantined rows', quarantine.map(sourceOf));

  // A row is on both topics only when it was held and then released.
  const direct = clean.filter((record) => !quarantined.has(sourceOf(record)));
  assert.equal(direct.length + quarantine.length, input.length, `The gate lost rows of ${table}`);
  for (const record of clean) {
    const { status } = windows.get(record.headers['sentinel.window']) ?? {};
    const passed = !quarantined.has(sourceOf(record)) && (status === 'OK' || status === 'WARN');
    const released = status === 'QUARANTINED' && record.headers['sentinel.reason'] === 'RELEASED';
    assert(passed || released, `${sourceOf(record)} of a ${status} window is on the clean topic`);
  }
  for (const records of [direct, quarantine]) {
    const lastOffsets: number[] = [];
    for (const record of records) {
      const offset = Number(sourceOf(record).split(':')[2]);
      assert(offset > (lastOffsets[record.partition] ?? -1), `${sourceOf(record)} is out of order`);
      lastOffsets[record.partition] = offset;
    }
  }
  const marked = [...direct, ...quarantine].map(({ headers }) => headers['sentinel.window']);
  for (const verdict of verdicts) {
    const moved = marked.filter((start) => start === verdict.start).length;
    assert.equal(moved, recordsIn(verdict), `The gate moved ${moved} rows for ${verdict.id}`);
  }
  const { rowsIn, passed, held } = estate.tables.find((each) => each.table === table)?.gate ?? {};
  assert.deepEqual([rowsIn, passed, held], [input.length, clean.length, input.length - clean.length]);
  return `${table}: ${direct.length} rows passed, ${clean.length - direct.length} released, ${held} held; each once, unchanged`;
}

async function auditChain(
  { witness }: Rig,
  contract: string,
  table: string,
  verdicts: Verdict[],
): Promise<string> {
  const linesOf = async (topic: string) =>
    (await witness.read(`${NAME}.${topic}`))
      .filter(({ key }) => textOf(key) === table)
      .map(({ value }) => textOf(value));
  const [entries, manifests] = [await linesOf(`audit.${table}`), await linesOf('releases')];
  assert(manifests.length > 0, `${table} has no release, so releases went untested`);
  const publicKey = readFileSync(
    join(dirname(contract), 'sentinel-keys', `${JSON.parse(manifests[0]).key}.pub`),
    'utf8',
  );
  assertAudited(table, { entries, manifests, publicKey }, verdicts);
  const verified = await sentinel(['audit', 'verify', table, '-c', contract]);
  assert.equal(verified.status, 0, verified.stdout + verified.stderr);
  return `${table}: a chain of ${entries.length} entries holds each verdict once, and ${manifests.length} releases verify`;
}

async function auditReplay(contract: string, verdicts: Verdict[]): Promise<string> {
  const byId = (list: Verdict[]) => list.toSorted((a, b) => a.id.localeCompare(b.id));
  const times = verdicts.flatMap(({ start, end }) => [start, end]).sort();
  const to = times[times.length - 1];
  // The second starts from baselines and keys as they were halfway.
  for (const from of [times[0], times[times.length >> 1]]) {
    const replay = await sentinel(['replay', '-c', contract, '--from', from, '--to', to, '--json']);
    assert.notEqual(replay.status, 2, replay.stderr);
    assert.deepEqual(byId(replay.lines('verdict')), byId(verdicts.filter(({ start }) => start >= from)));
  }
  return `replay equals all ${verdicts.length} live verdicts, from the start and from halfway`;
}
