import { setImmediate as yieldTurn } from 'node:timers/promises';
import { type CheckName, type Conduct, nameOfCheck } from '../core/backtest/conduct.ts';
import type { Span } from '../core/backtest/take.ts';
import type { Check } from '../core/checks/check.ts';
import { hasColumn, tableOf } from '../core/contract/contract.ts';
import type { SourceKind } from '../core/contract/pipeline.ts';
import type { Table } from '../core/contract/table.ts';
import { suggest } from '../core/contract/values.ts';
import { ACCIDENTS, type AccidentName, whyNot } from '../core/drill/accidents.ts';
import { stageOf, witnessesOf } from '../core/drill/pipeline.ts';
import { ALL_TIME, type Scene, setScenes } from '../core/drill/scene.ts';
import { type DrilledAccident, drillAccident } from '../core/drill/search.ts';
import { StartFinder } from '../core/drill/starts.ts';
import { Survey } from '../core/drill/survey.ts';
import { Rehearsal } from '../core/drill/trial.ts';
import { SentinelError } from '../core/errors.ts';
import { isGrave } from '../core/lint/registry.ts';
import type { LintFinding } from '../core/lint/rule.ts';
import { MANIFEST_SIGNED } from '../core/policy/attestation.ts';
import { iso } from '../core/time/duration.ts';
import { DrillColumns } from './drill-columns.ts';
import { type HistoryOptions, judgeHistory, type OpenHistory, withHistory } from './history.ts';
import { examine } from './lint.ts';
import { type HtmlOptions, withReports } from './reports.ts';

const DEFAULT_WINDOWS = 12;

/** `onEvent` hears the undisturbed run only. */
export interface DrillOptions extends HistoryOptions, HtmlOptions {
  /** Only these tables have accidents. The others still judge. Default: all that have a history. */
  readonly tables?: readonly string[];
  readonly accidents?: readonly string[];
  /** Where accidents in a column strike. Default: the columns that the contract names. */
  readonly columns?: readonly string[];
  /** How many windows an accident lasts, if the history is long enough. Default 12. */
  readonly windows?: number;
}

export interface DrilledTable {
  readonly type: 'table';
  readonly table: string;
  readonly source: SourceKind | null;
  readonly stage: number;
  /** When accidents began, and for how many windows. Empty and null for a static table. */
  readonly starts: string[];
  readonly windows: number | null;
  readonly accidents: DrilledAccident[];
  readonly skipped: { accident: AccidentName; why: string }[];
  /** Columns that no check reads. */
  readonly unwatched: string[];
  /** Checks that no accident made fire. Empty unless every accident was tried in every table and column. */
  readonly silent: CheckName[];
}

export interface DrillResult {
  readonly type: 'drill';
  readonly tables: DrilledTable[];
  readonly findings: LintFinding[];
  readonly unread: string[];
  readonly paged: number;
  readonly warned: number;
  readonly missed: number;
  /** Whether an accident was missed, or a check can never fire or is always red. */
  readonly critical: boolean;
}

/** Injects producers' accidents into a copy of files, or with none of the topics' history. It writes nothing to the log. */
export async function drill(options: DrillOptions): Promise<DrillResult> {
  const accidents = accidentsOf(options.accidents);
  const { windows = DEFAULT_WINDOWS } = options;
  if (!Number.isInteger(windows) || windows < 1)
    throw new SentinelError(
      'usage',
      `An accident cannot last ${windows} windows. Give a whole number, from 1.`,
    );
  const columns = new DrillColumns(options.columns);
  const job = async (history: OpenHistory, heard: DrillOptions): Promise<DrillResult> => {
    const { contract, recordings, unread } = history;
    const struck = struckTables(history, options, columns);
    const conducts = new Map<string, Conduct>();
    const spans = new Map<Table, Span[]>();
    for (const recording of recordings.values()) {
      const { table } = recording;
      const finder = new StartFinder();
      conducts.set(table.name, await judgeHistory(history, recording, heard, (played) => finder.add(played)));
      if (!table.static) spans.set(table, finder.choose(table.grid, windows));
    }
    const drilled: Omit<DrilledTable, 'silent'>[] = [];
    for (const [table, rehearsals] of rehearse(history, struck, spans))
      drilled.push(await drillTable(history, table, rehearsals, accidents, columns, options));

    const findings = examine(contract, conducts).findings.filter(({ table }) => recordings.has(table));
    const rows = drilled.flatMap((table) => table.accidents);
    const isWhole = !options.tables && !options.accidents && !options.columns;
    const tables = drilled.map((each) => {
      const table = tableOf(contract, each.table);
      return { ...each, silent: isWhole ? silentChecks(table, rows, findings) : [] };
    });
    const [paged, warned, missed] = ['paged', 'warned', 'missed'].map(
      (result) => rows.filter((row) => row.result === result).length,
    );
    return {
      type: 'drill',
      tables,
      findings,
      unread,
      paged,
      warned,
      missed,
      critical: missed > 0 || findings.some(isGrave),
    };
  };
  return withReports(options, (report) =>
    withHistory(
      options,
      (history) => report(history.contract, (heard) => job(history, heard)),
      (feed, contract) => columns.extras(feed, contract),
    ),
  );
}

