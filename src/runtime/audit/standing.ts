import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import { actionsAt } from '../../core/policy/actions.ts';
import { severitiesInForce } from '../../core/policy/stance.ts';
import { iso } from '../../core/time/duration.ts';
import type { LedgerState } from './ledger.ts';
import type { Standing } from './records.ts';

export function standingOf({ name }: Contract, table: Table, state: LedgerState, nowMs: number): Standing {
  const { status, warned, stance, frozen, trusted } = state;
  const severities = severitiesInForce(stance, warned);
  const held = status === 'CRITICAL' ? status : 'QUARANTINED';
  return {
    type: 'standing',
    name,
    table: table.name,
    at: iso(nowMs),
    status: stance.severities.length > 0 ? held : status && (warned ? 'WARN' : 'OK'),
    severity: severities.at(-1) ?? null,
    actions: actionsAt(table.policy, severities),
    halted: stance.halted,
    frozen,
    trusted,
  };
}
