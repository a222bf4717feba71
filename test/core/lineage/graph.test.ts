import { describe, expect, it } from 'vitest';
import { parseContract } from '../../../src/core/contract/contract.ts';

const lineageOf = (text) =>
  parseContract(`tables: { orders: , enriched: { from: orders } }\nlineage:\n${text}`, 'c.yaml', String)
    .lineage;

describe('lineage', () => {
  const lineage = lineageOf(`
  jobs: { export: { writes: orders }, rollup: { reads: [enriched], writes: [daily] } }
  tables: { daily: }
  reports: { Revenue: { reads: [daily, orders] }, Idle: }
  models: { churn: { reads: daily } }`);
  const steps = (reached) => reached.map(({ name, kind, distance }) => `${distance} ${kind} ${name}`);

  it('lists what is downstream once, nearest first', () => {
    expect(steps(lineage.downstream('orders'))).toEqual([
      '1 report Revenue',
      '1 table enriched',
      '2 job rollup',
      '3 table daily',
      '4 model churn',
    ]);
    expect(lineage.downstream('Idle')).toEqual([]);
  });

  it('lists what is upstream', () => {
    expect(steps(lineage.upstream('enriched'))).toEqual(['1 table orders', '2 job export']);
  });

  it.each([
    [
      '  reports: { R: { reads: [order] } }',
      /c\.yaml:3.*no job, table, report or model "order". Did you mean "orders"/s,
    ],
    ['  jobs: { J: { reads: enriched, writes: orders } }', /cycle: enriched -> J -> orders -> enriched/],
    ['  jobs: { J: { reads: J } }', /cycle: J -> J/],
    ['  reports: { orders: }', /also the name of a table/],
  ])('refuses %s', (text, message) => {
    expect(() => lineageOf(text)).toThrow(message);
  });
});
