import { describe, expect, it } from 'vitest';
import { rowsOf } from '../../../src/core/assertions/kind.ts';
import { dimensionText, parseUnit } from '../../../src/core/assertions/units.ts';
import { parseContract } from '../../../src/core/contract/contract.ts';
import { assertContract, registerCheck } from '../../../src/index.ts';

const outcomes = (columns, tests, options?) =>
  assertContract(rowsOf(columns), tests, options)
    .checks.map(({ outcome }) => outcome)
    .join();

describe('mistakes', () => {
  /** `^` marks where the message should point. */
  it.each([
    ['- WITHIN("q", 0 ^1)', /expected "," or "\)"/],
    [`- 'ALLOWED(q, [''a''])^x'`, /expected the end/],
    ['- "WITHIN(\\"q\\", 0, 1, ^inclusiv=true)"', /Did you mean "inclusive"/],
    ['- >-\n        ALL(UNIQUE(a),\n          ^UNIQE(b))', /Did you mean "UNIQUE"/],
    ['- { that: \'EXPR(a > 0 && b ^= "x")\', severity: S0 }', /CEL writes ==/],
    ['- EXPR("a == \\"x\\" && ^nope(b)")', /no function nope/],
    ['- PATTERN(a, "^(?<=x)")', /no lookaround/],
    ['- COVERAGE(m, <=^5)', /Write 5% for a percentage/],
    ['- PATH_LENGTH("ell", >=^L)', /constants: \{ L: 100 \}/],
    ['- SYNC_BOUNDS(offset<=^5 kg)', /kg does not convert to ms/],
    ['- DIM(a, ^"[X]")', /expected a dimension/],
    ['- FK(a -> ^users.id)', /one of the contract's tables/],
    ['- IF tag("lab") THEN RELAX(^OUTLIERS_RATE, x2)', /Did you mean "OUTLIER_RATE"/],
    ['- ^process.exit(1)', /no assertion PROCESS.EXIT/],
    ['[UNIQUE(a^, b)]', /put the whole assertion in 'quotes'/],
  ])('%s', (marked, message) => {
    const text = `tables:\n  t:\n    assert:\n      ${marked}\n`;
    const before = text.slice(0, text.indexOf('^')).split('\n');
    const parse = () => parseContract(text.replace('^', ''), 'c.yaml', String);
    expect(parse).toThrow(`c.yaml:${before.length}:${before.at(-1).length + 1}: tables.t.assert.0`);
    expect(parse).toThrow(message);
  });

  it('refuses endless nesting, and points at a column in a call', () => {
    expect(() => assertContract([], 'ALL('.repeat(5000))).toThrow(/column 81: .*nests over 20 deep/);
  });
});

describe('limits, severities and combinations', () => {
  const q = [...Array(993).fill(0), ...Array(7).fill(2)];

  it.each([
    ['WITHIN(q, 0, 1, <=0.7%)', 'ok'],
    ['WITHIN(q, 0, 1, <0.007)', 'warn'],
    ['WITHIN(q, 0, 1, count<=7)', 'ok'],
    ['WITHIN(q, 0, 1, <=1%, count<7)', 'warn'],
    ['WITHIN(q, 0, 2, inclusive=low)', 'warn'],
    ['WITHIN(q, -inf, 2, inclusive=high)', 'ok'],
    ['WITHIN(q, 0, 1, severity=S3)', 'critical'],
    ['ALL(WITHIN(q, 0, 1), MAX(q, <=2), UNIQUE(q), severity=S1)', 'warn,ok,warn'],
    ['ANY(UNIQUE(q), MAX(q, <=2))', 'ok'],
    ['ANY(UNIQUE(q), ALL(MAX(q, <=2), MIN(q, >0)))', 'critical'],
    ['ANY(UNIQUE(q), MAX(absent, <=2))', 'unknown'],
    ['IF tag("lab") THEN UNIQUE(q)', ''],
  ])('%s is %j', (text, outcome) => {
    expect(outcomes({ q }, text)).toBe(outcome);
  });

  it('relaxes one kind of assertion, on tables with the tag', () => {
    const tests = [
      'OUTLIER_RATE(q, <=0.4%)',
      'WITHIN(q, 0, 1, <=0.4%)',
      'IF tag("lab") THEN RELAX(OUTLIER_RATE, x2)',
    ];
    expect(outcomes({ q }, tests)).toBe('warn,warn');
    expect(outcomes({ q }, tests, { tags: ['lab'] })).toBe('ok,warn');
  });

  it('takes by and where', () => {
    const rows = { site: ['a', 'b', 'a', 'b'], n: [5, 1, 6, 2], id: [1, 2, 3, 3] };
    const tests = [
      'MONOTONE(n)',
      { that: 'MONOTONE(n)', by: 'site' },
      { that: 'MONOTONE(n)', where: 'site == "b"' },
      { that: 'UNIQUE(id)', by: 'site' },
      { that: 'UNIQUE(id)', where: 'site == "a"' },
      { that: 'MEAN(n, <=4)', by: 'site' },
    ];
    expect(outcomes(rows, tests)).toBe('critical,ok,ok,critical,ok,warn');
  });
});

describe('particular assertions', () => {
  it.each([
    ['COVERAGE(x, <=1)', ['', null, 'N/A', 'a'], 0.25],
    ['COVERAGE(x, <=1, placeholders=["", "N/A"])', ['', null, 'N/A', 'a'], 0.75],
    ['COVERAGE(x, <=1, placeholders=[-999])', [1, -999, 2, 1], 0.25],
    ['COVERAGE(x, <=1)', [true, false, 1, 0], 0.5],
    ['COVERAGE(x, <=1, mask=false)', [1, 1, 0, null], 0.25],
    ['TYPE(x, integer, required=true)', [1, '1', 1.5, null, [1]], 0.8],
    ['TYPE(x, integer, text=true)', [1, '1', 'one', null, 2n], 0.25],
    ['TYPE(x, string)', ['1', 'true', true, 1], 0.5],
    ['TYPE(x, boolean)', [true, false, 'true', 1], 0.5],
    ['TYPE(x, timestamp)', [new Date(0), '2024-01-01', 1.7e12, 'soon'], 0.25],
    ['WITHIN(x, 0, 1)', [Infinity, '0.5', 'half', 1], 0.5],
    ['MONOTONE(x)', ['2024-01-01T00:00:00.0002Z', '2024-01-01T01:00:00.0001+01:00'], 0.5],
    ['OUTLIER_RATE(x)', [0.1, 0.1, 0.1, 0.1, Infinity], 0.2],
    ['OUTLIER_RATE(x, method="z-score")', [0.1, 0.1, 0.1], 0],
  ])('%s on %o', (text, x, value) => {
    expect(assertContract(rowsOf({ x }), text).checks[0].value).toBe(value);
  });

  it.each([
    ['K', '[Θ]'],
    ['m/s/s', '[L][T]^-2'],
    ['kg/(m·s²)', '[L]^-1[M][T]^-2'],
    ['m.s-1', '[L][T]^-1'],
    ['1/min', '[T]^-1'],
    ['ppm', '[1]'],
    ['(m', undefined],
    ['5 m', undefined],
    ['constructor', undefined],
  ])('reads the unit %s', (text, dimension) => {
    const unit = parseUnit(text);
    expect(unit && dimensionText(unit.dimension)).toBe(dimension);
  });

  it.each([
    ['DIM("n * ell / v", "[T]")', 'ok'],
    ['DIM("sqrt(pow(ell, 2)) / t", "[L T^-1]")', 'ok'],
    ['DIM("ell + t", "[L]")', 'critical'],
    ['DIM(other, "[L]")', 'unknown'],
    ['UNIT_SYSTEM("SI", strict=true)', 'critical'],
    ['PATH_LENGTH(ell, >=1500 m)', 'ok'],
  ])('%s is %s', (text, outcome) => {
    expect(outcomes({ ell: [1, 2.5] }, text, { units: { n: 1, ell: 'km', v: 'm/s', t: 'h' } })).toBe(outcome);
  });
});

describe('assertContract', () => {
  it('judges one request, and keeps nothing from the last', () => {
    const tests = ['UNIQUE(id)', 'MONOTONE(id)', { that: 'WITHIN(order.total, 0, 10)', name: 'cap' }];
    expect(assertContract({ id: 2, order: { total: 11 } }, tests)).toMatchObject({
      ok: false,
      severity: 'S1',
      failures: [
        { check: 'range.within', column: 'order.total', rows: [0], reason: expect.stringMatching(/^cap: /) },
      ],
    });
    for (const id of [2, 1]) expect(assertContract({ id }, tests)).toMatchObject({ ok: true, failures: [] });
  });

  it('points at the rows behind a repeated key and an orphan', () => {
    const { failures } = assertContract(rowsOf({ id: [1, 2, 3, 2] }), ['UNIQUE(id)', 'FK(id -> p.id)'], {
      parents: { p: rowsOf({ id: [1, 2] }) },
    });
    expect(failures.map(({ rows }) => rows)).toEqual([[1, 3], [2]]);
  });

  it('takes a body that is no object for a row with no fields', () => {
    for (const body of [null, 'text', [null]]) expect(assertContract(body, 'NOT_NULL(id)').ok).toBe(false);
  });

  it('stays ok at S0, and finds rows in later blocks', () => {
    const x = Array.from({ length: 5000 }, (_, at) => (at === 4096 ? 0 : at));
    expect(assertContract(rowsOf({ x }), 'MONOTONE(x, severity=S0)')).toMatchObject({
      ok: true,
      failures: [{ severity: 'S0', count: 1, rows: [4096] }],
    });
  });

  it('quotes an extreme value only from a column that may be shown', () => {
    const reasonOf = (options) =>
      assertContract({ pay: 98765 }, 'MAX(pay, <=10)', options).failures[0].reason;
    expect(reasonOf({})).not.toContain('98765');
    expect(reasonOf({ showValues: ['pay'] })).toContain('98765');
  });
});

describe('registerCheck', () => {
  it('adds a check on rows, in which a throw is a failure', () => {
    registerCheck({ name: 'acme.json', call: 'JSON', columns: ['text'], test: (text) => !!JSON.parse(text) });
    expect(assertContract(rowsOf({ x: ['{}', '{', null] }), 'JSON(x)').failures).toMatchObject([
      { check: 'acme.json', value: 0.5, rows: [1] },
    ]);
  });

  it('adds a figure for a window', () => {
    registerCheck({
      name: 'acme.revenue',
      call: 'REVENUE',
      columns: ['number', 'number'],
      severity: 'S2',
      start: () => 0,
      add: (sum, price, quantity) => sum + price * quantity,
      merge: (sum, other) => sum + other,
      measure: (sum) => sum,
    });
    expect(assertContract(rowsOf({ p: [2, 3], n: [5, 1] }), 'REVENUE(p, n, >=20)').checks).toMatchObject([
      { check: 'acme.revenue', value: 13, outcome: 'critical' },
    ]);
  });

  it('refuses a name that is taken', () => {
    expect(() => registerCheck({ name: 'a.b', call: 'UNIQUE', columns: ['text'], test: Boolean })).toThrow(
      /taken/,
    );
  });
});
