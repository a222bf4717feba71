/** `lineage` and its subcommands. */
import { SentinelError } from '../core/errors.ts';
import { leakage, lineage } from '../jobs/lineage.ts';
import { type PublishOptions, publishLineage } from '../jobs/lineage-publish.ts';
import { renderLeakage, renderLineage, renderPublished } from './render/lineage.ts';
import { Terminal } from './terminal.ts';

interface Flags {
  readonly contract: string;
  readonly json?: boolean;
}

export async function lineageCommand(name: string | undefined, flags: Flags): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  await terminal.show(lineage({ ...flags, name, log: terminal.log }), (graph) => [
    renderLineage(graph, terminal.style),
  ]);
}

export async function leakageCommand(
  names: string[],
  flags: Flags & { cutoff: string; allow?: string[]; changed?: string[] },
): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const pairs = (flags.changed ?? []).map((pair) => {
    const [, name, time] = /^(.+)=([^=]+)$/.exec(pair) ?? [];
    if (!name) throw new SentinelError('usage', `--changed takes NAME=TIME, not "${pair}".`);
    return [name, time];
  });
  const job = leakage({ ...flags, names, changed: Object.fromEntries(pairs), log: terminal.log });
  const { leaking } = await terminal.show(job, (result) => [renderLeakage(result, terminal.style)]);
  process.exitCode = +(leaking.length > 0);
}

export async function publishCommand(file: string | undefined, flags: Flags & PublishOptions): Promise<void> {
  const ends = flags.untilEnd || file !== undefined;
  const terminal = new Terminal(flags.json ?? false, !ends);
  const signal = terminal.stopSignal();
  const job = publishLineage({ ...flags, file, signal, log: terminal.log });
  const { ok } = await terminal.show(job, (result) => [renderPublished(result)]);
  if (ends) signal.throwIfAborted();
  process.exitCode = ok ? 0 : 2;
}
