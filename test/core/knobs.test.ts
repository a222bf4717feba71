import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { contractLines, editedKeys, knobsOf, withKeys } from '../../src/core/backtest/knobs.ts';
import { buildContract, tableOf } from '../../src/core/contract/contract.ts';

it('raises every threshold, however the contract writes its check, and changes nothing else', () => {
  const shared = { baseline: '2%' };
  const input = {
    tables: {
      parent: { static: true, key: 'id', nulls: { a: shared } },
      listed: {
        key: 'id',
        nulls: ['a', 'b: #c', 7],
        drift: ['x'],
        references: [{ columns: 'p', to: 'parent' }],
      },
      mapped: {
        nulls: { a: shared, b: shared, c: 'learn', d: 0.1 },
        drift: { x: null },
        volume: { expected: [1, 2] },
      },
      bare: null,
      scoped: {
        by: 'r',
        nulls: { a: { where: 'x > 1' } },
        aggregates: [{ sum: 'x' }, { mean: 'x', by: 'q' }],
      },
    },
  };
  const before = structuredClone(input);
  for (const name of ['listed', 'mapped', 'bare', 'scoped']) {
    const table = tableOf(buildContract(input), name);
    for (const knob of knobsOf(table, 600_000)) {
      const lines = contractLines(name, editedKeys(input, name, [[knob, knob.steps[2]]]));
      const edited = tableOf(buildContract(withKeys(input, name, parse(lines.join('\n'))[name])), name);
      const limitsOf = ({ checks }) =>
        new Map(checks.map((each) => [`${each.name} ${each.column}`, each.limits?.critical]));
      const [was, now] = [limitsOf(table), limitsOf(edited)];
      if (knob.check === 'freshness') expect(edited.settings.freshness.warn.ms).toBe(1_200_000);
      else was.set(`${knob.check} ${knob.column}`, 2 * was.get(`${knob.check} ${knob.column}`));
      expect(now).toEqual(was);
      expect(edited.checks.map(({ identity }) => identity).sort()).toEqual(
        table.checks.map(({ identity }) => identity).sort(),
      );
    }
  }
  expect(input).toEqual(before);
});
