import { describe, expect, test } from 'vitest';
import { buildContract } from '../../../src/core/contract/contract.ts';
import { lint } from '../../../src/index.ts';
import { withSchema } from '../../runtime/support/log.ts';
import { GARBAGE, MINUTE, Rig, randomOf, resultOf, START, times } from '../../support/engine.ts';

const QUIET = { volume: false, freshness: false };
const tableOf = (settings, top = {}) =>
  buildContract({ ...top, tables: { t: { time: 'at', ...settings } } }).tables.get('t');
const declared = (table) =>
  table.checks.filter(({ name }) => name.includes('.')).map(({ name, column }) => `${name} ${column}`);
const graded = (verdict, name) => {
  const { outcome, severity } = resultOf(verdict, name);
  return outcome === 'warn' || outcome === 'critical' ? severity : outcome;
};

describe('a card', () => {
  test("sets the table's window, gate and clearing, unless the table does", () => {
    const settingsOf = ({ grid, gate, clearAfter }) => [grid.sizeMs / MINUTE, gate, clearAfter];
    expect(
      ['SC-Stream-Topic', 'SC-Offline-Daily', 'SC-Online-API'].map((card) => settingsOf(tableOf({ card }))),
    ).toEqual([5, 1440, 5].map((minutes) => [minutes, true, Infinity]));
    expect(
      settingsOf(tableOf({ card: 'SC-Stream-Topic', window: '1m', gate: false, clearAfter: 2 })),
    ).toEqual([1, false, 2]);
  });

  test('is extended threshold by threshold, and takes columns from bind and the key', () => {
    const thresholds = {
      units: false,
      arrival: false,
      dimension: false,
      monotone: { severity: 'S3' },
      own: 'EXPR(q_score < net)',
    };
    const cards = { daily: { extends: 'SC-Offline-Daily', thresholds, actions: { S1: ['tag'] } } };
    const table = tableOf(
      { card: 'daily', key: ['a', 'b'], bind: { ts: 'at', m: 'is missing', q_score: 'q' } },
      { cards },
    );
    expect(declared(table).slice(0, 4)).toEqual([
      'schema.unique a,b',
      'time.monotone at',
      'missing.coverage is missing',
      'range.within q',
    ]);
    expect(table.mentions.filter(({ optional }) => optional).map(({ column }) => column)).toContain('net');
    expect(table.policy).toMatchObject({
      card: 'daily',
      actions: { S1: ['tag'], S3: ['rollback', 'freeze'] },
    });
  });

  test.each([
    [{ card: 'SC-Stream' }, {}, 'there is no card "SC-Stream"'],
    [{ card: 'a' }, { cards: { a: { extends: 'b' }, b: { extends: 'a' } } }, 'extends itself'],
    [{}, { cards: { 'SC-Online-API': {} } }, 'name of a shipped card'],
    [{ card: { extends: 'SC-Online-API', thresholds: { synk: false } } }, {}, 'Did you mean "sync"?'],
    [{ card: { actions: { S1: ['halt'] } } }, {}, 'expected an action of S1'],
    [{ card: { thresholds: { a: 'WITHIN("x", 0' } } }, {}, 'threshold "a"'],
    [{ card: { thresholds: { errorRate: { S1: '5%', S2: '1%' } } } }, {}, 'limits that fall'],
    [{ card: 'SC-Stream-Topic', window: '4m' }, {}, 'cannot roll 15m in steps of 4m'],
    [{ card: { audit: ['topic:alert'] } }, {}, 'has another use'],
  ])('%j %j is refused', (settings, top, words) => {
    expect(() => tableOf(settings, top)).toThrow(words);
  });

  test('is loosened by RELAX', () => {
    const card = { thresholds: { gaps: 'COVERAGE("m", <=0.1)' } };
    const rows = times(100, (at) => ({ m: +(at < 15) }));
    const assert = ['IF tag("lab") THEN RELAX(COVERAGE, x2)'];
    expect(
      [[], ['lab']].map((tags) => new Rig({ ...QUIET, card, assert, tags }).window(rows).status),
    ).toEqual(['WARN', 'OK']);
  });
});

