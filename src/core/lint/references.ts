/** A reference proves nothing when it comes from the producer that is being checked. */
import type { Check } from '../checks/check.ts';
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import type { LintRule } from './rule.ts';

/** Why a mistake in one table would be in the other too. Undefined if nothing says so. */
function sharedOrigin(contract: Contract, table: Table, other: Table): string | undefined {
  if (other.topic === table.topic) return other === table ? 'is the same table' : 'reads the same topic';
  for (let each = other.settings.from; each !== undefined; each = contract.tables.get(each)?.settings.from) {
    if (each === table.name) return `is made from ${table.name}`;
  }
  const { producer } = table.settings;
  return producer !== undefined && producer === other.settings.producer
    ? `comes from ${producer} too`
    : undefined;
}

/** Whether a check takes its row count from the producer whose rows it counts. */
export function countsWithProducer(_: Contract, { mentions }: Table, check: Check): boolean {
  return check.name === 'completeness' && mentions.some(({ at }) => at.includes('declared', 2));
}

export const ownReference: LintRule = function* ({ contract, table }) {
  for (const [at, { columns, to }] of table.settings.references.entries()) {
    const parent = contract.tables.get(to);
    const origin = parent && sharedOrigin(contract, table, parent);
    if (!origin) continue;
    const place = { check: 'orphans', column: columns.join(), at: ['references', at] };
    const advice = 'Refer to a table that something else writes.';
    if (parent.topic !== table.topic) {
      const message = `${to} ${origin}, so a wrong key that is written to both passes. ${advice}`;
      yield { kind: 'blind', ...place, message };
    } else if (parent.key?.join() === columns.join()) {
      yield {
        kind: 'never-fires',
        ...place,
        message: `${to} ${origin}, so each row is its own parent. ${advice}`,
      };
    }
  }
};
