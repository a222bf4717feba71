import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { idOf } from '../../../src/core/checks/check.ts';
import { Rig, randomOf, resultOf, times } from '../../support/engine.ts';

const rowsOf = (counts, make = () => ({})) =>
  Object.entries(counts).flatMap(([region, count]) =>
    times(count, (at) => ({ region, ...make(region, at) })),
  );

function warmed(settings, window, windows = 24 * 9) {
  const rig = new Rig({ window: '1h', by: ['region'], freshness: false, ...settings });
  for (let at = 0; at < windows; at++) rig.window(window(at));
  return rig;
}

describe('by', () => {
  it('gives a small segment its own baseline beside a large one', () => {
    const rig = warmed({}, () => rowsOf({ A: 300, B: 10 }));
    expect(new Set(rig.verdicts.map(({ status }) => status))).toEqual(new Set(['OK']));
    rig.restart();
    expect(resultOf(rig.window(rowsOf({ A: 300, B: 40 })), 'volume')).toMatchObject({
      value: 340,
      reference: 310,
      outcome: 'critical',
      by: ['region'],
      segments: [{ segment: 'region=B', value: 40, reference: 10 }],
    });
    expect(rig.eventsOf('alert')).toMatchObject([{ value: 40, reference: 10, segments: ['region=B'] }]);
  });

  it('reports a missing segment as one incident, which ends when it is back', () => {
    const rig = warmed({}, () => rowsOf({ A: 100, B: 10 }));
    const missing = resultOf(rig.window(rowsOf({ A: 100 })), 'segments');
    expect(missing).toMatchObject({ column: 'region', count: 1, outcome: 'critical' });
    expect(missing.reason).toBe('no rows for region=B; 1 segment present');
    for (let at = 0; at < 6; at++) rig.window(rowsOf({ A: 100, B: 10 }));
    expect(rig.eventsOf('alert').map(({ state, segments }) => [state, segments])).toEqual([
      ['opened', ['region=B']],
      ['resolved', ['region=B']],
    ]);
  });

  it('takes no notice of a row more or less in a tiny segment', () => {
    const rig = warmed({}, () => rowsOf({ A: 50, B: 2 }));
    for (const B of [1, 0, 4]) expect(rig.window(rowsOf({ A: 50, B })).status).toBe('OK');
  });

  it('misses the largest segment at once, and knows how many rows it should have had', () => {
    const rig = warmed({ volume: false }, (at) => rowsOf({ A: 60 + 30 * (at % 3), B: 10 }), 24 * 3);
    expect(resultOf(rig.window(rowsOf({ B: 10 })), 'segments')).toMatchObject({
      outcome: 'critical',
      segments: [{ segment: 'region=A', value: 0, reference: expect.closeTo(60, -1) }],
    });
  });

  it('lets a person accept that a segment is gone', () => {
    const rig = warmed({}, () => rowsOf({ A: 100, B: 10 }));
    for (let at = 0; at < 3; at++) rig.window(rowsOf({ A: 100 }));
    const acceptance = { id: 'a', who: 'ops', why: 'closed', checks: rig.table.checks.map(idOf) };
    const events = rig.engine.interject(
      { kind: 'accept', atMs: rig.engine.closedThroughMs, ...acceptance },
      false,
    );
    expect(events).toContainEqual(expect.objectContaining({ state: 'resolved' }));
    for (let at = 0; at < 48; at++) expect(rig.window(rowsOf({ A: 100 })).status).toBe('OK');
  });

  it('lets a person accept that a segment is gone from a printed count, but not that it is short', () => {
    const rig = new Rig({ window: '1h', volume: false, completeness: { rows: 10, by: 'region' } });
    const accept = () =>
      rig.engine.interject(
        {
          kind: 'accept',
          atMs: rig.engine.closedThroughMs,
          id: 'a',
          who: 'ops',
          why: 'closed',
          checks: rig.table.checks.map(idOf),
        },
        false,
      );
    rig.window(rowsOf({ A: 10, B: 9 }));
    expect(accept()).toEqual([]);
    expect(rig.window(rowsOf({ A: 10 })).status).toBe('CRITICAL');
    expect(accept()).toContainEqual(expect.objectContaining({ state: 'resolved' }));
    expect(rig.window(rowsOf({ A: 10 })).status).toBe('OK');
  });

  it('holds no check against segments that come and go', () => {
    const settings = {
      segments: { missing: false },
      completeness: { rows: 20, by: 'region' },
      assert: [{ that: 'COUNT(>=1)', by: 'region' }],
    };
    const rig = warmed(settings, (at) => rowsOf({ [`batch${Math.floor(at / 96)}`]: 20 }));
    expect(rig.eventsOf('alert')).toEqual([]);
    expect(resultOf(rig.window(rowsOf({ batch2: 19 })), 'completeness').outcome).toBe('critical');
  });

  it('blames no segment when the whole table is empty', () => {
    const rig = warmed({}, () => rowsOf({ A: 30, B: 30 }), 48);
    expect(resultOf(rig.window([]), 'segments').outcome).toBe('unknown');
  });

  it('does not page for a segment that is rare, comes in batches or sleeps at night', () => {
    const random = randomOf(5);
    const rig = warmed({ volume: false }, (at) =>
      rowsOf({ A: 50, rare: +(random() < 0.2), batch: random() < 0.4 ? 60 : 0, day: at % 24 < 12 ? 40 : 0 }),
    );
    expect(rig.eventsOf('alert')).toEqual([]);
    for (let at = 0; at < 4; at++) rig.window(rowsOf({ A: 50, batch: 60, day: 40 }));
    expect(resultOf(rig.window(rowsOf({ A: 50 })), 'segments').segments).toMatchObject([
      { segment: 'region=day' },
    ]);
  });

  it('greets a new segment with a notice and no spike', () => {
    const rig = warmed({}, () => rowsOf({ A: 60, B: 20 }));
    for (let at = 0; at < 24 * 4; at++) expect(rig.window(rowsOf({ A: 60, B: 20, C: 70 })).status).toBe('OK');
    expect(rig.eventsOf('notice')).toMatchObject([
      { code: 'new-segment', message: 'New segment: region=C.' },
    ]);
  });

  it("takes a printed rate as the table's, and lets each segment learn its own", () => {
    const window = (nulls) =>
      rowsOf({ A: 400, B: 40 }, (region, at) => ({ x: at < nulls[region] ? null : 1 }));
    const rig = warmed({ nulls: { x: '4%' } }, () => window({ B: 16 }), 72);
    expect(rig.eventsOf('alert')).toEqual([]);
    const { offsets } = rig.window(window({ B: 36 }));
    const [alert] = rig.eventsOf('alert');
    expect(alert).toMatchObject({ check: 'nulls', value: 0.9, segments: ['region=B'] });
    expect(alert.examples[0].offset).toBe(String(Number(offsets[0].from) + 400));
  });

  it('does not add up warnings from different segments', () => {
    const rig = new Rig({ nulls: { x: { baseline: 0, by: 'region' } } });
    const window = (bad) =>
      rowsOf({ A: 10, B: 10 }, (region, at) => ({ x: region === bad && at === 0 ? null : 1 }));
    expect(['A', 'B', 'A'].map((bad) => rig.window(window(bad)).status)).toEqual([
      'WARN',
      'WARN',
      'CRITICAL',
    ]);
  });

  it('keeps null, text and several columns apart in names', () => {
    const rig = new Rig({ completeness: { rows: 2, by: ['a', 'b'] } });
    const rows = [
      { a: null, b: 1 },
      { a: 'null', b: 1 },
      { a: 'x, b=y', b: '' },
    ];
    expect(resultOf(rig.window(rows), 'completeness').segments.map(({ segment }) => segment)).toEqual([
      'a="null", b=1',
      'a="x, b=y", b=""',
      'a=null, b=1',
    ]);
  });

  it('shares duplicates out among segments, also across them', () => {
    const rig = new Rig({ key: 'id', duplicates: { by: 'region' } });
    const rows = [
      [1, 'B'],
      [1, 'A'],
      [2, 'C'],
      [2, 'C'],
      [3, 'A'],
    ].map(([id, region]) => ({ id, region }));
    expect(resultOf(rig.window(rows), 'duplicates')).toMatchObject({
      count: 2,
      segments: [
        { segment: 'region=B', count: 1 },
        { segment: 'region=C', count: 1 },
      ],
    });
  });
});

