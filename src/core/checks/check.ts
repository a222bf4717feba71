import type { z } from 'zod';
import type { Declarations } from '../assertions/declarations.ts';
import type { Blame } from '../blame/faults.ts';
import type { Parent } from '../counts/parent.ts';
import type { CheckResult, RecordCounts } from '../events.ts';
import type { Thresholds } from '../evidence/evidence.ts';
import type { Horizons, KeyHistory } from '../keys/key-history.ts';
import type { Attestation } from '../policy/attestation.ts';
import type { Reading, RowBlock } from '../rows.ts';
import type { Scope } from '../segments/scope.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import type { Calendar } from '../time/calendar.ts';
import type { Grid } from '../time/grid.ts';
import type { Zone } from '../time/zone.ts';

/** A place in the contract, below the table. */
export type Path = readonly (string | number)[];

/** When a scheduled table's load is due. */
export interface Schedule {
  /** The start of the day on which it is due. */
  opensAtMs(window: number): number;
  warnAtMs(window: number): number;
  criticalAtMs(window: number): number;
}

/** Sees every record of a partition in order, just before they are sorted into windows. */
export interface Follower {
  readonly id: string;
  /** What it returns is stored with the partition's cursor, and comes back with the next records. */
  follow(carried: number | undefined, block: RowBlock, count: number): number | undefined;
}

/** What a kind of check may ask of its table while the contract is read. */
export interface TableSetup {
  /** The names of all the contract's tables. */
  readonly tables: readonly string[];
  readonly declared: Declarations;
  readonly name: string;
  readonly grid: Grid;
  readonly zone: Zone;
  readonly calendar?: Calendar;
  readonly static: boolean;
  readonly key: readonly string[] | undefined;
  /** Columns whose values may appear in a reason, and so in alerts. */
  readonly showValues: ReadonlySet<string>;
  /** Stands for the table's windows and time column in a check's `identity`. */
  readonly timing: string;
  /** Has the scanner read a column, and returns the index of its vector. Data may lack an `optional` one. */
  read(column: string, as: Reading, at: Path, optional?: boolean): number;
  /** These two are complete only once every check has been created. */
  names(column: string): boolean;
  vectorsOf(reading: Reading): number[];
  trackKeys(horizons: Horizons): void;
  follow(follower: Follower): void;
  /** `columns` are the parent's, or just their number. */
  needParent(table: string, columns: number | readonly string[], at: Path): void;
  needCount(table: string, at: Path): void;
  schedule(schedule: Schedule): void;
  /** `offset` points into the text at that place. */
  refuse(at: Path, message: string, offset?: number): void;
}

export interface ClosedWindow {
  readonly index: number;
  readonly startMs: number;
  readonly endMs: number;
  readonly counts: RecordCounts;
  /** It may lack rows through no fault of the feed: records were lost, or the window size changed. */
  readonly partial: boolean;
  /** The clock closed it: the feed had not been heard from again. */
  readonly idle: boolean;
  readonly scheduled: boolean;
  /** No rows can follow: the files end with it, or the table is static. */
  readonly isLast?: boolean;
  /** The partition's first offset in a later window. Past this window's own rows, it depends on how far reading has come. */
  laterOffset?(partition: number): number;
  /** Absent where there are no releases to verify, as in a backtest. */
  readonly attestation?: Attestation;
  readonly keys: KeyHistory;
  readonly parents: ReadonlyMap<string, Parent>;
  /** Set when one segment is being judged, which `counts` then describes. */
  readonly segment?: string;
}

/** A look at a silent table between closes. */
export interface Silence {
  /** The oldest open window. */
  readonly window: number;
  /** The table's latest event time, and the time up to which it is known to have sent nothing more. */
  readonly sinceMs: number;
  readonly untilMs: number;
}

/** With a `severity` it is exact: if it fires, the severity sets its outcome, and it never escalates. */
export interface Finding extends Omit<CheckResult, 'check' | 'column'> {
  /** A warning that may be added to an earlier one, because the two rest on different evidence. */
  readonly escalates?: boolean;
  /** The partitions at fault, if the check can tell. A card may halt just these. */
  readonly partitions?: readonly number[];
  readonly blame?: Blame;
  readonly notices?: readonly { code: string; message: string }[];
}

/** The `warn` and `critical` that a check judges by, for lint to examine and a backtest to tune. */
export interface Limits extends Thresholds {
  /** The mapping that takes the two keys, or the list entry that stands for it. */
  readonly at: Path;
  /** A rise in a share of rows; a change either way, as a share of the usual; or a PSI. */
  readonly of: 'rate' | 'change' | 'psi';
}

/** One check on one column, key or table. Its state is plain JSON, which `judge` updates in place. */
export interface Check<Summary = unknown, State = unknown> {
  readonly name: string;
  readonly column?: string;
  /** Tells apart two checks with the same name and column. */
  readonly variant?: string;
  /** Checks of one family share an incident. Default: the name. */
  readonly family?: string;
  /** The table in which an assertion looks its keys up. */
  readonly parent?: string;
  /** The settings that stored state depends on. When they change, it is learned again. */
  readonly identity: string;
  /** How many days its learned reference spans, where the contract can set that. */
  readonly referenceDays?: number;
  readonly limits?: Limits;
  /** Its `by` and `where`, if its kind takes them. */
  readonly scope?: Scope;
  /** It learns nothing, so `by` judges it on segments past the limit too. */
  readonly exact?: boolean;
  readonly summary: SummaryKind<Summary>;
  createState(): State;
  judge(state: State, summary: Summary, window: ClosedWindow): Finding;
  /** The segments that its reference has in this window, which `by` judges even if they have no rows. */
  segmentsIn?(window: ClosedWindow): readonly string[];
  /** Speaks only when it has something to report. */
  watch?(state: State, silence: Silence): Finding | undefined;
  /** Takes what it has lately been firing on as the norm. False if that changed nothing. Absent where the norm is printed. */
  accept?(state: State): boolean;
}

export interface CheckKind<Options extends z.ZodType = z.ZodType> {
  /** The schema of its key under a table. */
  readonly options: Options;
  create(options: z.output<Options>, table: TableSetup): Check[];
}

export function checkKind<Options extends z.ZodType>(kind: CheckKind<Options>): CheckKind<Options> {
  return kind;
}

export function idOf({ name, column, variant }: Check): string {
  return [name, column ?? '', variant ?? ''].join('|');
}

/** The rows that take part in every check but volume. */
export function decodedRows({ rows, late, badTime }: RecordCounts): number {
  return rows + late + badTime;
}

/** For checks that judge what is absent, in a window that is `partial`. */
export function partlySeen({ rows }: RecordCounts): Finding {
  const reason = 'the checker saw only part of this window';
  return { count: rows, value: null, reference: null, outcome: 'unknown', reason };
}
