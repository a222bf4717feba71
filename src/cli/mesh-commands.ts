/** `mesh certify` and `mesh explain`. */
import { Console } from 'node:console';
import { existsSync } from 'node:fs';
import type { Certificate, OrderChange } from '../core/mesh/results.ts';
import { type CertifyOptions, certify } from '../jobs/mesh-certify.ts';
import type { ExplainOptions } from '../jobs/mesh-explain.ts';
import { type MeshOptions, usage } from '../jobs/mesh-options.ts';
import { filesByTable } from './flags.ts';
import { pairsOf } from './init-commands.ts';
import { renderCertificates, renderExplanation } from './render/mesh.ts';
import { Terminal } from './terminal.ts';

type Json = { readonly json?: boolean };
const DEFAULT_CONTRACT = 'sentinel.yaml';
const PARTING_MS = 500;

function begin(pairs: readonly string[], flags: MeshOptions & Json, wantsContract: boolean) {
  const terminal = new Terminal(flags.json ?? false);
  const { log, onProgress } = terminal;
  const found = wantsContract && flags.time === undefined && existsSync(DEFAULT_CONTRACT);
  const contract = flags.contract ?? (found ? DEFAULT_CONTRACT : undefined);
  // A command runs in a process group of its own, which Ctrl-C does not reach.
  const signal = (flags.score ?? flags.predict) === undefined ? undefined : terminal.stopSignal();
  if (flags.module !== undefined) globalThis.console = new Console(process.stderr);
  return { terminal, given: { log, onProgress, contract, signal, files: filesByTable(pairsOf(pairs)) } };
}

/** Results are shown even if writing them onto the graph then fails. */
async function finish(terminal: Terminal, job: Promise<unknown>, text: () => string[]): Promise<void> {
  await terminal.show(
    job.catch(() => {}),
    text,
    () => [],
  );
  // A model's module may leave a timer or a connection open.
  setTimeout(() => process.stdout.write('', () => process.exit()), PARTING_MS).unref();
  await job;
}

export async function certifyCommand(pairs: string[], flags: CertifyOptions & Json): Promise<void> {
  const { terminal, given } = begin(pairs, flags, (flags.model ?? flags.label) !== undefined);
  const results: (Certificate | OrderChange)[] = [];
  const onResult = (result: Certificate | OrderChange): void => {
    results.push(result);
    terminal.say(result, undefined);
  };
  await finish(terminal, certify({ ...flags, ...given, onResult }), () =>
    renderCertificates(results, terminal.style),
  );
}

type ExplainFlags = Omit<ExplainOptions, 'baseline'> & Json & Partial<Record<'baseline' | 'group', string[]>>;

export async function explainCommand(pairs: string[], flags: ExplainFlags): Promise<void> {
  const { explain } = await import('../jobs/mesh-explain.ts');
  const { terminal, given } = begin(pairs, flags, true);
  let text: string[] = [];
  const job = explain({
    ...flags,
    ...given,
    baseline: flags.baseline && filesByTable(pairsOf(flags.baseline)),
    groups: flags.group && Object.fromEntries(flags.group.map(groupOf)),
    onResult(result) {
      text = renderExplanation(result, terminal.style);
      terminal.say(result, undefined);
    },
  });
  await finish(terminal, job, () => text);
}

function groupOf(text: string): [string, string[]] {
  const [, name, feeds] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!name) throw usage(`--group is "${text}". Write it as NAME=a,b.`);
  return [name, feeds.split(',').map((feed) => feed.trim())];
}
