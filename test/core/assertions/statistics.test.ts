import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { rowsOf } from '../../../src/core/assertions/kind.ts';
import { QuantileSketch } from '../../../src/core/assertions/statistics/quantile-sketch.ts';
import { assertContract } from '../../../src/jobs/assert-contract.ts';

/** Made by reference_values.py. */
const expected = JSON.parse(readFileSync(new URL('reference_values.json', import.meta.url), 'utf8'));

function uniform(seed: number, length: number): number[] {
  let state = seed;
  return Array.from({ length }, () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  });
}

const skewed = (seed, length) => uniform(seed, length).map((u) => u / (1.01 - u) - 0.5);
const resultOf = (columns, text, options?) => assertContract(rowsOf(columns), text, options).checks[0];

function expectFigures(found, figures) {
  for (const [name, value] of Object.entries<number>(figures))
    expect(found[name] / value, name).toBeCloseTo(1, 10);
}

describe(`agreement with ${expected.versions}`, () => {
  it.each(Object.entries(expected.values))('%s', (text, value) => {
    expectFigures(resultOf({ x: skewed(1, 1001) }, text), { value });
  });

  it('fits the line between two clocks', () => {
    const gps = Array.from({ length: 500 }, (_, at) => 1.7e12 + at * 600);
    const device = uniform(3, 500).map((noise, at) => gps[at] + (2 + at * 0.012 + noise));
    expectFigures(
      resultOf({ gps, device }, 'SYNC_BOUNDS(J<=1 ms, clocks=[device, gps])').detail,
      expected.sync,
    );
  });

  it('integrates both arrival forms', () => {
    const columns = {
      ell: uniform(4, 300).map((u, at) => (at % 10) * 1000 + u * 900),
      n_eff: uniform(5, 300).map((u) => 1 + u),
      speed: uniform(6, 300).map((u) => 2e8 + u * 1e8),
      ray: Array.from({ length: 300 }, (_, at) => Math.floor(at / 10)),
    };
    expectFigures(
      resultOf(columns, 'ARRIVAL_FORMS(c_ref="speed", tol=1 us, path=ray)').detail,
      expected.arrival,
    );
    expect(resultOf(columns, 'ARRIVAL_FORMS(c_ref=const, tol=1e-15 s, path=ray)').outcome).toBe('ok');
  });

  it.each(Object.entries(expected.drift))('measures drift by %s', (method, value) => {
    const current = { x: skewed(8, 400).map((each) => each * 1.5) };
    const reference = rowsOf({ x: skewed(7, 50) });
    expectFigures(resultOf(current, `DRIFT(x, method=${method}, <=1)`, { reference }), { value });
  });
});

describe('the quantile sketch', () => {
  const many = skewed(2, 100_000);
  const sketchOf = (values) => {
    const sketch = new QuantileSketch();
    for (const value of values) sketch.add(value);
    return sketch;
  };
  const whole = sketchOf(many);

  it.each(Object.entries<number>(expected.quantiles))(
    "has numpy's quantile %s within its bound",
    (share, exact) => {
      const { value, errorBound } = whole.quantile(Number(share));
      expect(Math.abs(value - exact)).toBeLessThanOrEqual(errorBound);
      expect(errorBound).toBeLessThan(Math.abs(exact) / 50);
    },
  );

  it('is the same however its values are ordered, split and merged', () => {
    const sorted = many.toSorted((a, b) => a - b);
    const parts = [[0, 10], [10, 30_000], [30_000, 40_000], [40_000]].map((ends) => sorted.slice(...ends));
    for (const order of [parts, parts.toReversed(), [parts[2], parts[0], parts[3], parts[1]]]) {
      const [merged, ...others] = order.map(sketchOf);
      for (const other of others) merged.merge(other);
      for (const share of [0.1, 0.5, 0.999]) expect(merged.quantile(share)).toEqual(whole.quantile(share));
    }
  });

  it('stays exact for a column with few distinct values', () => {
    expect(sketchOf(many.map(Math.round)).quantile(0.5)).toEqual({ value: 0, errorBound: 0 });
  });

  it('reports its bound in the result', () => {
    const { value, errorBound } = whole.quantile(0.99);
    expect(errorBound).toBeGreaterThan(0);
    expect(resultOf({ x: many }, 'QUANTILE(x, 0.99, <1)')).toMatchObject({ value, detail: { errorBound } });
  });
});
