/** What only a table's own history shows. */
import { type CheckConduct, nameOf } from '../backtest/conduct.ts';
import { amount, counted } from '../checks/wording.ts';
import type { Table } from '../contract/table.ts';
import { MANIFEST_SIGNED } from '../policy/attestation.ts';
import type { Flaw, LintRule } from './rule.ts';

/** A check that fires in this share of the windows that it judges says nothing by firing. */
const RED_SHARE = 0.9;
const LEAST_WINDOWS = 5;

function placeOf({ checks }: Table, conduct: CheckConduct): Pick<Flaw, 'check' | 'column' | 'at'> {
  const check = checks.find(({ name, column }) => name === conduct.check && column === conduct.column);
  return { ...nameOf(conduct), at: check?.limits?.at ?? [conduct.check] };
}

export const neverJudged: LintRule = function* ({ table, conduct }) {
  for (const each of conduct?.checks.values() ?? []) {
    // Manifests are not verified when a history is played.
    if (each.ok + each.warn + each.critical > 0 || each.check === MANIFEST_SIGNED) continue;
    const message = `It said unknown in every one of ${counted(each.unknown, 'window')}. In the last: ${each.lastReason}.`;
    yield { kind: 'never-fires', ...placeOf(table, each), message };
  }
};

export const alwaysRed: LintRule = function* ({ table, conduct }) {
  for (const each of conduct?.checks.values() ?? []) {
    const fired = each.warn + each.critical;
    const judged = fired + each.ok;
    if (fired < RED_SHARE * judged || judged < (table.static ? 1 : LEAST_WINDOWS)) continue;
    const why = `It fired in ${amount(fired)} of the ${counted(judged, 'window')} that it judged (${each.lastReason}).`;
    const message = `${why} A new fault would change nothing. Mend the data or the reference.`;
    yield { kind: 'always-red', ...placeOf(table, each), message };
  }
};
