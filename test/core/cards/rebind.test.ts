import { expect, test } from 'vitest';
import { rebind } from '../../../src/core/cards/rebind.ts';

const columns = new Map(Object.entries({ m: ['gone'], pk: ['a', 'b'] }));

test.each([
  ['ALL(COVERAGE("m", <=0.05), UNIQUE(pk))', 'ALL(COVERAGE("gone", <=0.05), UNIQUE("a", "b"))'],
  ['ALLOWED(m, ["m", "f"])', 'ALLOWED("gone", ["m", "f"])'],
  ['COVERAGE(m, placeholders=["m"])', 'COVERAGE("gone", placeholders=["m"])'],
  ['IF tag("m") THEN WITHIN(m, 0 m, 5 m)', 'IF tag("m") THEN WITHIN("gone", 0 m, 5 m)'],
  ['EXPR(m == 0 || sex == "m")', 'EXPR(gone == 0 || sex == "m")'],
  ['DIM("ell / m", "[T]")', 'DIM("ell / gone", "[T]")'],
])('binds the columns of %s, and no value or unit', (text, bound) => {
  expect(rebind(text, columns)).toBe(bound);
});
