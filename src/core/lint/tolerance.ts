/** Limits that lie above any signal, or below any noise. */
import { figure, percent } from '../checks/wording.ts';
import type { LintRule } from './rule.ts';
import { baselineOf, flawOf } from './settings.ts';

/** Shares are floored at 1e-4, so this is the PSI of two distributions with nothing in common. */
const LARGEST_PSI = 2 * Math.log(1e4);

export const tolerance: LintRule = function* ({ table, conduct }) {
  for (const [at, check] of table.checks.entries()) {
    if (!check.limits) continue;
    const { of, warn } = check.limits;
    if (of === 'psi' && warn >= LARGEST_PSI) {
      const why = `It warns above a PSI of ${figure(warn)}, and no PSI exceeds ${figure(LARGEST_PSI)}.`;
      yield flawOf('never-fires', check, `${why} Lower warn.`);
    } else if (of === 'change' && warn >= 1) {
      const why = `It allows a change of ${percent(warn)}, so it stays green when everything is lost.`;
      yield flawOf('blind', check, `${why} Set warn below 100%.`);
    } else if (of === 'rate') {
      const baseline = baselineOf(table, check);
      const learned = conduct?.checks[at];
      const usual = baseline === 'learn' ? (learned?.leastReference ?? 0) : baseline;
      if (usual + warn < 1) continue;
      const why = `It warns above ${percent(usual + warn)} of rows (${percent(usual)} usual, ${percent(warn)} allowed), and no rate exceeds 100%.`;
      yield flawOf('never-fires', check, `${why} Lower warn, or remove the check.`);
    }
  }
};

export const noTolerance: LintRule = function* ({ table: { settings, checks } }) {
  for (const check of checks) {
    if (check.limits?.of !== 'psi' || check.limits.warn > 0) continue;
    yield flawOf(
      'always-red',
      check,
      'It warns above a PSI of 0, which any change at all exceeds. Raise warn.',
    );
  }
  const { warn, critical, daysAfter = 0 } = settings.freshness || {};
  const first = warn ?? critical;
  if (first?.ms !== 0 || daysAfter > 0) return;
  const message = first.deadline
    ? 'The load is due at the very start of its own window. Set a later time, or daysAfter: 1.'
    : 'It allows no silence at all, and there is one after every row. Set a longer one.';
  yield { kind: 'always-red', check: 'freshness', at: ['freshness'], message };
};
