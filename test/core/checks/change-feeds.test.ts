import { describe, expect, it } from 'vitest';
import { planOf } from '../../../src/core/contract/table.ts';
import { parentKeysOf } from '../../../src/core/keys/parent-keys.ts';
import { TOMBSTONE } from '../../../src/core/rows.ts';
import { blockOf, HOUR, MINUTE, Rig, resultOf, START } from '../../support/engine.ts';

const WINDOW = 15 * MINUTE;

/** Changes are [op, id, time], with op c, u or d. */
function changeBlock(table, changes, firstOffset = 0) {
  const records = changes.map(([op, id, at], row) => ({
    offset: firstOffset + row,
    value: { id, at: op === 'd' ? null : at },
    stampMs: at,
  }));
  const block = blockOf(planOf(table.reads, table.rules), records);
  changes.forEach(([op], row) => {
    if (op === 'd') block.states[row] = TOMBSTONE;
    block.updates[row] = +(op === 'u');
  });
  return block;
}

describe('duplicates in a change feed', () => {
  it.each([
    ['c1 u1 u1 d1', [0]],
    ['c1 d1 c1', [0]],
    ['c1 | d1 | c1', [0, 0, 0]],
    ['c1 c2 | u1 c2', [0, 1]],
    ['c1 c2 d2 | c1', [0, 1]],
  ])('%s', (story, expected) => {
    const rig = new Rig({ key: 'id', grace: 0 });
    story.split(' | ').forEach((window, at) => {
      const changes = window.split(' ').map(([op, id]) => [op, Number(id), START + at * WINDOW]);
      rig.engine.ingest(0, changeBlock(rig.table, changes, at * 10), rig.nowMs);
      rig.closeThrough(START + (at + 1) * WINDOW);
    });
    expect(rig.verdicts.map((verdict) => resultOf(verdict, 'duplicates').count)).toEqual(expected);
  });
});

describe('a deleted parent', () => {
  function orphansByWindow(parent, changes) {
    const references = [{ columns: ['shop'], to: 'shops' }];
    const rig = new Rig({ references }, { others: { shops: { key: 'id', ...parent } } });
    const shops = rig.contract.tables.get('shops');
    const time = shops.static ? undefined : shops.reads.length;
    for (const change of [[['c', 2, START - HOUR], ...changes.slice(0, 2)], changes.slice(2)]) {
      rig.engine.parents
        .get('shops')
        .add(parentKeysOf(changeBlock(shops, change), shops.asParent.parts, time));
    }
    return [0, 1, 2].map(() => resultOf(rig.window([{ shop: 1 }, { shop: 2 }]), 'orphans').count);
  }
  const created = ['c', 1, START - HOUR];
  const deleted = ['d', 1, START + WINDOW + MINUTE];

  it('counts through the window of its deletion, and is then gone', () => {
    expect(orphansByWindow({ time: 'at' }, [created, deleted])).toEqual([0, 0, 1]);
  });

  it('is back once it is created again', () => {
    expect(orphansByWindow({ time: 'at' }, [created, deleted, ['c', 1, deleted[2] + 1]])).toEqual([0, 0, 0]);
  });

  it('is gone at once from a static table', () => {
    expect(orphansByWindow({ static: true }, [created, deleted])).toEqual([1, 1, 1]);
  });
});
