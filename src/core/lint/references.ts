/** A reference proves nothing when it comes from the producer that is being checked. */
import type { Check } from '../checks/check.ts';
import type { Completeness } from '../checks/completeness.ts';
import { percent } from '../checks/wording.ts';
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import type { LintRule } from './rule.ts';
import { flawOf, valueAt } from './settings.ts';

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

function completenessOf({ settings }: Table, { name, scope }: Check): Completeness | undefined {
  return name === 'completeness' ? (valueAt(settings, scope?.at ?? []) as Completeness) : undefined;
}

/** How a check takes its row count from the producer whose rows it counts. Undefined if it does not. */
export function countsWithProducer(contract: Contract, table: Table, check: Check): string | undefined {
  const { declared, table: name = '', count } = completenessOf(table, check) ?? {};
  if (declared !== undefined) return `${declared} is the producer's own declaration`;
  const other = contract.tables.get(name);
  if (!other) return undefined;
  const origin = sharedOrigin(contract, table, other);
  if (origin) return `${name} ${origin}`;
  const independent = table.settings.producer !== undefined && other.settings.producer !== undefined;
  return count === undefined || independent
    ? undefined
    : `${name}.${count} is taken for the producer's own declaration, unless each table names its "producer"`;
}

export const rowCount: LintRule = function* ({ contract, table }) {
  for (const check of table.checks) {
    const entry = completenessOf(table, check);
    if (!entry) continue;
    const own = countsWithProducer(contract, table, check);
    const other = contract.tables.get(entry.table ?? '');
    const allowed = entry.warn ?? entry.tolerance ?? 0;
    if (
      other?.topic === table.topic &&
      other.rules.time === table.rules.time &&
      !entry.count &&
      !entry.where
    ) {
      yield flawOf(
        'never-fires',
        check,
        `${own}, so the two counts are one. Compare with a table that something else writes.`,
      );
    } else if (own) {
      const why = `${own}, so it can never fire on rows that the producer itself loses or repeats.`;
      yield flawOf('blind', check, `${why} It guards the way from there. Add an independent count.`);
    } else if (allowed >= 1) {
      yield flawOf(
        'blind',
        check,
        `It allows ${percent(allowed)}, so it stays green when every row is lost. Lower the tolerance.`,
      );
    } else if (table.settings.source === 'log' && entry.rows !== undefined) {
      yield flawOf(
        'blind',
        check,
        'A log has no expected row count, so this number cannot show that rows are missing. Leave that to volume.',
      );
    }
  }
};

export const ownReference: LintRule = function* ({ contract, table }) {
  for (const [at, { columns, to }] of table.settings.references.entries()) {
    const parent = contract.tables.get(to);
    const origin = parent && sharedOrigin(contract, table, parent);
    if (!origin) continue;
    const place = { check: 'orphans', column: columns.join(), at: ['references', at] };
    const advice = 'Refer to a table that something else writes.';
    if (parent.topic !== table.topic) {
      const message = `${to} ${origin}, so it can never fire on a wrong key that is written to both. ${advice}`;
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
