import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { expectedOf } from './model.ts';
import { choices, chooser, play, rigOf, stories } from './stories.ts';

const MODELLED = ['volume', 'nulls', 'duplicates', 'orphans', 'drift', 'readable'];

function figuresOf({ start, end, rows, late, badTime, undecodable, tombstones, offsets, checks }) {
  const measured = checks
    .filter(({ check }) => MODELLED.includes(check))
    .map(({ check, column, count, value }) => [
      column ? `${check} ${column}` : check,
      { count, value: value === null ? null : expect.closeTo(value, 9) },
    ]);
  return {
    start,
    end,
    rows,
    late,
    badTime,
    undecodable,
    tombstones,
    offsets,
    checks: Object.fromEntries(measured),
  };
}

describe('the engine against a naive model', () => {
  it.each([
    ['log', 200],
    ['file', 50],
  ])('books and counts a %s as the rules say', (source, numRuns) => {
    const property = fc.property(stories(source), choices, (story, numbers) => {
      const rig = play(story, rigOf(story), chooser(numbers));
      expect(expectedOf(story)).toEqual(rig.verdicts.map(figuresOf));
      expect(rig.engine.tieOut()).toEqual({ read: rig.logs.flat().length, pending: 0 });
    });
    fc.assert(property, { seed: 1, numRuns });
  });

  it('is tried on stories that have every kind of record and fault', () => {
    const windows = fc.sample(stories(), { seed: 1, numRuns: 30 }).flatMap(expectedOf);
    const share = (test) => windows.filter(test).length / windows.length;
    for (const kind of ['rows', 'late', 'badTime', 'undecodable', 'tombstones']) {
      expect(
        share((window) => window[kind] > 0),
        kind,
      ).toBeGreaterThan(0.01);
    }
    for (const check of ['duplicates id', 'duplicates shop,id', 'orphans invoice', 'orphans shop,id']) {
      expect(
        share(({ checks }) => checks[check]?.count > 0),
        check,
      ).toBeGreaterThan(0.01);
    }
    expect(share(({ offsets }) => offsets.length === 0)).toBeGreaterThan(0.01);
  });
});
