/** Assertions on rows that a program holds: a batch, or one request. */
import { ObjectRows } from '../codecs/object-rows.ts';
import type { Check, ClosedWindow } from '../core/checks/check.ts';
import { buildContract, tableOf } from '../core/contract/contract.ts';
import type { ContractInput } from '../core/contract/schema.ts';
import { planOf, type Table } from '../core/contract/table.ts';
import { Parent } from '../core/counts/parent.ts';
import { resultOf } from '../core/engine/judge.ts';
import { noRecords } from '../core/engine/open-window.ts';
import { SentinelError } from '../core/errors.ts';
import type { CheckResult, Severity } from '../core/events.ts';
import { defaultHorizons, KeyHistory } from '../core/keys/key-history.ts';
import { parentKeysOf } from '../core/keys/parent-keys.ts';
import { type Attestation, attests } from '../core/policy/attestation.ts';
import { severityOf, worstSeverity } from '../core/policy/severity.ts';
import { BLOCK_ROWS } from '../core/rows.ts';
import { attestRelease, type HeldRelease } from '../runtime/audit/held-release.ts';

type TableInput = NonNullable<ContractInput['tables'][string]>;

/** As an entry under `assert` in a contract. */
export type Assertion = NonNullable<TableInput['assert']>[number];

export interface AssertOptions
  extends Pick<TableInput, 'tags' | 'units' | 'constants' | 'bind' | 'showValues' | 'timezone'> {
  /** For FK: the rows of each parent table. */
  readonly parents?: Readonly<Record<string, readonly object[]>>;
  /** For DRIFT: the rows to compare with. */
  readonly reference?: readonly object[];
  /** For MANIFEST_SIGNED: the release that the rows came in. */
  readonly release?: HeldRelease;
}

export interface Failure extends CheckResult {
  severity: Severity;
  /** The indexes of the first few rows at fault, where single rows are. */
  rows: number[];
}

export interface AssertResult {
  /** False if an assertion failed at S1 or above. One that is `unknown` has not failed. */
  readonly ok: boolean;
  /** The worst among the failures. */
  readonly severity: Severity | null;
  readonly checks: CheckResult[];
  readonly failures: Failure[];
}

const TABLE = 'rows';
const KEPT_SETS = 100;
const EVERY_ROW = Int32Array.from({ length: BLOCK_ROWS }, (_, row) => row);
const NO_TIMES = new Float64Array(BLOCK_ROWS);

interface Scanner {
  readonly table: Table;
  readonly rows: ObjectRows;
}

interface Compiled extends Scanner {
  readonly checks: readonly Check[];
  readonly parents: readonly Scanner[];
}

const compiled = new Map<string, Compiled>();

/**
 * Judges the rows as one window, at once and with no I/O. It throws only for a mistake in `tests`, which are
 * compiled at their first use. No call depends on an earlier one.
 */
export function assertContract(
  rows: object | readonly object[],
  tests: Assertion | readonly Assertion[],
  options: AssertOptions = {},
): AssertResult {
  const { parents = {}, reference, release, ...settings } = options;
  const name = JSON.stringify([tests, settings, Object.keys(parents)]);
  const set = compiled.get(name) ?? compile([tests].flat(), settings, Object.keys(parents));
  if (!compiled.has(name) && compiled.size >= KEPT_SETS)
    compiled.delete(compiled.keys().next().value as string);
  compiled.set(name, set);

  const indexes = new Map(
    set.parents.map((parent) => [parent.table.name, indexOf(parent, parents[parent.table.name])]),
  );
  const states = set.checks.map((check) => check.createState());
  if (reference) {
    const learned = set.checks.map((check) => check.createState());
    judge(set, listOf(reference), learned, indexes);
    for (const [at, check] of set.checks.entries()) if (check.referenceDays) states[at] = learned[at];
  }
  const findings = judge(
    set,
    listOf(rows),
    states,
    indexes,
    attests(set) ? attestRelease(release) : undefined,
  );
  const checks = findings.map((finding, at) => resultOf(set.checks[at], finding));
  const failures = checks.flatMap((result, at) => {
    const severity = severityOf(result);
    const examples = findings[at].blame?.examples ?? [];
    return severity ? [{ ...result, severity, rows: examples.map(({ offset }) => Number(offset)) }] : [];
  });
  const severity = worstSeverity(failures) ?? null;
  return { ok: severity === null || severity === 'S0', severity, checks, failures };
}

/** A request's body may be anything. What is no object is a row with no fields. */
function listOf(rows: unknown): readonly object[] {
  if (Array.isArray(rows)) return rows;
  return typeof rows === 'object' && rows !== null && Symbol.iterator in rows
    ? [...(rows as Iterable<object>)]
    : [rows as object];
}

function compile(tests: readonly Assertion[], settings: TableInput, parents: readonly string[]): Compiled {
  if (tests.length === 0)
    throw new SentinelError('usage', `assertContract needs a test, such as 'UNIQUE(id)'.`);
  const tables = {
    ...Object.fromEntries(parents.map((name) => [name, { static: true }])),
    [TABLE]: { ...settings, static: true, assert: [...tests] },
  };
  const contract = buildContract({ tables }, undefined, (_, offset) =>
    offset === undefined ? 'assertContract' : `assertContract, column ${offset + 1}`,
  );
  const scannerOf = (name: string): Scanner => {
    const table = tableOf(contract, name);
    return { table, rows: new ObjectRows(planOf(table.reads, table.rules)) };
  };
  const own = scannerOf(TABLE);
  return {
    ...own,
    checks: own.table.checks.filter(({ exact }) => exact),
    parents: own.table.parents.map(scannerOf),
  };
}

function indexOf({ table, rows: scanner }: Scanner, rows: readonly object[] = []): Parent {
  const index = new Parent(table, table);
  scanner.scan(rows, (block) => index.add(parentKeysOf(block, table.asParent?.parts ?? [])));
  return index;
}

function judge(
  set: Compiled,
  rows: readonly object[],
  states: unknown[],
  parents: ClosedWindow['parents'],
  attestation?: Attestation,
) {
  const { grid, followers, horizons = defaultHorizons(grid) } = set.table;
  const summaries = set.checks.map(({ summary }) => summary.create());
  const carried: (number | undefined)[] = [];
  set.rows.scan(rows, (block) => {
    for (const [at, { follow }] of followers.entries()) carried[at] = follow(carried[at], block, block.count);
    const selection = {
      partition: 0,
      block,
      rows: EVERY_ROW,
      from: 0,
      to: block.count,
      tombstones: [],
      times: NO_TIMES,
      startMs: 0,
      grid,
    };
    for (const [at, { summary }] of set.checks.entries()) {
      summary.add(summaries[at], selection);
    }
  });
  const window: ClosedWindow = {
    index: 0,
    startMs: 0,
    endMs: Infinity,
    counts: { ...noRecords(), rows: rows.length },
    partial: false,
    idle: false,
    scheduled: false,
    attestation,
    isLast: true,
    keys: new KeyHistory(grid, horizons),
    parents,
  };
  return set.checks.map((check, at) => check.judge(states[at], summaries[at], window));
}
