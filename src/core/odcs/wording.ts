import type { Contract } from '../contract/contract.ts';
import type { Notice } from '../events.ts';
import type { LintRule } from '../lint/rule.ts';
import type { UnenforcedRule } from './translate.ts';

export function unenforcedInWords({ rule, column, why, where }: UnenforcedRule): string {
  return `Not enforced: ${rule}${column === undefined ? '' : ` on ${column}`} (${where}): ${why}.`;
}

/** A rule on the whole contract is listed with its first table. */
function rulesOf({ unenforced = [], tables }: Contract, table: string): UnenforcedRule[] {
  const [first] = tables.keys();
  return unenforced.filter((rule) => (rule.table ?? first) === table);
}

/** For the start of a command that judges. */
export function unenforcedNotices(contract: Contract): Notice[] {
  const { name, tables } = contract;
  return [...tables.keys()].flatMap((table) =>
    rulesOf(contract, table).map((rule, at): Notice => {
      const id = `${name}/${table}/not-enforced/${at}`;
      return { type: 'notice', id, name, table, code: 'not-enforced', message: unenforcedInWords(rule) };
    }),
  );
}

export const standardRules: LintRule = ({ contract, table }) =>
  rulesOf(contract, table.name).map((rule) => ({
    kind: 'not-enforced',
    check: rule.rule,
    column: rule.column,
    at: [],
    message: unenforcedInWords(rule),
  }));