describe('an assertion with no column to bind to', () => {
  test('says so in verdicts until the column comes, and counts it as null once it has gone', () => {
    const rig = new Rig({ ...QUIET, card: 'SC-Stream-Topic' });
    const first = rig.window([{}]);
    for (const name of ['time.monotone', 'missing.coverage', 'outlier.drift'])
      expect(resultOf(first, name)).toMatchObject({
        outcome: 'unknown',
        reason: expect.stringContaining('not bound'),
      });
    expect([[{ m: 0 }], [{}]].map((rows) => graded(rig.window(rows), 'missing.coverage'))).toEqual([
      'ok',
      'S1',
    ]);
  });

  test('is listed by lint', async () => {
    const contract = { tables: { t: { time: 'at', card: 'SC-Stream-Topic', bind: { tau_mono: 'seen' } } } };
    const listed = async (given) =>
      (await lint({ contract: given })).findings
        .filter(({ rule }) => rule === 'card')
        .map(({ kind, check }) => `${kind} ${check}`);
    expect(await listed(withSchema(contract))).toEqual([
      'not-enforced outlier.drift',
      'not-enforced missing.coverage',
    ]);
    expect(await listed(contract)).toEqual(['not-enforced outlier.drift', 'blind missing.coverage']);
  });
});

describe('a rolling window', () => {
  const thresholds = {
    gaps: 'COVERAGE("m", <=0.5)',
    wild: 'OUTLIER_RATE(method="IQR", fields=["x"], <=0.5)',
    rows: 'COUNT(>=0)',
  };

  test.each([
    [300, 0],
    [3000, 0.004],
  ])(
    'of up to %i rows a step measures what one whole window does, within %f, across restarts',
    (most, slack) => {
      const random = randomOf(most);
      const steps = times(5, () =>
        times(Math.ceil(random() * most), () => ({ m: +(random() < 0.1), x: random() ** -0.5 })),
      );
      const rig = new Rig({ ...QUIET, card: { window: '15m', step: '5m', thresholds } });
      for (const [at, rows] of steps.entries()) {
        const verdict = rig.window(rows);
        rig.restart();
        if (at < 2) continue;
        const whole = new Rig({ ...QUIET, card: { thresholds } }).window(steps.slice(at - 2, at + 1).flat());
        for (const name of ['missing.coverage', 'aggregate.count'])
          expect(resultOf(verdict, name).value).toBe(resultOf(whole, name).value);
        expect(
          Math.abs(resultOf(verdict, 'outlier.rate').value - resultOf(whole, 'outlier.rate').value),
        ).toBeLessThanOrEqual(slack);
        expect(verdict.rows).toBe(rows.length);
      }
    },
  );
});

describe('limits by severity', () => {
  test('on error rate count unreadable records and rows that a condition marks', () => {
    const errorRate = { where: 'code >= 500', S1: '1%', S2: '5%', S3: '20%' };
    const rig = new Rig({ ...QUIET, card: { thresholds: { errorRate } } });
    const rows = (errors) => [GARBAGE, ...times(99, (at) => ({ code: at < errors ? 500 : 200 }))];
    expect([0, 1, 4, 5, 20].map((errors) => graded(rig.window(rows(errors)), 'errors.rate'))).toEqual([
      'ok',
      'S1',
      'S1',
      'S2',
      'S3',
    ]);
  });

  test('on latency are exact at the limit, and give the quantile within 2.2%', () => {
    const rig = new Rig({
      ...QUIET,
      card: { thresholds: { latency: { column: 'ms', S1: '990ms', S2: '2s' } } },
    });
    const verdicts = [0, 1, 1500].map((extra) => rig.window(times(1000, (at) => ({ ms: at + 1 + extra }))));
    expect(verdicts.map((verdict) => graded(verdict, 'latency.quantile'))).toEqual(['ok', 'S1', 'S2']);
    expect(Math.abs(resultOf(verdicts[2], 'latency.quantile').value / 2.49 - 1)).toBeLessThan(0.022);
  });

  test('on latency measure, with no column, how long after its event a record was stamped', () => {
    const rig = new Rig(
      { ...QUIET, card: { thresholds: { latency: { S1: '1m', S2: '1h' } } } },
      { nowMs: START + 15 * MINUTE },
    );
    expect(graded(rig.window(times(10)), 'latency.quantile')).toBe('S1');
  });

  test('on freshness age page during a silence, and again when it reaches S3', () => {
    const freshnessAge = { S1: '10m', S2: '30m', S3: '2h' };
    const rig = new Rig({ ...QUIET, window: '1d', card: { thresholds: { freshnessAge } } }, { nowMs: START });
    rig.send([{ at: START }]);
    const pagesAt = (minutes) => {
      rig.waitUntil(START + minutes * MINUTE);
      return rig.eventsOf('alert').map(({ check, state, severity }) => `${check} ${state} ${severity}`);
    };
    expect(pagesAt(29)).toEqual([]);
    expect(pagesAt(119)).toEqual(['freshness.age opened S2']);
    expect(pagesAt(130)).toEqual(['freshness.age opened S2', 'freshness.age escalated S3']);
  });
});
