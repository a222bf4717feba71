import { setImmediate as yieldTurn } from 'node:timers/promises';
import { scanFiles, type TableFile } from '../codecs/files/index.ts';
import { type Contract, tableOf } from '../core/contract/contract.ts';
import { planOf, type Table } from '../core/contract/table.ts';
import { newsOf } from '../core/counts/parent.ts';
import { freshScript } from '../core/engine/decisions.ts';
import { StraySurvey } from '../core/engine/stray-survey.ts';
import { TableEngine } from '../core/engine/table-engine.ts';
import { Tally } from '../core/engine/tally.ts';
import { SentinelError } from '../core/errors.ts';
import type { Summary } from '../core/events.ts';
import type { ParentKeys } from '../core/keys/parent-index.ts';
import { unenforcedNotices } from '../core/odcs/wording.ts';
import { addSeedKeys } from '../runtime/seed-keys.ts';
import { type FileAudit, type FileAuditOptions, withFileAudit } from './audit-files.ts';
import { type FilesOptions, openFiles, tablesWithFiles, withFiles } from './files.ts';
import { type HtmlOptions, type JunitOptions, withReports } from './reports.ts';
import { withLineage } from './with-lineage.ts';
import {
  type BusOptions,
  type ContractOptions,
  commandLine,
  type Listeners,
  loadContract,
} from './workspace.ts';

export type CheckOptions = ContractOptions &
  FilesOptions &
  FileAuditOptions &
  HtmlOptions &
  JunitOptions &
  Pick<BusOptions, 'log'> &
  Listeners & {
    /** The command that alerts give for checking again. Default: `sentinel check` with these files. */
    readonly replay?: string;
    /** The files may stop in mid-window, so volume and freshness are not judged in a table's last one. */
    readonly openEnded?: boolean;
  };

interface Scanned {
  readonly engine: TableEngine;
  readonly keys: readonly ParentKeys[];
}

/** Judges files, and keeps no state. */
export function check(options: CheckOptions): Promise<Summary> {
  return withFiles(options, () =>
    withReports(options, async (report) => {
      const contract = await loadContract(options.contract, true);
      return withLineage(contract, options, () => report(contract, (heard) => checkTables(contract, heard)));
    }),
  );
}

async function checkTables(contract: Contract, options: CheckOptions): Promise<Summary> {
  for (const notice of unenforcedNotices(contract)) options.onEvent?.(notice);
  const sources = [];
  for (const { table, paths } of tablesWithFiles(contract, options)) {
    sources.push({ table, paths, files: await openFiles(contract, table, paths) });
  }
  const scanned = new Map<string, Scanned>();
  for (const { table, files } of sources)
    scanned.set(table.name, await scanTable(contract, table, files, options));

  const tally = new Tally();
  for (const { engine } of scanned.values()) {
    for (const [parent, index] of engine.parents) {
      await addSeedKeys(contract, tableOf(contract, parent), index);
      for (const keys of scanned.get(parent)?.keys ?? []) index.add(keys);
    }
    const { table } = engine;
    const paths = sources.flatMap((source) => (source.table === table ? source.paths : []));
    await withFileAudit(
      { contract, table, paths },
      options,
      () => replayCommandOf(options),
      (audit) => judgeAll(engine, tally, options, audit),
    );
  }
  return tally.summary(contract.tables.keys());
}

async function scanTable(
  contract: Contract,
  table: Table,
  files: readonly TableFile[],
  options: CheckOptions,
  survey = new StraySurvey(table.reads.length),
): Promise<Scanned> {
  const nowMs = Date.now();
  const scripts = files.map(() => freshScript(0, table.rules, null, false));
  const engine = new TableEngine(
    contract,
    table,
    { closedThroughMs: null, scripts, judge: null },
    {
      source: 'file',
      replayCommand: () => replayCommandOf(options),
      trusts: (timeMs) => timeMs <= nowMs && survey.trusts(timeMs),
      onBooked: (booked) => survey.note(booked, nowMs),
    },
  );

  const keys: ParentKeys[] = [];
  const task = `reading ${table.name}`;
  await scanFiles(files, planOf(table.reads, table.rules), {
    onBlock(partition, block) {
      if (table.asParent) keys.push(newsOf(table, block, table.reads.length));
      engine.ingest(partition, block, nowMs);
    },
    onBytes: (partition, done) =>
      options.onProgress?.({ task, done, total: files[partition].bytes, unit: 'bytes' }),
  });
  for (const partition of files.keys()) engine.raise(partition, -Infinity, nowMs);
  if (survey.widen()) return scanTable(contract, table, files, options, survey);

  const last = engine.windows.lastIndex;
  if (last === undefined && engine.windows.hasUnplaced) {
    throw new SentinelError(
      'file',
      `${[options.files[table.name]].flat().join(', ')}: no row has a usable time in "${table.rules.time}". ` +
        'Times should look like 2024-03-01T12:00:00Z, and not lie in the future. Check the "time" setting.',
    );
  }
  if (last !== undefined && !table.static) {
    for (const partition of files.keys()) engine.raise(partition, table.grid.startOf(last + 1), nowMs);
  }
  return { engine, keys };
}

function replayCommandOf({ contract, files, openEnded, replay }: CheckOptions): string {
  const given = Object.entries(files).flatMap(([name, paths]) =>
    [paths].flat().map((path) => `${name}=${path}`),
  );
  const source = typeof contract === 'string' ? contract : 'sentinel.yaml';
  return replay ?? commandLine(['check', '-c', source, ...(openEnded ? ['--open-ended'] : []), ...given]);
}

/** Listeners that write get a turn to drain after this many windows. */
const WINDOWS_PER_TURN = 1000;

async function judgeAll(
  engine: TableEngine,
  tally: Tally,
  { onEvent, onProgress, openEnded }: CheckOptions,
  audit: FileAudit,
): Promise<void> {
  const { table, windows } = engine;
  const track = tally.track(table.name);
  const total = (windows.lastIndex ?? 0) - (windows.firstIndex ?? 0) + 1;
  // Rows that bear only their day or month say nothing of where in it the file stops.
  const last = windows.lastIndex;
  const cut =
    openEnded && last !== undefined && engine.latestMs > table.grid.startOf(last) ? last : undefined;
  engine.tieOut();
  for (let done = 0; ; done++) {
    const window = engine.readyWindow();
    if (table.static ? done > 0 : window === undefined) break;
    const attestation = audit.attest?.(window ?? 0);
    const { events } =
      window === undefined
        ? engine.revise(0, false, attestation)
        : engine.close(window, { idle: false, backfill: false, cutShort: window === cut, attestation });
    audit.record?.(events, engine.stance);
    for (const event of events) {
      tally.add(event);
      onEvent?.(event);
    }
    onProgress?.({ task: `judging ${table.name}`, done, total, unit: 'windows' });
    if (done % WINDOWS_PER_TURN === 0) await yieldTurn();
  }
  if (!table.static) track(engine.tieOut());
}
