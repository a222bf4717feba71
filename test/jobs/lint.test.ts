import { expect, it } from 'vitest';
import { lint } from '../../src/index.ts';
import { sales } from './history-support.ts';
import { scratch } from './init-support.ts';

const others = {
  shops: { static: true, key: 'id', producer: 'till' },
  twin: { topic: 't', key: 'id' },
  made: { from: 't', key: 'id' },
};
const refers = (to, columns = 'shop') => ({ key: 'id', references: [{ columns, to }] });
const findingsOf = async (t) => (await lint({ contract: { tables: { ...others, t } } })).findings;

it.each([
  [{ nulls: { a: '96%' } }, 'never-fires', 'nulls'],
  [{ nulls: { a: { warn: '100%' } } }, 'never-fires', 'nulls'],
  [{ readable: { warn: '100%' } }, 'never-fires', 'readable'],
  [{ drift: { a: { warn: 20 } } }, 'never-fires', 'drift'],
  [{ drift: { a: { warn: 0 } } }, 'always-red', 'drift'],
  [{ volume: { warn: '100%' } }, 'blind', 'volume'],
  [{ freshness: { critical: 0 } }, 'always-red', 'freshness'],
  [{ static: true, nulls: ['a'] }, 'never-fires', 'nulls'],
  [{ static: true, drift: ['a'] }, 'never-fires', 'drift'],
  [refers('t', 'id'), 'never-fires', 'orphans'],
  [refers('twin', 'id'), 'never-fires', 'orphans'],
  [{ completeness: { declared: 'total' } }, 'blind', 'completeness'],
  [{ completeness: { table: 'shops', count: 'total' } }, 'blind', 'completeness'],
  [{ completeness: [{ table: 'made' }] }, 'blind', 'completeness'],
  [{ completeness: { table: 'twin' } }, 'never-fires', 'completeness'],
  [{ completeness: { rows: 5, tolerance: '100%' } }, 'blind', 'completeness'],
  [{ completeness: { rows: 5 }, source: 'log' }, 'blind', 'completeness'],
  [{ assert: ['NOT_NULL("a", <=100%)'] }, 'never-fires', 'missing.not_null'],
  [{ assert: ['ALL(COUNT(>=0), NOT_NULL("a"))'] }, 'never-fires', 'aggregate.count'],
  [{ assert: ['MEAN("a", >=10, <5)'] }, 'always-red', 'aggregate.mean'],
  [refers('made'), 'blind', 'orphans'],
  [{ ...refers('shops'), producer: 'till' }, 'blind', 'orphans'],
  [{ key: 'id', envelope: 'upsert', duplicates: { within: '1h' } }, 'never-fires', 'duplicates'],
])('finds that %j is %s', async (table, kind, check) => {
  expect(await findingsOf(table)).toMatchObject([{ table: 't', kind, check }]);
});

it.each([
  { nulls: { a: '94%', b: 'learn' }, drift: ['a'], volume: { warn: '99%' } },
  { static: true, nulls: { a: '1%' } },
  refers('t', 'manager'),
  {
    assert: ['NOT_NULL("a", <100%)', 'NOT_NULL("b", <=100%, count<5)', 'SUM("a", >=0)', 'MEAN("a", >1, <2)'],
  },
  { completeness: [{ rows: 5 }, { table: 'shops', count: 'total' }], producer: 'web' },
  { ...refers('shops'), producer: 'web' },
  { window: '1d', freshness: { critical: '00:00', daysAfter: 1 } },
])('finds nothing in %j', async (table) => {
  expect(await findingsOf(table)).toEqual([]);
});

it('refuses a pipeline that has no beginning', async () => {
  await expect(findingsOf({ from: 'made' })).rejects.toThrow(/leads back to this table/);
  await expect(findingsOf({ from: 'shop' })).rejects.toThrow(/Did you mean "shops"/);
});

it('finds in a history what the contract cannot show, and says where it is written', async () => {
  const { write, jsonl } = scratch();
  const text =
    'tables:\n  sales:\n    time: at\n    window: 1h\n    nulls:\n      note: learn\n      region: 0%\n    drift: [note]\n';
  const contract = write('sentinel.yaml', text);
  expect(await lint({ contract })).toMatchObject({ findings: [], critical: false });
  const files = {
    sales: jsonl(
      'sales',
      sales(72, 20, () => ({ note: null, region: null })),
    ),
  };
  expect(await lint({ contract, files })).toMatchObject({
    critical: true,
    findings: [
      { rule: 'tolerance', column: 'note', where: `${contract}:6` },
      { rule: 'never-judged', check: 'drift', where: `${contract}:8` },
      { rule: 'always-red', column: 'region', where: `${contract}:7` },
    ],
  });
});

it('does not take a short history for proof that a learned check never fires', async () => {
  const t = { time: 'at', window: '1h', aggregates: [{ sum: 'amount' }, { sum: 'region' }] };
  const { findings } = await lint({
    contract: { tables: { t } },
    files: { t: scratch().jsonl('t', sales(20, 10)) },
  });
  expect(findings).toMatchObject([{ kind: 'never-fires', check: 'sum', column: 'region' }]);
});

it('does not blame a static table for segments that the contract cannot list', async () => {
  const t = { static: true, completeness: { by: 'region', rows: { north: 4, south: 3, east: 2, west: 1 } } };
  const { findings } = await lint({
    contract: { tables: { t } },
    files: { t: scratch().jsonl('t', sales(1, 10)) },
  });
  expect(findings).toEqual([]);
});
