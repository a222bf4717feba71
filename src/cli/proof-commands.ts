/** `backtest`, `drill` and `lint`. */
import type { SentinelEvent } from '../core/events.ts';
import { type BacktestOptions, backtest } from '../jobs/backtest.ts';
import { type DrillOptions, drill } from '../jobs/drill.ts';
import { type LintOptions, lint } from '../jobs/lint.ts';
import { filesByTable } from './flags.ts';
import { pairsOf } from './init-commands.ts';
import { renderBacktest } from './render/backtest.ts';
import { renderDrill } from './render/drill.ts';
import { renderLint } from './render/lint.ts';
import { Terminal } from './terminal.ts';

type Json = { readonly json?: boolean };

function begin(pairs: readonly string[], { json = false }: Json) {
  const terminal = new Terminal(json);
  const { log, onProgress, style } = terminal;
  return { terminal, style, given: { log, onProgress, files: filesByTable(pairsOf(pairs)) } };
}

export async function backtestCommand(pairs: string[], flags: BacktestOptions & Json): Promise<void> {
  const { terminal, style, given } = begin(pairs, flags);
  const onEvent = (event: SentinelEvent): void => {
    if (flags.json && event.type === 'alert') terminal.onEvent(event);
  };
  const { critical } = await terminal.show(
    backtest({ ...flags, ...given, onEvent }),
    (result) => [renderBacktest(result, style)],
    ({ tables, proposals, ...totals }) => [
      ...tables.flatMap(({ checks, ...table }) => [...checks, table]),
      ...proposals,
      totals,
    ],
  );
  process.exitCode = critical ? 1 : 0;
}

type DrillFlags = DrillOptions & Json & Partial<Record<'table' | 'accident' | 'column', string[]>>;

export async function drillCommand(pairs: string[], flags: DrillFlags): Promise<void> {
  const { terminal, style, given } = begin(pairs, flags);
  const { critical } = await terminal.show(
    drill({ ...flags, ...given, tables: flags.table, accidents: flags.accident, columns: flags.column }),
    (result) => renderDrill(result, style),
    ({ tables, findings, ...totals }) => [
      ...tables.flatMap(({ accidents, ...table }) => [...accidents, table]),
      ...findings,
      totals,
    ],
  );
  process.exitCode = critical ? 1 : 0;
}

export async function lintCommand(pairs: string[], flags: LintOptions & Json): Promise<void> {
  const { terminal, style, given } = begin(pairs, flags);
  const { critical } = await terminal.show(
    lint({ ...flags, ...given }),
    (result) => renderLint(result, style),
    ({ findings, ...totals }) => [...findings, { ...totals, findings: findings.length }],
  );
  process.exitCode = critical ? 1 : 0;
}
