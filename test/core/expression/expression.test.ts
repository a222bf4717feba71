import { evaluate } from '@marcbachmann/cel-js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BlockWriter } from '../../../src/codecs/avro/block-writer.ts';
import { JsonReader } from '../../../src/codecs/json/reader.ts';
import { compileCondition, FALSE, INVALID, TRUE, UNKNOWN } from '../../../src/core/expression/index.ts';

function answers(text, objects) {
  const columns = [];
  const condition = compileCondition(text, (column, as) => columns.push({ column, as }) - 1);
  const writer = new BlockWriter({ columns, timezone: 'UTC' });
  const reader = new JsonReader(writer.columns, undefined, '');
  for (const [row, object] of objects.entries()) {
    const bytes = Buffer.from(JSON.stringify(object));
    reader.read(bytes, 0, bytes.length, row);
  }
  const rows = Int32Array.from(objects.keys());
  return [...condition({ block: writer.block, rows, from: 0, to: rows.length }).slice(0, rows.length)];
}

describe('row expressions', () => {
  it.each([
    ['net + tax == total', { net: 1, tax: '2', total: 3 }, TRUE],
    ['a > 0', { a: null }, UNKNOWN],
    ['a > 0', { a: 'abc' }, INVALID],
    ['a > 0 || b', { b: true }, TRUE],
    ['a > 0 && b', { b: 'False' }, FALSE],
    ['a == true', {}, FALSE],
    ['a != "x"', {}, TRUE],
    ['a == null && !has(b.c) && has(b.d)', { b: { d: 1 } }, TRUE],
    ['a == "1.50"', { a: '1.50' }, TRUE],
    ['a == "1.5"', { a: '1.50' }, FALSE],
    ['a in [1.5, -2]', { a: '1.50' }, TRUE],
    ['a in ["x", null]', {}, TRUE],
    ['row["Order ID"].matches("^\\\\d{20}$")', { 'Order ID': '12345678901234567891' }, TRUE],
    ['size(a) == 2', { a: 'é😀' }, TRUE],
    ['a.trim().lowerAscii().startsWith(b)', { a: ' ABc', b: 'ab' }, TRUE],
    ['b - a <= duration("1h")', { a: '2024-01-01T00:00:00Z', b: '2024-01-01T02:00:00+01:00' }, TRUE],
    ['a + duration("1s") > timestamp("2024-01-01T00:00:00Z")', { a: 1704067200000 }, TRUE],
    ['timestamp(a) < timestamp(b)', { a: 'soon', b: '2024-01-01' }, INVALID],
    ['math.abs(a / 2) == 3.5', { a: -7 }, TRUE],
    ['constructor == null && row["__proto__"].x == null', {}, TRUE],
  ])('%s on %j', (text, row, answer) => {
    expect(answers(text, [row])).toEqual([answer]);
  });

  it("agrees with the library's evaluator", () => {
    const joined = (...parts) => fc.tuple(...parts).map((each) => `(${each.join(' ')})`);
    const one = fc.constantFrom;
    const { condition } = fc.letrec((tie) => ({
      number: fc.oneof(
        { maxDepth: 2 },
        one('a', 'b', '2.0', '-1.5'),
        joined(tie('number'), one('+', '-', '*'), tie('number')),
        joined(one('f', 's == t'), one('?'), tie('number'), one(':'), tie('number')),
      ),
      condition: fc.oneof(
        { maxDepth: 3 },
        one(
          'f',
          '!f',
          '(s < t)',
          '(s != "x")',
          '(s in ["x", "y"])',
          's.contains(t)',
          '(a in [a * 2.0, b + 1.0])',
        ),
        joined(tie('number'), one('<', '<=', '==', '!=', '>=', '>'), tie('number')),
        joined(tie('condition'), one('&&', '||', '==', '!='), tie('condition')),
        joined(tie('condition'), one('?'), tie('condition'), one(':'), tie('condition')),
      ),
    }));
    const number = fc.integer({ min: -2, max: 2 });
    const text = one('x', 'y', 'xy');
    const rows = fc.array(fc.record({ a: number, b: number, s: text, t: text, f: fc.boolean() }));
    fc.assert(
      fc.property(condition, rows, (source, objects) => {
        expect(answers(source, objects)).toEqual(objects.map((row) => +evaluate(source, { ...row })));
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it('finishes a pattern that would backtrack for ever', () => {
    expect(answers('a.matches("^(a+)+$")', [{ a: `${'a'.repeat(5000)}!` }])).toEqual([FALSE]);
  });

  it.each([
    ['a = 1', 2, /CEL writes ==/],
    ['a + 1', 0, /expected a condition, but found a number/],
    ['size(a) > "x"', 10, /expected a number, but found text/],
    ['a > 0 && a.startWith("x")', 9, /Did you mean "startsWith"/],
    ['a.all(x, x > 0)', 0, /no function all/],
    ['a.constructor("return 1")', 0, /no function constructor/],
    ['a.matches("(?=x)")', 10, /no lookaround/],
    ['a.matches(b)', 10, /a pattern in quotes/],
    ['a > timestamp("2024-01-01T00:00:00.000")', 14, /a timestamp such as/],
  ])('refuses %s', (text, offset, message) => {
    expect(() => answers(text, [])).toThrow(
      expect.objectContaining({ offset, message: expect.stringMatching(message) }),
    );
  });

  it('refuses an endless expression', () => {
    for (const text of [`${'a + '.repeat(9000)}a > 0`, `${'!'.repeat(20000)}a`])
      expect(() => answers(text, [])).toThrow(/Split/);
  });
});
