import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { asymmetricOf, dividendsOf, owenOf, shapleyOf, sizeOf } from '../../src/core/mesh/exact.ts';
import { upTo } from '../../src/core/mesh/game.ts';
import { METRICS } from '../../src/core/mesh/metrics.ts';
import { studentLimit } from '../../src/core/mesh/noise.ts';
import { pageRank } from '../../src/core/mesh/prefilter.ts';
import { decideRetrain } from '../../src/core/mesh/retrain.ts';
import { orderedDraws } from '../../src/core/mesh/sampling.ts';
import { Random } from '../../src/core/random.ts';

const { games } = JSON.parse(readFileSync(new URL('recorded-games.json', import.meta.url), 'utf8'));
const near = (values) => Array.from(values, (value) => expect.closeTo(value, 9));
const gameOf = (feeds) =>
  fc.array(fc.double({ min: -100, max: 100, noNaN: true }), { minLength: 2 ** feeds, maxLength: 2 ** feeds });
const seeded = { seed: 9, numRuns: 30 };

const ordersOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((first) =>
        ordersOf(items.filter((each) => each !== first)).map((rest) => [first, ...rest]),
      );

function meanContributions(values, orders) {
  const totals = orders[0].map(() => 0);
  for (const order of orders) {
    let set = 0;
    for (const feed of order) {
      totals[feed] += (values[set | (1 << feed)] - values[set]) / orders.length;
      set |= 1 << feed;
    }
  }
  return totals;
}

describe('exact values', () => {
  it.each(games)('agree with shapiq: $name', ({ values, shapley, dividends }) => {
    expect(shapleyOf(values)).toEqual(near(shapley));
    expect([...dividendsOf(values)]).toEqual(near(dividends));
  });

  it('Shapley values are the sums of shared dividends', () => {
    const law = (values) => {
      const shared = upTo(Math.log2(values.length)).map((feed) =>
        dividendsOf(values).reduce(
          (sum, each, set) => (set & (1 << feed) ? sum + each / sizeOf(set) : sum),
          0,
        ),
      );
      expect(shapleyOf(values)).toEqual(near(shared));
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 8 }).chain(gameOf), law), seeded);
  });

  const ancestors = [[], [0], [0, 1], [0], []];
  const allowed = ordersOf(upTo(5)).filter((order) =>
    order.every((feed, at) => ancestors[feed].every((each) => order.indexOf(each) < at)),
  );

  it('asymmetric and Owen values are means over the orders that they allow', () => {
    const groups = [[0, 3], [1, 2], [4]];
    const together = ordersOf(upTo(5)).filter((order) =>
      groups.every(([a, b = a]) => Math.abs(order.indexOf(a) - order.indexOf(b)) <= 1),
    );
    const law = (values) => {
      expect(asymmetricOf(values, ancestors)).toEqual(near(meanContributions(values, allowed)));
      expect(owenOf(values, groups)).toEqual(near(meanContributions(values, together)));
    };
    fc.assert(fc.property(gameOf(5), law), seeded);
  });

  it('sampling draws each allowed order equally often', () => {
    const draws = orderedDraws(ancestors, 3000, new Random(1)).map(String);
    expect(new Set(draws)).toEqual(new Set(allowed.map(String)));
    for (const order of allowed)
      expect(Math.abs(draws.filter((each) => each === String(order)).length - 200)).toBeLessThan(50);
  });
});

it.each([
  [0.05, 1, 12.706],
  [0.05, 2, 4.303],
  [0.01, 5, 4.032],
  [0.001, 30, 3.646],
])("gives Student's t for a chance of %d at %d degrees", (chance, degrees, limit) => {
  expect(studentLimit(chance, degrees)).toBeCloseTo(limit, 3);
});

it('ranks a quiet feed above another if it is upstream of the impact', () => {
  const [source, hurt, bystander] = pageRank([0, 1, 0], [[], [0], []]);
  expect([source, hurt, bystander]).toEqual([expect.closeTo(0.85 / 1.85, 3), expect.closeTo(1 / 1.85, 3), 0]);
});

it('scores predictions', () => {
  const { accuracy, logloss, mae } = METRICS;
  expect([
    accuracy.of('up', 'up'),
    accuracy.of(true, 1),
    accuracy.of(0.7, 'true'),
    accuracy.of(2, 1),
  ]).toEqual([1, 1, 1, 0]);
  expect([accuracy.of(null, 1), accuracy.of(2.5, 1), logloss.of(2, 1), mae.of('x', 1)]).toEqual(
    Array(4).fill(Number.NaN),
  );
  expect(logloss.of(0.25, 0)).toBeCloseTo(-Math.log(0.75));
});

describe('the retrain trigger', () => {
  const decide = (impacts, lasts?) => decideRetrain(impacts, { minImpact: 0.01, lasts });
  const calm = [0, 0.002, -0.001, 0.001, 0, 0.002];

  it('fires when a rise has lasted', () => {
    expect(decide([...calm, 0.1, 0.1])).toMatchObject({ recommended: false, lasted: 2 });
    expect(decide([...calm, 0.1, 0.1, 0.1])).toMatchObject({ recommended: true, changeAt: 6, lasted: 3 });
    expect(decide([...calm, 0.1, 0.1, 0.1], 4).recommended).toBe(false);
    expect(decide([...calm, ...Array(200).fill(0.1)]).recommended).toBe(true);
  });

  it.each([
    ['a spike', [...calm, 0.5, 0, 0, 0]],
    ['a rise that has passed', [...calm, 0.1, 0.1, 0.1, 0.1, 0]],
    ['an impact that never changed', Array(10).fill(0.1)],
    ['a rise too small to matter', [...calm, ...Array(20).fill(0.008)]],
  ])('does not fire on %s', (_, impacts) => {
    expect(decide(impacts).recommended).toBe(false);
  });

  it('seldom fires on noise, and mostly on a step of four deviations', () => {
    const random = new Random(3);
    const fired = (step) =>
      upTo(300).filter(
        () => decide(upTo(45).map((at) => 0.02 * (random.normal() + (at < 40 ? 0 : step)))).recommended,
      ).length;
    expect(fired(0)).toBeLessThan(3);
    expect(fired(4)).toBeGreaterThan(240);
  });
});
