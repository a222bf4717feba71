/** `init`, and `check` where there is no contract. */
import { tableNameOfFile } from '../core/profile/names.ts';
import * as jobs from '../index.ts';
import { inferContract } from '../jobs/init.ts';
import { withReports } from '../jobs/reports.ts';
import { commandLine } from '../jobs/workspace.ts';
import { filesByTable } from './flags.ts';
import { renderSummary } from './render/index.ts';
import { renderInferred } from './render/inferred.ts';
import { Terminal } from './terminal.ts';

type InitFlags = Omit<jobs.InitOptions, 'output'> & { output: string; topic?: string[]; json?: boolean };

/** The "=" of a folder such as lake/day=1 names no table. */
export function pairsOf(args: readonly string[]): string[] {
  return args.map((arg) => (/^[\w.-]+=./s.test(arg) ? arg : `${tableNameOfFile(arg)}=${arg}`));
}

export async function initCommand(args: string[], flags: InitFlags): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const { log, onProgress, style } = terminal;
  const pairs = pairsOf(args);
  const output = flags.output === '-' ? undefined : flags.output;
  const job = jobs.init({
    ...flags,
    log,
    onProgress,
    output,
    files: filesByTable(pairs),
    topics: flags.topic,
  });
  await terminal.show(job, (result) => {
    if (output === undefined) return [result.text.trimEnd()];
    const next = commandLine(
      flags.topic ? ['run', '-c', output] : ['check', '-c', output, '--open-ended', ...pairs],
    );
    return [renderInferred(result, `Wrote ${output}`, `Read its comments, then: ${next}`, style)];
  });
}

export async function guessCommand(
  args: string[],
  flags: { json?: boolean; timezone?: string; html?: string; junit?: string },
): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const { onEvent, onProgress, style } = terminal;
  const files = filesByTable(pairsOf(args));
  const given = [...(flags.timezone ? ['--timezone', flags.timezone] : []), ...args];
  const inferred = await terminal.show(
    inferContract({ files, timezone: flags.timezone, onProgress }, 'to check once').catch((error) =>
      withReports(flags, () => Promise.reject<never>(error)),
    ),
    (result) => {
      const keep = `To keep these choices and edit them: ${commandLine(['init', ...given])}`;
      return [`${renderInferred(result, 'No contract, so this was assumed', keep, style)}\n`];
    },
  );
  const replay = commandLine(['check', ...given]);
  const job = jobs.check({
    contract: inferred.contract,
    files,
    replay,
    openEnded: true,
    html: flags.html,
    junit: flags.junit,
    onEvent,
    onProgress,
  });
  const summary = await terminal.show(job, (result) => [
    terminal.renderReport(),
    renderSummary(result, style),
  ]);
  process.exitCode = summary.critical ? 1 : 0;
}