describe('the limit on segments', () => {
  it('tracks the same ones in any order of rows, and shows the rest', () => {
    const rows = rowsOf({ a: 2, b: 5, c: 2, d: 1, e: 2 });
    const property = fc.property(fc.shuffledSubarray(rows, { minLength: rows.length }), (shuffled) => {
      const rig = new Rig({ by: 'region', segments: { max: 3 } });
      const result = resultOf(rig.window(shuffled), 'segments');
      expect(result).toMatchObject({ outcome: 'warn', detail: { untracked: 2 } });
      const members = rig.engine.save().judge.checks.at(-1).state;
      expect(members.map(({ name }) => name)).toEqual(['region=b', 'region=a', 'region=c']);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it('judges a window with too many whole, and says so', () => {
    const rig = new Rig({ by: 'id', nulls: { x: 0 } });
    const verdict = rig.window(times(1001, (id) => ({ id })));
    expect(resultOf(verdict, 'segments').reason).toContain('over 1,000 segments');
    expect(resultOf(verdict, 'nulls')).toMatchObject({ count: 1001, outcome: 'critical' });
  });
});

describe('an assertion', () => {
  it('takes by and where, and is judged on segments past the limit', () => {
    const assert = [{ that: 'WITHIN("x", 0, 9)', severity: 'S2', by: 'region', where: 'x != 99' }];
    const rig = new Rig({ assert, segments: { max: 1 } });
    rig.window([...rowsOf({ A: 3 }, () => ({ x: 1 })), { region: 'B', x: 99 }, { region: 'C', x: 10 }]);
    expect(rig.eventsOf('alert')).toMatchObject([
      {
        check: 'range.within',
        where: 'x != 99',
        segments: ['region=C'],
        examples: [{ partition: 0, offset: '4' }],
      },
    ]);
  });

  it("names the segment of its bad rows under the table's by", () => {
    const rig = new Rig({ by: 'region', assert: ['WITHIN("x", 0, 9, severity=S2)'] });
    rig.window(rowsOf({ A: 3, B: 3 }, (region) => ({ x: region === 'B' ? 10 : 1 })));
    expect(rig.eventsOf('alert')).toMatchObject([{ segments: ['region=B'] }]);
  });
});

describe('where', () => {
  it('leaves out the rows for which it is false or unknown', () => {
    const rig = new Rig({
      key: 'id',
      duplicates: { where: 'kind == "sale"' },
      nulls: { x: { baseline: 0, where: 'id > 9' } },
    });
    const verdict = rig.window([
      { id: 1, kind: 'sale' },
      { id: 1, kind: 'sale' },
      { id: 1, kind: 'void' },
      { id: 1 },
    ]);
    expect(resultOf(verdict, 'duplicates')).toMatchObject({ count: 1, value: 0.5, where: 'kind == "sale"' });
    expect(resultOf(verdict, 'nulls')).toMatchObject({ count: 0, value: null, outcome: 'unknown' });
    expect(rig.eventsOf('alert')[0].examples.map(({ offset }) => offset)).toEqual(['0', '1']);
  });
});

it.each([
  [{ volume: { where: 'x >' } }, /volume\.where/],
  [{ segments: { expect: ['north'] } }, /Add "by: \[column\]"/],
  [{ by: ['a', 'b'], segments: { expect: ['north'] } }, /one value for each column/],
  [{ by: ['a', 'a'] }, /lists a column twice/],
])('refuses %j', (settings, message) => {
  expect(() => new Rig(settings)).toThrow(message);
});
