/** `lint`, `backtest` and `drill`. */
import * as jobs from '../index.ts';
import { renderLint } from './render/lint.ts';
import { Terminal } from './terminal.ts';

export async function lintCommand(flags: jobs.LintOptions & { json?: boolean }): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const { critical } = await terminal.show(
    jobs.lint(flags),
    (result) => renderLint(result, terminal.style),
    ({ findings, ...totals }) => [...findings, { ...totals, findings: findings.length }],
  );
  process.exitCode = critical ? 1 : 0;
}
