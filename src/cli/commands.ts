/** Each command: from flags to a job, and from its result to output and an exit status. */
import { INCIDENT_KINDS } from '../../producers/estate/index.ts';
import * as jobs from '../index.ts';
import { loginName } from '../runtime/audit/who.ts';
import { filesByTable } from './flags.ts';
import {
  renderCleanReader,
  renderDifferences,
  renderDoctor,
  renderProduced,
  renderRelease,
  renderReplay,
  renderScorecard,
  renderStatus,
  renderSummary,
} from './render/index.ts';
import { Terminal } from './terminal.ts';
import { dashboardLine } from './web-commands.ts';

interface Flags {
  readonly contract: string;
  readonly brokers?: string[];
  readonly json?: boolean;
}

function setStatus(critical: boolean): void {
  process.exitCode = critical ? 1 : 0;
}

function begin(flags: Pick<Flags, 'json'>, live = false) {
  const terminal = new Terminal(flags.json ?? false, live);
  const { log, onEvent, onProgress, style } = terminal;
  return { terminal, style, listeners: { log, onEvent, onProgress } };
}

type DemoFlags = Omit<Flags, 'contract'> &
  jobs.DemoOptions & { volWarn?: number } & { [Flag in `p${Capitalize<string>}`]?: number };

export async function demoCommand(flags: DemoFlags): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  const probabilities = Object.fromEntries(
    INCIDENT_KINDS.map((kind) => [
      kind,
      flags[`p${kind[0].toUpperCase()}${kind.slice(1)}` as `p${Capitalize<string>}`],
    ]),
  );
  let where: string | undefined;
  const card = await jobs
    .demo({
      ...flags,
      ...listeners,
      probabilities,
      serve: flags.serve || flags.listen !== undefined,
      volumeWarn: flags.volWarn,
      signal: terminal.stopSignal(),
      onListening(url) {
        where = url;
        terminal.say({ type: 'listening', url }, dashboardLine(url));
      },
      onScored: (result) =>
        void terminal.show(Promise.resolve(result), () => [
          terminal.renderReport(),
          renderScorecard(result, style),
          renderCleanReader(result.cleanReader, style),
          where ? dashboardLine(where) : '',
        ]),
    })
    .finally(() => terminal.end());
  setStatus(card.statuses.CRITICAL > 0);
}

export async function checkCommand(pairs: string[], flags: Flags): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  const job = jobs.check({ ...flags, ...listeners, files: filesByTable(pairs) });
  setStatus(
    (await terminal.show(job, (summary) => [terminal.renderReport(), renderSummary(summary, style)]))
      .critical,
  );
}

export async function produceCommand(
  pairs: string[],
  flags: Flags & Pick<jobs.ProduceOptions, 'partitions'>,
): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  await terminal.show(
    jobs.produce({ ...flags, ...listeners, files: filesByTable(pairs) }),
    (tables) => [renderProduced(tables, style)],
    (tables) => tables.map((table) => ({ type: 'produced', ...table })),
  );
}

export async function runCommand(
  flags: Flags & Pick<jobs.RunOptions, 'untilEnd' | 'only' | 'listen'>,
): Promise<void> {
  const { terminal, style, listeners } = begin(flags, !flags.untilEnd);
  const signal = terminal.stopSignal();
  const job = jobs.run({ ...flags, ...listeners, signal });
  setStatus(
    (await terminal.show(job, (summary) => [terminal.renderReport(), renderSummary(summary, style)]))
      .critical,
  );
  if (flags.untilEnd) signal.throwIfAborted();
}

export async function replayCommand(
  flags: Flags & Omit<jobs.ReplayOptions, 'diff'> & { diff?: string | true },
): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  const diff = flags.diff === true ? flags.contract : flags.diff;
  const result = await terminal.show(
    jobs.replay({ ...flags, ...listeners, diff }),
    (replayed) => [
      diff && replayed.windows > 0 ? '' : terminal.renderReport(),
      renderDifferences(replayed.differences, style),
      renderReplay(replayed, flags, style),
    ],
    ({ differences, ...totals }) => [...differences, { ...totals, differences: differences.length }],
  );
  setStatus(result.critical);
}

export async function statusCommand(flags: Flags): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  setStatus(
    (await terminal.show(jobs.status({ ...flags, ...listeners }), (estate) => [renderStatus(estate, style)]))
      .critical,
  );
}

export async function doctorCommand(
  flags: Flags & jobs.DoctorOptions & { commands?: boolean },
): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  if (flags.commands) {
    await terminal.show(
      jobs.setupCommands({ ...flags, ...listeners }),
      (lines) => [lines.join('\n')],
      (lines) => lines.map((line) => ({ type: 'command', line })),
    );
    return;
  }
  const { healthy } = await terminal.show(
    jobs.doctor({ ...flags, ...listeners }),
    (report) => [renderDoctor(report, style)],
    ({ diagnoses, ...verdict }) => [...diagnoses, verdict],
  );
  process.exitCode = healthy ? 0 : 2;
}

type ReleaseFlags = Flags & Partial<jobs.ReleaseOptions> & { window?: string[]; all?: boolean };

export async function releaseCommand(table: string, flags: ReleaseFlags): Promise<void> {
  const { terminal, style, listeners } = begin(flags);
  const who = flags.who ?? loginName();
  const request = { table, who, why: flags.why ?? '', windows: flags.all ? ('all' as const) : flags.window };
  await terminal.show(jobs.release({ ...flags, ...listeners, ...request }), (result) => [
    renderRelease(result, style),
  ]);
}
