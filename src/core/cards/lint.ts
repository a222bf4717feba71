/** The parts of a card that do nothing on a table. */
import { hasColumn } from '../contract/contract.ts';
import type { Flaw, LintRule } from '../lint/rule.ts';
import { mayTake } from '../policy/actions.ts';
import { UNBOUND } from './bound.ts';

export const cardRules: LintRule = function* ({ table, conduct, columns, signs }) {
  const { policy, cardAccount: account } = table;
  if (!policy || !account) return;
  const flaw = (kind: Flaw['kind'], check: string, message: string, column?: string): Flaw => ({
    kind,
    check,
    ...(column !== undefined && { column }),
    at: ['card'],
    message: `${policy.card}: ${message}`,
  });

  for (const { key, check, needs } of account.unbound)
    yield flaw(
      'not-enforced',
      check,
      `"${key}" has no column to bind to. Add "bind: { ${needs}: [COLUMN] }", or set the threshold to false.`,
    );

  const required = new Set(table.mentions.flatMap(({ column, optional }) => (optional ? [] : column)));
  for (const { key, check, columns: wanted } of account.wanting) {
    const seen = [...(conduct?.checks.values() ?? [])].find(
      (each) => each.check === check.name && each.column === check.column,
    );
    const isMissing = (column: string): boolean =>
      seen
        ? seen.unknown === conduct?.windows && Boolean(seen.lastReason?.startsWith(UNBOUND))
        : !required.has(column) && !hasColumn(columns ?? [], column);
    const missing = wanted.filter(isMissing);
    if (missing.length === 0) continue;
    const list = missing.map((column) => `"${column}"`).join(' or ');
    const fix = `Add "bind: { ${missing[0]}: COLUMN }", or set the threshold to false.`;
    yield seen || columns
      ? flaw(
          'not-enforced',
          check.name,
          `"${key}" has no column to bind to: the table has no ${list}. ${fix}`,
          check.column,
        )
      : flaw(
          'blind',
          check.name,
          `"${key}" is unbound if the table has no column ${list}. To be sure, give lint the data. ${fix}`,
          check.column,
        );
  }

  for (const { key, check } of account.stepwise)
    yield flaw(
      'blind',
      check.name,
      `"${key}" cannot be rolled, and is judged on each step alone.`,
      check.column,
    );
  if (!table.gate && mayTake(policy, 'tag', 'quarantine', 'halt', 'halt_partition'))
    yield flaw(
      'not-enforced',
      'actions',
      'it tags, holds or halts rows, which needs "gate: true" on a table with windows.',
    );
  if (signs === false && (account.audit.includes('manifest') || mayTake(policy, 'rollback')))
    yield flaw(
      'blind',
      'releases',
      'it relies on signed releases, and there is no signing key here. Run "sentinel audit keygen".',
    );
};
