import type { Conduct } from '../core/backtest/conduct.ts';
import type { Contract } from '../core/contract/contract.ts';
import { isGrave, lintTable } from '../core/lint/registry.ts';
import type { LintFinding } from '../core/lint/rule.ts';
import { hasSigner } from '../runtime/audit/keys.ts';
import { declaredColumns } from '../runtime/schemas/declared-columns.ts';
import { type HistoryOptions, judgeHistory, withHistory } from './history.ts';
import { loadContract } from './workspace.ts';

export interface LintOptions extends HistoryOptions {
  /** Also judge the topics' history. Files, or brokers, imply it. */
  readonly history?: boolean;
}

export interface LintResult {
  readonly type: 'lint';
  readonly findings: LintFinding[];
  /** How many checks were examined. */
  readonly checks: number;
  /** The tables whose history was judged. */
  readonly judged: string[];
  /** Whether any finding is worse than a blind spot. */
  readonly critical: boolean;
}

/** Names the checks of a contract that can never fire, or always do. */
export async function lint(options: LintOptions): Promise<LintResult> {
  if (!options.history && !options.brokers && Object.keys(options.files ?? {}).length === 0)
    return examine(await loadContract(options.contract), new Map());
  return withHistory(options, async (history) => {
    const conducts = new Map<string, Conduct>();
    for (const [name, recording] of history.recordings)
      conducts.set(name, await judgeHistory(history, recording, options));
    return examine(history.contract, conducts);
  });
}

export function examine(contract: Contract, conducts: ReadonlyMap<string, Conduct>): LintResult {
  const tables = [...contract.tables.values()];
  const findings = tables.flatMap((table) =>
    lintTable({
      contract,
      table,
      conduct: conducts.get(table.name),
      columns: table.policy && declaredColumns(table),
      signs: hasSigner(contract),
    }),
  );
  const checks = tables.reduce((sum, table) => sum + table.checks.length, 0);
  return { type: 'lint', findings, checks, judged: [...conducts.keys()], critical: findings.some(isGrave) };
}
