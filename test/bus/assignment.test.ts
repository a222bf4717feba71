import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Member, spreadUnits } from '../../src/bus/assignment.ts';

const UNITS = [...'abcdefg'];
const RUNS = { seed: 1, numRuns: 300 };
const groups = fc
  .array(fc.record({ units: fc.subarray(UNITS), owned: fc.subarray(UNITS) }), { minLength: 1, maxLength: 4 })
  .map((members) => members.map((member, n) => ({ id: `m${n}`, ...member })));
const unevenness = (loads: number[]) => loads.reduce((sum, load) => sum + load * load, 0);

function leastUnevenness(members: Member[], units: string[], loads = members.map(() => 0)): number {
  if (units.length === 0) return unevenness(loads);
  const tries = members.map((member, n) =>
    member.units.includes(units[0])
      ? leastUnevenness(members, units.slice(1), loads.with(n, loads[n] + 1))
      : Infinity,
  );
  return Math.min(...tries);
}

test('gives each unit to one member that lists it, as evenly as a search of every way', () => {
  const property = fc.property(groups, (members) => {
    const spread = spreadUnits(members);
    const listed = UNITS.filter((unit) => members.some((member) => member.units.includes(unit)));
    expect([...spread.values()].flat().sort()).toEqual(listed);
    for (const { id, units } of members) expect(units).toEqual(expect.arrayContaining(spread.get(id)));
    expect(unevenness([...spread.values()].map((held) => held.length))).toBe(
      leastUnevenness(members, listed),
    );
  });
  fc.assert(property, RUNS);
});

test('moves nothing when nothing has changed, whatever the order of members', () => {
  const property = fc.property(groups, (members) => {
    const spread = spreadUnits(members);
    expect(spreadUnits(members.toReversed())).toEqual(spread);
    expect(spreadUnits(members.map((member) => ({ ...member, owned: spread.get(member.id) })))).toEqual(
      spread,
    );
  });
  fc.assert(property, RUNS);
});

test('moves only the share of a newcomer', () => {
  const units = Array.from({ length: 100 }, (_, n) => `table ${n}`);
  let members: Member[] = [];
  for (let count = 1; count <= 12; count++) {
    const spread = spreadUnits([...members, { id: `m${count}`, units, owned: [] }]);
    for (const { id, owned } of members) expect(owned).toEqual(expect.arrayContaining(spread.get(id)));
    expect(spread.get(`m${count}`)).toHaveLength(Math.floor(100 / count));
    members = Array.from(spread, ([id, owned]) => ({ id, units, owned }));
  }
});
