import { describe, expect, it } from 'vitest';
import { planOf } from '../../../src/core/contract/table.ts';
import { NUMERIC_TEXT } from '../../../src/core/rows.ts';
import { blockOf, MINUTE, Rig, resultOf, START, times } from '../../support/engine.ts';

const shape = (version, fields, aliases) => ({ version, fields: new Map(Object.entries(fields)), aliases });
const V1 = shape('schema 1', { id: 'long', email: 'string', note: 'string' });

/** Returns a function that judges one window of rows with these shapes. */
function watcher(settings = {}) {
  const rig = new Rig({ volume: false, freshness: false, nulls: ['email'], ...settings });
  let offset = 0;
  let startMs = START;
  return (shapes, edit = () => {}) => {
    const records = shapes.map(() => ({ offset: offset++, value: { at: startMs, email: 'a', id: 1 } }));
    const block = blockOf(planOf(rig.table.reads, rig.table.rules), records);
    block.shapes.splice(0, shapes.length, ...shapes);
    edit(block);
    rig.engine.ingest(0, block, rig.nowMs);
    startMs += 15 * MINUTE;
    rig.closeThrough(startMs);
    return resultOf(rig.verdicts.at(-1), 'schema');
  };
}

describe('schema', () => {
  it('keeps the keys of a JSON map out of its reason, unless the column opts in', () => {
    const reasonOf = (fields, settings) => {
      const judge = watcher(settings);
      judge(Array(20).fill(shape(null, { email: 'string' })));
      return judge(Array(20).fill(shape(null, fields))).reason;
    };
    const grown = { email: 'string', 'owed.ann@example.com': 'number', 'address.zip': 'string' };
    expect(reasonOf(grown)).toMatch(/^address\.zip appeared .*; owed\.\* appeared/);
    expect(reasonOf(grown, { showValues: ['owed'] })).toContain('owed.ann@example.com');
    expect(reasonOf({ 'owed.ann': 'number' })).toMatch(/^email vanished \([^)]*\); 1 more$/);
  });

  it.each([
    [
      'appears',
      { id: 'long', email: 'string', note: 'string', vat: 'double' },
      'warn',
      'vat appeared as double',
    ],
    ['vanishes', { id: 'long', email: 'string' }, 'warn', 'note vanished'],
    ['is renamed', { id: 'long', email: 'string', memo: 'string' }, 'warn', 'note was renamed to memo'],
    [
      'changes type',
      { id: 'string', email: 'string', note: 'string' },
      'warn',
      'id changed from long to string',
    ],
    ['the contract names vanishes', { id: 'long', note: 'string' }, 'critical', 'email vanished'],
    [
      'the contract names is renamed',
      { id: 'long', mail: 'string', note: 'string' },
      'critical',
      'email was renamed to mail',
    ],
  ])('reports once, with versions and offset, a field that %s', (_, fields, outcome, text) => {
    const judge = watcher();
    const v2 = shape('schema 2', fields);
    expect(judge([V1, V1, V1]).outcome).toBe('ok');
    expect(judge([V1, v2, V1, v2])).toMatchObject({
      outcome,
      count: 2,
      value: 1,
      detail: { partition: 0, offset: 4 },
      reason: `${text} (schema 1 to schema 2, 2 rows, first at partition 0 offset 4)`,
    });
    expect([judge([v2, V1]), judge([v2]), judge([V1])].map((result) => result.outcome)).toEqual([
      'ok',
      'ok',
      'ok',
    ]);
  });

  it("finds a change inside a table's first window", () => {
    expect(watcher()([V1, shape('schema 2', { id: 'long', email: 'string' })]).reason).toMatch(
      /^note vanished/,
    );
  });

  it('does not page for a rename that an alias covers', () => {
    const renamed = shape('schema 2', { id: 'long', mail: 'string', note: 'string' }, new Set(['email']));
    expect(watcher()([V1, renamed]).outcome).toBe('warn');
  });

  it('reports that a field has gone again, once it had become the norm', () => {
    const judge = watcher();
    const v2 = shape('schema 2', { id: 'long', email: 'string', note: 'string', vat: 'double' });
    judge([V1, v2]);
    judge(times(1000, () => v2));
    expect(judge([V1]).reason).toMatch(/^vat vanished/);
  });

  describe('where rows may omit fields', () => {
    const full = shape(null, { id: 'number', note: 'string' });
    const short = shape(null, { id: 'number' });

    it('is quiet about optional and null fields', () => {
      const judge = watcher();
      const nulled = shape(null, { id: 'number', note: '' });
      const windows = [[short, full], times(50, () => short), times(50, () => full), [nulled, short, full]];
      expect(windows.map((shapes) => judge(shapes).outcome)).toEqual(['ok', 'ok', 'ok', 'ok']);
    });

    it('reports a field that every row used to have', () => {
      const judge = watcher();
      judge(times(20, () => full));
      expect(judge(times(20, () => short))).toMatchObject({ outcome: 'warn', count: 20 });
    });

    it('gives the same account of hundreds of shapes as of a few', () => {
      const judge = watcher();
      judge(times(1000, () => full));
      const copies = times(600, (at) =>
        shape(null, at < 450 ? { id: 'number', note: 'string' } : { id: 'number' }),
      );
      expect(judge(copies)).toMatchObject({ count: 150, detail: { offset: 1450 } });
    });
  });

  it('counts numbers that arrive as text, in every window', () => {
    const judge = watcher({ nulls: [], drift: ['id'] });
    const asText = (block) => block.vectors[0].kinds.fill(NUMERIC_TEXT, 1);
    for (const _ of times(2)) expect(judge([V1, V1, V1], asText).detail).toEqual({ conversions: 2 });
  });
});
