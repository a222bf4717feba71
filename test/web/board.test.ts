import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { STATUSES } from '../../src/core/events.ts';
import { Archive } from '../../src/web/archive.ts';
import { sample } from '../../src/web/browser/fever-cells.ts';
import { IncidentLog } from '../../src/web/incident-log.ts';
import { stripsOf } from '../../src/web/strips.ts';
import { isoAt, msAt } from '../runtime/support/runner.ts';
import { marksOf, verdictOf } from './support.ts';

const kept = (archive, table) =>
  archive.summary(table).pages.flatMap(({ key }) =>
    gunzipSync(archive.packed(table, key))
      .toString()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );

describe('the archive', () => {
  it('keeps the highest revision of each window, in any order of arrival', () => {
    const arrival = fc.record({ slot: fc.nat(20), revision: fc.nat(3) });
    const law = fc.property(fc.array(arrival, { maxLength: 60, size: 'max' }), (arrivals) => {
      const archive = new Archive(Infinity);
      const verdicts = arrivals.map(({ slot, revision }) =>
        verdictOf(slot * 17, { revision, rows: revision, status: STATUSES[revision] }),
      );
      for (const verdict of verdicts) archive.add(verdict);
      const latest = new Map(
        verdicts.toSorted((a, b) => a.revision - b.revision).map((each) => [each.start, each]),
      );
      const standing = [...latest.values()].sort((a, b) => a.start.localeCompare(b.start));
      expect(kept(archive, 'orders')).toEqual(standing);
      expect(marksOf(archive.summary('orders'))).toBe(standing.map(({ revision }) => revision).join(''));
      expect(archive.summary('orders').counts.rows).toBe(standing.reduce((sum, { rows }) => sum + rows, 0));
    });
    fc.assert(law, { seed: 1, numRuns: 30 });
  });

  it("stays within its budget by dropping the largest table's oldest windows, and counts them", () => {
    const archive = new Archive(60_000);
    archive.add(verdictOf(0, { table: 'quiet' }));
    let peak = 0;
    for (let hour = 0; hour < 5000; hour++) {
      archive.add(verdictOf(hour));
      peak = Math.max(peak, archive.bytes);
    }
    const left = kept(archive, 'orders');
    expect(peak).toBeLessThanOrEqual(60_000);
    expect(archive.dropped).toBeGreaterThan(0);
    expect([left[0].start, left.length]).toEqual([isoAt(archive.dropped), 5000 - archive.dropped]);
    expect(kept(archive, 'quiet')).toHaveLength(1);
  });
});

describe('the incident log', () => {
  const alert = (incident, state, id = `${incident}/${state}`) => ({
    id,
    incident,
    state,
    table: 't',
    start: isoAt(0),
    at: isoAt(1),
  });
  const states = (log) =>
    log.list().map(({ id, alerts, resolved }) => [id, alerts.map(({ state }) => state).join(), !!resolved]);

  it('takes repeats, and a resolve whose opening has expired, without opening anything again', () => {
    const log = new IncidentLog(10);
    for (const [id, state] of [
      ['a', 'escalated'],
      ['a', 'opened'],
      ['a', 'opened'],
      ['b', 'resolved'],
      ['b', 'opened'],
    ])
      log.add(alert(id, state));
    expect(states(log)).toEqual([
      ['a', 'opened,escalated', false],
      ['b', 'opened', true],
    ]);
  });

  it('forgets the oldest resolved incidents, and never an open one', () => {
    const log = new IncidentLog(1);
    for (const [id, state] of [
      ['a', 'opened'],
      ['b', 'resolved'],
      ['c', 'resolved'],
    ])
      log.add(alert(id, state));
    expect([log.list().map(({ id }) => id), log.dropped]).toEqual([['a', 'c'], 1]);
  });
});

it('the fever chart shows one CRITICAL window among any number of others', () => {
  for (const bad of [0, 4321, 9999]) {
    const windows = Array.from({ length: 10_000 }, (_, hour) => ({
      startMs: msAt(hour),
      endMs: msAt(hour + 1),
      status: hour === bad ? 'CRITICAL' : 'QUARANTINED',
    }));
    const cells = sample([{ strips: stripsOf(windows) }], { startMs: msAt(0), endMs: msAt(10_000) });
    expect(cells.filter((cell) => cell.status === 'CRITICAL')).toEqual([windows[bad]]);
  }
});
