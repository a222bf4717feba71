/** Checks that the kind of table, or of its source, leaves with nothing to find. */
import type { LintRule } from './rule.ts';
import { baselineOf, flawOf } from './settings.ts';

export const noHistory: LintRule = function* ({ table }) {
  if (!table.static) return;
  for (const check of table.checks) {
    const learns =
      check.referenceDays !== undefined ||
      (check.limits?.of === 'rate' && baselineOf(table, check) === 'learn');
    if (!learns) continue;
    const message = 'A static table has no history to learn from, so it stays unknown. Print its reference.';
    yield flawOf('never-fires', check, message);
  }
};

export const sourceRules: LintRule = function* ({ table: { settings, checks } }) {
  const duplicates = checks.find(({ name }) => name === 'duplicates');
  if (!duplicates) return;
  if (settings.envelope === 'upsert' && settings.duplicates) {
    const message = 'On an upsert topic a key that comes again is an update. Remove these settings.';
    yield flawOf('never-fires', duplicates, message);
  } else if (settings.source === 'database' && settings.duplicates) {
    const message = 'A database enforces its key, so this can only find rows that are sent twice on the way.';
    yield flawOf('blind', duplicates, message);
  }
};
