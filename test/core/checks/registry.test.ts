import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CHECK_KINDS } from '../../../src/core/checks/registry.ts';
import { planOf } from '../../../src/core/contract/table.ts';
import { blockOf, DAY, HOUR, Rig, START } from '../../support/engine.ts';

/** Settings that reach every summary that each kind of check can use. */
const EXAMPLES = {
  volume: [{}, { count: 'x' }],
  nulls: [['x'], { x: { baseline: 0, by: 'id' } }],
  duplicates: [{}, { by: 'x' }],
  references: [[{ columns: ['id', 'x'], to: 'shops' }]],
  freshness: [{ warn: '1h' }, { critical: '09:00' }],
  drift: [
    ['x'],
    { x: { edges: [0, 1], shares: [0.2, 0.3, 0.5] } },
    { x: { categories: { a: 0.9, b: 0.1 } } },
  ],
  completeness: [{ rows: 40 }, { declared: 'id', per: 'x' }, { rows: 5, by: 'id', where: 'x > 1' }],
  aggregates: [[{ sum: 'x', expected: 9 }], [{ mean: 'x', by: 'id', expected: 1 }]],
  segments: [{}],
  readable: [{}],
  schemaChanges: [true],
  assert: [
    ['UNIQUE(x)', 'WITHIN(x, 0, 5)', 'COVERAGE(x)', 'DEDUP_RESOLVED(id, fields=x)', 'MONOTONE(x, key=id)'],
    ['SUM(x, >0)', 'STDDEV(x, >0)', 'MAX(x, <1)', 'QUANTILE(x, 0.9, <1)', 'OUTLIER_RATE(x)', 'DRIFT(x, <1)'],
    ['SYNC_BOUNDS(J<=1 ms, x, id)', 'PATH_LENGTH(x, >1, path=id)', 'ARRIVAL_FORMS(tol=0, ell=x, n_eff=id)'],
  ],
};
const SHAPES = [{ id: 'long' }, { id: 'long', x: 'double' }, { id: 'string', y: 'int' }].map((fields) => ({
  version: null,
  fields: new Map(Object.entries(fields)),
}));
const others = { shops: { static: true, key: ['id', 'x'] } };
const row = fc.record({
  at: fc.oneof(fc.integer({ min: START - DAY, max: START + DAY - 1 }), fc.constant(Number.NaN)),
  id: fc.option(fc.nat(9)),
  x: fc.oneof(fc.double({ min: -2, max: 9 }), fc.constantFrom('a', 'b', 'c', 0.1, 1, null)),
  shape: fc.nat(SHAPES.length - 1),
  part: fc.nat(3),
});

/** Everything that comes of judging rows that were summarised part by part. */
function judged(kind, options, parts) {
  const rig = new Rig({ window: '1d', key: 'id', [kind]: options }, { others });
  const { table, engine } = rig;
  const { grid } = table;
  const index = grid.indexOf(START);
  if (kind === 'references') rig.addParents('shops', [{ id: 1, x: 'a' }]);
  const counts = { rows: parts.flat().length, late: 0, badTime: 0, undecodable: 0, tombstones: 0 };
  const window = {
    index,
    startMs: START,
    endMs: START + DAY,
    counts,
    keys: engine.keys,
    parents: engine.parents,
  };
  return table.checks.map((check) => {
    const summaries = parts.map((values) => {
      const records = values.map((value) => ({ offset: value.offset, value, stampMs: value.at + HOUR }));
      const block = blockOf(planOf(table.reads, table.rules), records);
      for (const [at, { shape }] of values.entries()) block.shapes[at] = SHAPES[shape];
      const times = Float64Array.from(values, ({ at }) => at);
      const summary = check.summary.create();
      const rows = Int32Array.from(values.keys());
      check.summary.add(summary, {
        partition: 0,
        tombstones: [],
        block,
        rows,
        from: 0,
        to: rows.length,
        times,
        startMs: START,
        grid,
      });
      return summary;
    });
    for (const other of summaries.slice(1)) check.summary.merge(summaries[0], other);
    const state = check.createState();
    const finding = check.judge(state, summaries[0], window);
    return { finding, state };
  });
}

describe.each(Object.keys(CHECK_KINDS))('%s', (kind) => {
  it('gives the same finding and state however its rows are split and merged', () => {
    expect(EXAMPLES[kind], `Add settings for "${kind}" to EXAMPLES.`).toBeDefined();
    const rows = fc
      .array(row, { maxLength: 150, size: 'max' })
      .map((list) => list.map((value, offset) => ({ ...value, offset })));
    const order = fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 });
    const property = fc.property(
      fc.constantFrom(...EXAMPLES[kind]),
      rows,
      order,
      (options, values, parts) => {
        const split = parts.map((part) => values.filter((value) => value.part === part));
        expect(judged(kind, options, split)).toEqual(judged(kind, options, [values]));
      },
    );
    fc.assert(property, { seed: 3, numRuns: 40 });
  });
});
