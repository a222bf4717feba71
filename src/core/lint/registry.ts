import { cardRules } from '../cards/lint.ts';
import { standardRules } from '../odcs/wording.ts';
import { assertionLimits } from './assertions.ts';
import { alwaysRed, neverJudged } from './history.ts';
import { noHistory, sourceRules } from './nature.ts';
import { ownReference, rowCount } from './references.ts';
import type { LintFinding, LintRule, Subject } from './rule.ts';
import { noTolerance, tolerance } from './tolerance.ts';

/** Each rule by its name. Of two findings that say the same of one check, the earlier rule's is kept. */
const LINT_RULES: Record<string, LintRule> = {
  tolerance,
  'no-tolerance': noTolerance,
  'assertion-limits': assertionLimits,
  'own-reference': ownReference,
  'row-count': rowCount,
  'no-history': noHistory,
  source: sourceRules,
  card: cardRules,
  odcs: standardRules,
  'never-judged': neverJudged,
  'always-red': alwaysRed,
};

export function isGrave({ kind }: LintFinding): boolean {
  return kind !== 'blind';
}

export function lintTable(subject: Subject): LintFinding[] {
  const { contract, table } = subject;
  const all = Object.entries(LINT_RULES).flatMap(([rule, examine]) =>
    [...examine(subject)].map(({ at, ...flaw }): LintFinding => {
      const where = contract.locate(['tables', table.name, ...at]);
      return { type: 'finding', rule, table: table.name, ...flaw, where };
    }),
  );
  const alike = (a: LintFinding, b: LintFinding): boolean =>
    (a.kind === b.kind || (a.kind === 'not-enforced' && b.kind === 'never-fires')) &&
    a.check === b.check &&
    a.column === b.column;
  return all.filter((finding) => all.find((other) => alike(other, finding))?.rule === finding.rule);
}
