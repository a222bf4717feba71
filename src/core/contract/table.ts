/** A table's settings with defaults applied, its checks built and its scan planned. */

import { referredColumns } from '../assertions/statements.ts';
import type { AppliedCard } from '../cards/apply.ts';
import { type CardAccount, cardChecks } from '../cards/checks.ts';
import {
  type Check,
  type CheckKind,
  type Follower,
  idOf,
  type Path,
  type Schedule,
  type TableSetup,
} from '../checks/check.ts';
import { CHECK_KINDS } from '../checks/registry.ts';
import { countersOf } from '../counts/parent.ts';
import type { Counter } from '../counts/window-counts.ts';
import type { Horizons } from '../keys/key-history.ts';
import type { Policy } from '../policy/actions.ts';
import type { ColumnRequest, ScanPlan } from '../rows.ts';
import { Scoper } from '../segments/scoper.ts';
import { createGrid, type Grid, ONE_WINDOW } from '../time/grid.ts';
import { MINUTE_MS, Zone } from '../time/zone.ts';
import type { Problem } from './problems.ts';
import type { ContractSettings, TableSettings } from './schema.ts';
import { suggest } from './values.ts';

/** What decides which window a row is booked to, apart from the windows' size. */
export interface TimeRules {
  /** The event-time column; null for the record's timestamp. */
  readonly time: string | null;
  readonly timezone: string;
  readonly graceMs: number;
}

export interface Table {
  readonly name: string;
  readonly settings: TableSettings;
  readonly topic: string;
  /** The last entry of `schema`, which may be a folder. */
  readonly schemaFile: string | undefined;
  readonly olderSchemaFiles: readonly string[] | undefined;
  readonly framing: TableSettings['framing'];
  readonly format: TableSettings['format'];
  readonly envelope: TableSettings['envelope'];
  readonly keyFormat: TableSettings['keyFormat'];
  readonly keySchemaFile: string | undefined;
  readonly file: TableSettings['file'];
  readonly owner: string | null;
  /** Columns whose values may appear in alerts. */
  readonly showValues: ReadonlySet<string>;
  readonly static: boolean;
  readonly gate: boolean;
  /** Set when it has a policy card. */
  readonly policy?: Policy;
  readonly cardAccount?: CardAccount;
  readonly rules: TimeRules;
  readonly zone: Zone;
  readonly grid: Grid;
  readonly idleMs: number | undefined;
  readonly schedule: Schedule | undefined;
  /** Infinity for never. */
  readonly clearAfter: number;
  readonly key: readonly string[] | undefined;
  /** Set when duplicates are counted. */
  readonly horizons: Horizons | undefined;
  /** The tables that it refers to. */
  readonly parents: readonly string[];
  /** Set when other tables refer to it or count it. `parts` are the vectors of its key, if they refer to it. */
  readonly asParent:
    | { parts: readonly number[]; counters: readonly Counter[]; keepMs: number; seedFile: string | undefined }
    | undefined;
  readonly checks: readonly Check[];
  readonly followers: readonly Follower[];
  /** The checks' settings as text, to tell whether they have been edited. */
  readonly checkSettings: string;
  /** What the checks read. */
  readonly reads: readonly ColumnRequest[];
  /** Every column that the contract names, and where. */
  readonly mentions: readonly { column: string; at: Path; optional?: boolean }[];
}

/** The time column, if there is one, comes after what the checks read. */
export function planOf(reads: readonly ColumnRequest[], { time, timezone }: TimeRules): ScanPlan {
  return { columns: time === null ? reads : [...reads, { column: time, as: 'time' }], timezone };
}

export interface Surroundings {
  readonly contract: ContractSettings;
  readonly problems: Problem[];
  readonly card?: AppliedCard;
  resolvePath(path: string): string;
}

