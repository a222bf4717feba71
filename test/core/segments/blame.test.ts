import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { GARBAGE, HOUR, Rig, START, times } from '../../support/engine.ts';

/** Gives each partition its rows in the window after the last, and closes it. */
function window(rig, byPartition, blockRows = Infinity, stride = 1) {
  const at = Math.max(rig.engine.closedThroughMs, START) + HOUR / 2;
  for (const [partition, rows] of byPartition) {
    rig.append(
      rows.map((row) => (row === GARBAGE ? row : { at, ...row })),
      partition,
      stride,
    );
    for (let left = rows.length; left > 0; left -= blockRows) rig.read(partition, blockRows);
  }
  rig.closeThrough(at + HOUR / 2);
  return rig.eventsOf('alert');
}

const three = (settings, others) =>
  new Rig({ window: '1h', freshness: false, ...settings }, { partitions: 3, others });
const spread = (make, count = 20) =>
  [0, 1, 2].map((partition) => [partition, times(count, (at) => make(partition, at))]);
const places = ({ examples }) => examples.map(({ partition, offset }) => `${partition}:${offset}`);

describe('an incident', () => {
  it('names the partition and the offsets of nulls', () => {
    const rows = spread((partition, at) => ({ x: partition === 2 && at > 3 ? null : 1 }));
    const [alert] = window(three({ nulls: { x: 0 } }), rows);
    expect(alert.partitions).toEqual([2]);
    expect(places(alert)).toEqual(['2:4', '2:5', '2:6', '2:7', '2:8']);
  });

  it('names no partition when the fault is everywhere', () => {
    const [alert] = window(
      three({ nulls: { x: 0 } }),
      spread(() => ({})),
    );
    expect(alert.partitions).toBeUndefined();
    expect(places(alert)).toEqual(['0:0', '0:1', '1:0', '1:1', '2:0']);
  });

  it('names the partition that has gone quiet', () => {
    const rig = three({ volume: { critical: '20%' } });
    for (let at = 0; at < 24 * 9; at++)
      window(
        rig,
        spread(() => ({})),
      );
    expect(
      window(
        rig,
        spread(() => ({})).filter(([partition]) => partition !== 1),
      ),
    ).toMatchObject([{ check: 'volume', partitions: [1] }]);
  });

  it.each([
    ['sum', { aggregates: [{ sum: 'x' }] }],
    ['volume', { volume: { count: 'x' } }],
  ])('names the partition that has moved a %s, although another is always larger', (check, settings) => {
    const rig = three(settings);
    const rows = (factor) => spread((partition) => ({ x: [10, factor, 2][partition] }));
    for (let at = 0; at < 24 * 9; at++) window(rig, rows(1));
    const [alert] = window(rig, rows(9));
    expect(alert).toMatchObject({ check, partitions: [1], examples: [{ partition: 1 }] });
  });

  it.each([
    [1, [['volume', 'sum']]],
    [1000, [['volume'], ['sum']]],
  ])('takes a sum with the rows that are missing, unless it has gone the other way (x%i)', (x, pages) => {
    const rig = three({ aggregates: [{ sum: 'x' }] });
    for (let at = 0; at < 24 * 9; at++)
      window(
        rig,
        spread(() => ({ x: 1 })),
      );
    const alerts = window(
      rig,
      spread(() => ({ x }), 5),
    );
    expect(alerts.map((alert) => [alert, ...(alert.related ?? [])].map(({ check }) => check))).toEqual(pages);
  });

  it('names the partition whose values have drifted', () => {
    const rig = three({ drift: { x: { edges: [0], shares: [0.5, 0.5] } } });
    const [alert] = window(
      rig,
      spread((partition, at) => ({ x: partition === 0 ? 1 : (at % 2) - 0.5 }), 600).concat([
        [0, times(900, () => ({ x: 1 }))],
      ]),
    );
    expect(alert).toMatchObject({ check: 'drift', partitions: [0] });
  });

  it('finds orphans and repeated keys, whatever the blocks, the order and the gaps in offsets', () => {
    const rows = spread((partition, at) => ({
      id: at === 3 ? null : partition === 1 && at === 9 ? 105 : partition * 100 + at,
      shop: at === 2 ? null : partition === 2 && at % 7 === 6 ? 9 : 1,
      region: at % 7 === 6 ? 'north' : 'south',
      ...(at === 12 && { at: Number.NaN }),
    }));
    const order = fc.shuffledSubarray(rows, { minLength: 3 });
    const property = fc.property(
      order,
      fc.integer({ min: 1, max: 20 }),
      fc.constantFrom(1, 3),
      (parts, blockRows, stride) => {
        const settings = { key: 'id', by: 'region', references: [{ columns: 'shop', to: 'shops' }] };
        const rig = three(settings, { shops: { static: true, key: 'id' } });
        rig.addParents('shops', [{ id: 1 }]);
        const [duplicates, orphans, readable] = window(rig, parts, blockRows, stride);
        const at = (partition, ...rows) => rows.map((row) => `${partition}:${(row + 1) * stride - 1}`);
        expect([duplicates.partitions, places(duplicates)]).toEqual([[1], at(1, 5, 9)]);
        expect([orphans.partitions, orphans.segments, places(orphans)]).toEqual([
          [2],
          ['region=north'],
          at(2, 6, 13),
        ]);
        expect(places(readable)).toEqual([0, 1, 2].flatMap((partition) => at(partition, 12)));
      },
    );
    fc.assert(property, { seed: 2, numRuns: 20 });
  });

  it('points at undecodable records', () => {
    const rows = spread((partition, at) => (partition === 1 && at % 8 === 7 ? GARBAGE : {}));
    const [alert] = window(three({}), rows);
    expect([alert.partitions, places(alert)]).toEqual([[1], ['1:7', '1:15']]);
  });

  it('points at a late row that repeats a key', () => {
    const rig = three({ key: 'id' });
    window(rig, [[0, [{ id: 1 }]]]);
    const [alert] = window(rig, [[0, [{ id: 2 }, { id: 1, at: START }, { id: 3 }]]]);
    expect(places(alert)).toEqual(['0:2']);
  });

  it('is one for columns that break together, whichever checks see them', () => {
    const rig = three({ nulls: { a: 0, b: 0 }, aggregates: [{ mean: 'c', expected: 1 }], clearAfter: 1 });
    for (const row of [{ c: 2 }, { c: 2 }, { a: 1, b: 1, c: 2 }]) window(rig, [[0, [row]]]);
    const [opened, ...rest] = rig.eventsOf('alert');
    expect([opened, ...opened.related].map(({ column }) => column).sort()).toEqual(['a', 'b', 'c']);
    expect(rest).toEqual([]);
    expect(window(rig, [[0, [{ a: 1, b: 1, c: 1 }]]]).at(-1).state).toBe('resolved');
  });
});
