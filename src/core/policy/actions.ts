/** What a card can ask for at each severity. */
import type { Severity } from '../events.ts';

/** Each action, and the severities that can take it. S0 is only ever shown. */
export const ACTIONS = {
  warn: ['S1'],
  tag: ['S1', 'S2', 'S3'],
  degrade: ['S1', 'S2', 'S3'],
  shadow_reads: ['S1', 'S2', 'S3'],
  quarantine: ['S2', 'S3'],
  open_circuit: ['S2', 'S3'],
  rollback: ['S3'],
  freeze: ['S3'],
  halt: ['S3'],
  halt_partition: ['S3'],
} satisfies Record<string, Severity[]>;

export type Action = keyof typeof ACTIONS;

/** A card as it applies to one table. */
export interface Policy {
  readonly card: string;
  readonly actions: Partial<Record<Severity, readonly Action[]>>;
  /** The header `sentinel.weight` of tagged rows. */
  readonly weight: number;
  /** Whether the audit entries of windows that fired give the command to replay them. */
  readonly keepsReplay: boolean;
  /** Topics that get a copy of each audit entry. */
  readonly auditTopics: readonly string[];
}

export function actionsAt(policy: Policy | undefined, severities: readonly Severity[]): Action[] {
  return [...new Set(severities.toSorted().flatMap((severity) => policy?.actions[severity] ?? []))];
}

export function mayTake(policy: Policy | undefined, ...actions: Action[]): boolean {
  return actionsAt(policy, ['S1', 'S2', 'S3']).some((action) => actions.includes(action));
}
