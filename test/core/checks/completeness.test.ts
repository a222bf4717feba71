import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Rig, resultOf, times } from '../../support/engine.ts';

describe('completeness', () => {
  it.each([
    [200, 'ok'],
    [196, 'ok'],
    [195, 'warn'],
    [210, 'warn'],
    [189, 'critical'],
    [211, 'critical'],
    [0, 'critical'],
  ])('calls %i rows of 200 %s', (rows, outcome) => {
    const rig = new Rig({ completeness: { rows: 200, warn: '2%', tolerance: '5%' } });
    rig.window(times(195));
    expect(resultOf(rig.window(times(rows)), 'completeness')).toMatchObject({
      value: rows,
      reference: 200,
      outcome,
    });
  });

  it("adds up each delivery's own declaration", () => {
    const rig = new Rig({ completeness: { declared: 'total', per: 'batch' } });
    const batch = (name, total, sent) => times(sent, () => ({ batch: name, total }));
    const judge = (rows) => resultOf(rig.window(rows), 'completeness');
    expect(judge([...batch('a', 3, 3), ...batch('b', 3, 3)])).toMatchObject({ reference: 6, outcome: 'ok' });
    expect(judge([...batch('c', 4, 3), ...batch('d', 2, 2)])).toMatchObject({
      reference: 6,
      outcome: 'critical',
    });
    expect(judge(times(2))).toMatchObject({ reference: null, outcome: 'unknown' });
  });

  it('takes a number for each segment', () => {
    const rig = new Rig({ completeness: { by: 'region', rows: { north: 1, south: 2, west: 3 } } });
    const verdict = rig.window([{ region: 'north' }, { region: 'south' }]);
    expect(resultOf(verdict, 'completeness').segments).toMatchObject([
      { segment: 'region=west', value: 0, reference: 3 },
      { segment: 'region=south', value: 1, reference: 2 },
    ]);
  });

  it.each(['null', ''])('takes the key %j for the segment without a value', (key) => {
    const rig = new Rig({ completeness: { by: 'region', rows: { north: 1, [key]: 2 } } });
    const verdict = rig.window([{ region: 'north' }, {}, { region: null }]);
    expect(resultOf(verdict, 'completeness').reason).toBe('2 of 2 segments ok');
  });

  it.each([
    [{ tolerance: '5%' }, /needs one reference/],
    [{ rows: 1, declared: 'n' }, /needs one reference/],
    [{ table: 'orders' }, /no other table "orders"/],
    [{ rows: { north: 1 } }, /Add "by: \[column\]"/],
    [{ rows: 1, per: 'batch' }, /Add "declared: column"/],
    [{ rows: 1, tolerence: '1%' }, /Did you mean "tolerance"/],
  ])('refuses %j', (completeness, message) => {
    expect(() => new Rig({ completeness })).toThrow(message);
  });
});

describe('aggregates', () => {
  it("sees one segment's unit change, which the total hides", () => {
    const rig = new Rig({ window: '1d', by: 'region', aggregates: [{ sum: 'x' }, { mean: 'x' }] });
    const day = (factor, wobble) => [
      ...times(50, (at) => ({ region: 'big', x: 1000 + at + wobble })),
      ...times(20, (at) => ({ region: 'small', x: (10 + (at + wobble) / 100) * factor })),
    ];
    for (let at = 0; at < 21; at++) expect(rig.window(day(1, at % 4)).status).toBe('OK');
    const verdict = rig.window(day(3, 0));
    for (const check of ['sum', 'mean'])
      expect(resultOf(verdict, check)).toMatchObject({
        outcome: 'critical',
        segments: [{ segment: 'region=small' }],
      });
    expect(rig.eventsOf('alert')).toHaveLength(1);
  });

  it('gives the double nearest to the true sum, in any order', () => {
    const term = fc.tuple(fc.integer(), fc.nat(150));
    const property = fc.property(fc.array(term, { minLength: 1, maxLength: 30 }), (terms) => {
      const rig = new Rig({ aggregates: [{ sum: 'x', expected: 1 }] });
      const { value } = resultOf(
        rig.window(terms.map(([n, shift]) => ({ x: n * 2 ** (shift - 75) }))),
        'sum',
      );
      expect(value).toBe(
        Number(terms.reduce((sum, [n, shift]) => sum + (BigInt(n) << BigInt(shift)), 0n)) / 2 ** 75,
      );
    });
    fc.assert(property, { seed: 4, numRuns: 60 });
  });
});
