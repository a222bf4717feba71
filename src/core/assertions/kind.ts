import type { Check, Path, TableSetup } from '../checks/check.ts';
import type { Severity } from '../events.ts';
import type { Operand } from '../expression/cells.ts';
import type { Reading } from '../rows.ts';
import type { Arguments } from './arguments.ts';

/** Where an assertion is being set up. */
export interface Site {
  readonly table: TableSetup;
  readonly at: Path;
  /** Whether it has a `by` or a `where`, and so sees only some of a window's rows at a time. */
  readonly isScoped: boolean;
  /** Has the scanner read a column, and returns the index of its vector. */
  read(column: string, as: Reading): number;
  cells(column: string, as: Reading): Operand;
}

/** A check, less what all assertions share. A failure's outcome is `warn`; the severity is applied later. */
export type Test<Summary = unknown, State = unknown> = Pick<
  Check<Summary, State>,
  'column' | 'family' | 'parent' | 'referenceDays' | 'summary' | 'judge' | 'accept'
> &
  Partial<Pick<Check<Summary, State>, 'identity' | 'createState'>>;

export type ExampleRows = readonly Readonly<Record<string, unknown>>[];

/** Runs as a test, and is printed in the reference. */
export interface Example {
  readonly passing: ExampleRows;
  readonly failing: ExampleRows;
  /** The outcome for no rows. Default: unknown. */
  readonly empty?: 'fails';
  /** Settings of the table, and those that differ in the failing case. */
  readonly table?: object;
  readonly failingTable?: object;
  /** The rows of the table `parent`, and of the window before. */
  readonly parent?: ExampleRows;
  readonly earlier?: ExampleRows;
  /** The passing rows come in a signed release, and the failing ones in its file after an edit. */
  readonly signed?: true;
}

export interface AssertionKind {
  /** As verdicts name it, such as range.within. */
  readonly name: string;
  /** As in a contract. Its first word is what the assertion is called by. */
  readonly written: string;
  readonly severity: Severity;
  /** For the reference: when it holds, and what its further arguments mean. */
  readonly holds: string;
  readonly options?: Readonly<Record<string, string>>;
  readonly example?: Example;
  create(args: Arguments, site: Site): Test | Test[];
}

export function callName({ written }: Pick<AssertionKind, 'written'>): string {
  return written.split('(', 1)[0];
}

/** Example rows, from the values of each column. */
export function rowsOf(columns: Readonly<Record<string, readonly unknown[]>>): ExampleRows {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, row) =>
    Object.fromEntries(entries.map(([name, values]) => [name, values[row]])),
  );
}