/** Those that lint has not already named, and that some accident could have reached. */
function silentChecks(
  table: Table,
  rows: readonly DrilledAccident[],
  findings: readonly LintFinding[],
): CheckName[] {
  const fired = rows.flatMap((row) => row.fired).filter((each) => each.table === table.name);
  const named = findings.filter((finding) => finding.table === table.name && isGrave(finding));
  const isOutOfReach = ({ name }: Check): boolean =>
    name === MANIFEST_SIGNED || (name === 'readable' && table.rules.time === null);
  return table.checks
    .filter((check, at) => !isOutOfReach(check) && fired.every((each) => each.at !== at))
    .filter(
      ({ name, column }) => !named.some((finding) => finding.check === name && finding.column === column),
    )
    .map(nameOfCheck);
}

function accidentsOf(asked: readonly string[] | undefined): AccidentName[] {
  const names = Object.keys(ACCIDENTS) as AccidentName[];
  const unknown = asked?.find((name) => !Object.hasOwn(ACCIDENTS, name));
  if (unknown === undefined) return names.filter((name) => asked?.includes(name) ?? true);
  throw new SentinelError('usage', `There is no accident "${unknown}". ${suggest(unknown, names)}`);
}

function struckTables(
  { contract, recordings }: OpenHistory,
  options: DrillOptions,
  { available }: DrillColumns,
): Table[] {
  const tables = [...new Set(options.tables ?? recordings.keys())].map((name) => tableOf(contract, name));
  const absent = tables.find(({ name }) => !recordings.has(name));
  if (absent)
    throw new SentinelError(
      'usage',
      `No history was read for ${absent.name}. Give its file, or drill another table.`,
    );
  const known = tables.flatMap(({ name }) => available.get(name) ?? []);
  const stray = options.columns?.find((column) => !hasColumn(known, column));
  if (stray === undefined) return tables;
  throw new SentinelError('usage', `No table in the drill has a column "${stray}". ${suggest(stray, known)}`);
}

function rehearse(
  history: OpenHistory,
  struck: readonly Table[],
  spans: ReadonlyMap<Table, Span[]>,
): Map<Table, Rehearsal[]> {
  const { contract, recordings, tape } = history;
  const plans = struck.map((table) => {
    const witnesses = witnessesOf(contract, table).filter(({ name }) => recordings.has(name));
    // A static table has no time of its own, so it is struck when a table that depends on it would be.
    const timed = witnesses.map((each) => spans.get(each)).find(Boolean);
    return { table, witnesses, spans: timed ?? [ALL_TIME] };
  });
  const scenes = new Map<Table, Map<Span, Scene>>();
  for (const recording of recordings.values()) {
    const wanted = plans.flatMap((plan) => (plan.witnesses.includes(recording.table) ? plan.spans : []));
    scenes.set(
      recording.table,
      setScenes(history, recording, wanted, (take) => tape.store(take)),
    );
  }
  const rehearsalAt = (span: Span, witnesses: readonly Table[]): Rehearsal => {
    const set = witnesses.flatMap((table) => {
      const scene = scenes.get(table)?.get(span);
      return scene ? [[table, scene] as const] : [];
    });
    return new Rehearsal(span, new Map(set));
  };
  return new Map(
    plans.map((plan) => [plan.table, plan.spans.map((span) => rehearsalAt(span, plan.witnesses))]),
  );
}

async function drillTable(
  { contract }: OpenHistory,
  table: Table,
  rehearsals: readonly Rehearsal[],
  names: readonly AccidentName[],
  columns: DrillColumns,
  options: DrillOptions,
): Promise<Omit<DrilledTable, 'silent'>> {
  const survey = new Survey();
  for (const scene of new Set(rehearsals.map(({ scenes }) => scenes.get(table)))) {
    for (const stored of scene?.stored ?? []) survey.add(scene?.recording.columns ?? [], stored.load().block);
  }
  const { grid } = table;
  const windows = grid.indexOf(rehearsals[0].span.toMs) - grid.indexOf(rehearsals[0].span.fromMs);
  const available = columns.available.get(table.name) ?? [];
  const asked = options.columns?.filter((column) => hasColumn(available, column));
  const skipped: DrilledTable['skipped'] = [];
  const injections = names.flatMap((name) => {
    const accident = ACCIDENTS[name];
    const why = whyNot(accident, table);
    const planned = why ? [] : accident.plan({ table, survey, windows, available, columns: asked });
    if (planned.length === 0)
      skipped.push({
        accident: name,
        why: why ?? (asked ? 'it does not fit those columns' : (accident.needs ?? '')),
      });
    return planned.map((injection) => ({ name, injection }));
  });
  const accidents: DrilledAccident[] = [];
  for (const { name, injection } of injections) {
    accidents.push(drillAccident({ contract, table, rehearsals }, name, injection));
    options.onProgress?.({
      task: `drilling ${table.name}`,
      done: accidents.length,
      total: injections.length,
      unit: 'trials',
    });
    await yieldTurn();
  }
  return {
    type: 'table',
    table: table.name,
    source: table.settings.source ?? null,
    stage: stageOf(contract, table),
    starts: table.static ? [] : rehearsals.map(({ span }) => iso(span.fromMs)),
    windows: table.static ? null : windows,
    accidents,
    skipped,
    unwatched: columns.unwatched(table),
  };
}
