/** What only a table's own history shows. */
import { amount, counted } from '../checks/wording.ts';
import { MANIFEST_SIGNED } from '../policy/attestation.ts';
import type { LintRule } from './rule.ts';
import { flawOf } from './settings.ts';

/** A check that fires in this share of the windows that it judges says nothing by firing. */
const RED_SHARE = 0.9;
const LEAST_WINDOWS = 5;
/** In fewer days or windows than this, a check that is warming up may yet get there. */
const WARM_UP = 14;

export const neverJudged: LintRule = function* ({ table, conduct }) {
  const isYoung = conduct?.span !== undefined && Math.min(conduct.span.days, conduct.windows) < WARM_UP;
  for (const [at, each] of conduct?.checks.entries() ?? []) {
    // Manifests are not verified when a history is played.
    if (each.ok + each.warn + each.critical > 0 || each.check === MANIFEST_SIGNED) continue;
    if (each.warmsUp && isYoung) continue;
    const message = `It said unknown in every one of ${counted(each.unknown, 'window')}. In the last: ${each.lastReason}.`;
    yield flawOf('never-fires', table.checks[at], message);
  }
};

export const alwaysRed: LintRule = function* ({ table, conduct }) {
  for (const [at, each] of conduct?.checks.entries() ?? []) {
    const fired = each.warn + each.critical;
    const judged = fired + each.ok;
    if (fired < RED_SHARE * judged || judged < (table.static ? 1 : LEAST_WINDOWS)) continue;
    const why = `It fired in ${amount(fired)} of the ${counted(judged, 'window')} that it judged (${each.lastReason}).`;
    yield flawOf(
      'always-red',
      table.checks[at],
      `${why} A new fault would change nothing. Mend the data or the reference.`,
    );
  }
};
