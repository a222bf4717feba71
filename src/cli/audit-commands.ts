/** `audit`, `trusted`, `resume` and `rollback`. */
import { SentinelError } from '../core/errors.ts';
import * as jobs from '../index.ts';
import { filesByTable } from './flags.ts';
import * as views from './render/audit.ts';
import { renderSummary } from './render/index.ts';
import type { RenderOptions } from './render/text.ts';
import { Terminal } from './terminal.ts';

type Flags<Options> = Options & { json?: boolean };

function show<Options extends object, Result>(
  flags: Flags<Options>,
  job: (options: Options) => Promise<Result>,
  view: (result: Result, style: RenderOptions) => string,
  lines = (result: Result): unknown[] => [result].flat(),
): Promise<Result> {
  const terminal = new Terminal(flags.json ?? false);
  return terminal.show(
    job({ ...flags, log: terminal.log }),
    (result) => [view(result, terminal.style)],
    lines,
  );
}

export async function verifyCommand(flags: Flags<jobs.AuditOptions>): Promise<void> {
  const lines = ({ chains, ...whole }: jobs.AuditVerification) => [...chains, whole];
  const { intact } = await show(flags, jobs.verifyAudit, views.renderVerification, lines);
  process.exitCode = intact ? 0 : 1;
}

export async function logCommand(flags: Flags<jobs.AuditLogOptions>): Promise<void> {
  await show(flags, jobs.auditLog, views.renderEntries);
}

export async function releasesCommand(flags: Flags<jobs.AuditOptions>): Promise<void> {
  await show(flags, jobs.listReleases, views.renderReleases);
}

export async function exportCommand(flags: Flags<jobs.AuditOptions & { to: string }>): Promise<void> {
  await show(flags, jobs.exportAudit, views.renderExport);
}

export async function keygenCommand(flags: Flags<{ contract: string }>): Promise<void> {
  await show(flags, jobs.createAuditKeys, views.renderKeys);
}

export async function trustedCommand(flags: Flags<jobs.AuditOptions>): Promise<void> {
  const standings = await show(flags, jobs.trusted, views.renderStandings);
  process.exitCode = standings.some(({ severity }) => severity === 'S2' || severity === 'S3') ? 1 : 0;
}

export async function resumeCommand(flags: Flags<jobs.DecisionOptions>): Promise<void> {
  await show(flags, jobs.resume, views.renderDecision);
}

export async function rollbackCommand(flags: Flags<jobs.DecisionOptions>): Promise<void> {
  await show(flags, jobs.rollback, views.renderDecision);
}

export async function sealCommand(args: string[], flags: Flags<jobs.AuditOptions>): Promise<void> {
  if (args.length === 1 && !args[0].includes('=')) {
    await show({ ...flags, table: args[0] }, jobs.seal, views.renderDecision);
    return;
  }
  if (flags.brokers) throw new SentinelError('usage', 'Files are sealed in a folder. Drop --brokers.');
  const terminal = new Terminal(flags.json ?? false);
  const { onEvent, onProgress, style } = terminal;
  const manifests: jobs.Manifest[] = [];
  const job = jobs.check({
    contract: flags.contract,
    files: filesByTable(args),
    audit: flags.dir,
    seal: true,
    onManifest: (manifest) => manifests.push(manifest),
    onEvent,
    onProgress,
  });
  const { critical } = await terminal.show(
    job,
    (summary) => [
      terminal.renderReport(),
      renderSummary(summary, style),
      views.renderReleases(manifests, style),
    ],
    (summary) => [...manifests, summary],
  );
  process.exitCode = critical ? 1 : 0;
}
