import { lintTable } from '../core/lint/registry.ts';
import type { LintFinding } from '../core/lint/rule.ts';
import { type ContractOptions, loadContract } from './workspace.ts';

export type LintOptions = ContractOptions;

export interface LintResult {
  readonly type: 'lint';
  readonly findings: LintFinding[];
  /** How many checks were examined. */
  readonly checks: number;
  /** Whether any finding is worse than a blind spot. */
  readonly critical: boolean;
}

/** Names the checks of a contract that can never fire, or always do. */
export async function lint(options: LintOptions): Promise<LintResult> {
  const contract = await loadContract(options.contract);
  const tables = [...contract.tables.values()];
  const findings = tables.flatMap((table) => lintTable({ contract, table }));
  const checks = tables.reduce((sum, table) => sum + table.checks.length, 0);
  return { type: 'lint', findings, checks, critical: findings.some(({ kind }) => kind !== 'blind') };
}