export function buildTable(name: string, { contract, problems, card, resolvePath }: Surroundings): Table {
  const given = contract.tables[name];
  const here = (at: Path): Path => ['tables', name, ...at];
  const { timezone, zone, time, grid, timing } = windowsOf(contract, name);

  const reads: ColumnRequest[] = [];
  const mentions: Table['mentions'][number][] = time === null ? [] : [{ column: time, at: here(['time']) }];
  const parents = new Set<string>();
  let horizons: Horizons | undefined;
  let schedule: Schedule | undefined;
  const read = (
    column: string,
    as: ColumnRequest['as'],
    at: Path,
    optional = given.optional?.includes(column),
  ): number => {
    // The column '' is the whole row.
    if (column !== '') mentions.push({ column, at, optional });
    const known = reads.findIndex((each) => each.column === column && each.as === as);
    return known >= 0 ? known : reads.push({ column, as }) - 1;
  };
  const followers: Follower[] = [];
  const setup: TableSetup = {
    tables: Object.keys(contract.tables),
    declared: given,
    follow: (follower) => followers.push(follower),
    name,
    grid,
    zone,
    static: given.static,
    key: given.key,
    calendar: given.calendar ?? contract.calendar,
    showValues: new Set(given.showValues),
    timing,
    read: (column, as, at, optional) => read(column, as, here(at), optional),
    names: (column) => mentions.some((mention) => mention.column === column),
    vectorsOf: (reading) => [...reads.keys()].filter((at) => reads[at].as === reading),
    trackKeys(wanted) {
      horizons = { ...(horizons ?? wanted), withinMs: Math.max(wanted.withinMs, horizons?.withinMs ?? 0) };
    },
    needParent(parent, columns, at) {
      const problem = parentProblem(contract, parent, columns);
      if (problem) setup.refuse(at, problem);
      parents.add(parent);
    },
    needCount(other, at) {
      const others = Object.keys(contract.tables).filter((each) => each !== name);
      if (!others.includes(other))
        setup.refuse(at, `there is no other table "${other}". ${suggest(other, others)}`);
      parents.add(other);
    },
    schedule(wanted) {
      schedule = wanted;
    },
    refuse: (at, message, offset) => problems.push({ at: here(at), message, offset }),
  };

  const scoper = new Scoper(setup, given, reads);
  const checks = Object.entries<CheckKind>(CHECK_KINDS).flatMap(([key, kind]) => {
    const made = scoper.create(key, kind, given[key as keyof typeof CHECK_KINDS]);
    const twice = made.find((check, at) => made.findIndex((other) => idOf(other) === idOf(check)) < at);
    if (twice) setup.refuse([key], `lists "${twice.column ?? twice.name}" twice. Remove one.`);
    return made;
  });
  checks.push(...scoper.segmentChecks());
  const counters = countersOf(
    contract,
    name,
    (child) => windowsOf(contract, child),
    (column, as, child, at) => read(column, as, ['tables', child, ...at]),
  );
  const carded = card && cardChecks(card, setup);
  checks.push(...(carded?.checks ?? []));
  if (given.static && given.gate) setup.refuse(['gate'], 'does not apply to a static table. Remove it.');
  const referred = referredColumns(contract.tables, name);
  const key = given.key ?? referred;
  const parts = key?.map((column, at) => setup.read(column, 'key', ['key', at]));
  const isParent =
    !!referred ||
    Object.values(contract.tables).some((other) => other.references.some(({ to }) => to === name));
  const keyed = isParent ? parts : undefined;
  const seedFile = given.seedKeys === undefined ? undefined : resolvePath(given.seedKeys);

  return {
    name,
    settings: given,
    topic: given.topic ?? name,
    schemaFile: given.schema?.map((path) => resolvePath(path)).at(-1),
    olderSchemaFiles: given.schema?.slice(0, -1).map((path) => resolvePath(path)),
    framing: given.framing,
    format: given.format,
    envelope: given.envelope,
    keyFormat: given.keyFormat,
    keySchemaFile: given.keySchema === undefined ? undefined : resolvePath(given.keySchema),
    file: given.file,
    owner: given.owner ?? null,
    showValues: setup.showValues,
    static: given.static,
    gate: !given.static && (given.gate ?? contract.gate ?? false),
    policy: card?.policy,
    cardAccount: carded?.account,
    rules: { time, timezone, graceMs: given.grace ?? contract.grace ?? 5 * MINUTE_MS },
    zone,
    grid: setup.grid,
    idleMs: given.idle ?? contract.idle,
    schedule,
    clearAfter: given.clearAfter ?? contract.clearAfter ?? 4,
    key,
    horizons,
    parents: [...parents],
    asParent: keyed
      ? { parts: keyed, counters, keepMs: given.keepKeys ?? Infinity, seedFile }
      : counters.length > 0
        ? { parts: [], counters, keepMs: 0, seedFile: undefined }
        : undefined,
    checks,
    followers,
    checkSettings: JSON.stringify([
      given.key,
      ...(card ? [[...card.card.thresholds], card.steps] : []),
      [given.tags, given.units, given.constants, given.bind],
      given.by,
      ...Object.keys(CHECK_KINDS).map((key) => given[key as keyof typeof CHECK_KINDS]),
    ]),
    reads,
    mentions,
  };
}

function windowsOf(contract: ContractSettings, name: string) {
  const given = contract.tables[name];
  const timezone = given.timezone ?? contract.timezone ?? 'UTC';
  const zone = Zone.named(timezone);
  const size = given.window ?? contract.window ?? { ms: 15 * MINUTE_MS };
  const time = given.static ? null : (given.time ?? null);
  const grid = given.static ? ONE_WINDOW : createGrid(size, zone);
  return { timezone, zone, time, grid, timing: JSON.stringify([size, timezone, time]) };
}

function parentProblem(
  { tables }: ContractSettings,
  parent: string,
  columns: number | readonly string[],
): string | undefined {
  if (!Object.hasOwn(tables, parent))
    return `there is no table "${parent}". ${suggest(parent, Object.keys(tables))}`;
  const key = tables[parent].key ?? referredColumns(tables, parent);
  if (!key) return `"${parent}" has no key to match. Add "key: [column]" to it.`;
  if (key.length === columns || String(key) === String(columns)) return undefined;
  if (typeof columns !== 'number')
    return `"${parent}" is matched by [${key.join(', ')}]. Refer to those columns in that order, or list its topic again as a table with another key.`;
  return `the key of "${parent}" is [${key.join(', ')}]. List as many columns, in that order.`;
}
