/** Turns the text of assertions into checks. */
import { type Check, checkKind, type Path, type TableSetup } from '../checks/check.ts';
import { suggest } from '../contract/values.ts';
import { SEVERITIES, type Severity } from '../events.ts';
import { TextError } from '../expression/syntax.ts';
import { Arguments } from './arguments.ts';
import { combine } from './combine.ts';
import { assertOptions, type Entry } from './declarations.ts';
import { type AssertionKind, callName, type Site } from './kind.ts';
import { ASSERTIONS } from './library.ts';
import { callsInForce, isStatement, relaxationOf } from './statements.ts';
import { type Call, parseAssertion, type Statement } from './syntax.ts';

export const KEYWORDS = ['ALL', 'ANY', 'IF', 'RELAX'];

export const assertions = checkKind({
  options: assertOptions,
  create: (entries, table) =>
    entries.flatMap((entry, at) =>
      typeof entry === 'object' && 'ofCard' in entry ? [] : checksOf(entry, table, ['assert', at]),
    ),
});

/** By table: how many checks of each name and column there are. */
const counts = new WeakMap<TableSetup, Map<string, number>>();

/** Mistakes go to `table.refuse`. */
export function checksOf(entry: Entry, table: TableSetup, at: Path): Check[] {
  const { that, severity, name: label, ...scope } = typeof entry === 'string' ? { that: entry } : entry;
  const place = typeof entry === 'string' ? at : [...at, 'that'];
  const site = siteOf(table, place, !!scope.by || scope.where !== undefined);
  const seen = counts.get(table) ?? new Map<string, number>();
  counts.set(table, seen);
  try {
    return build(parseAssertion(that), site, severity).map((check) => {
      // Not the text itself, so that an incident and a learned reference outlive an edit of the limit.
      const id = `${check.name}|${check.column}|${label}`;
      const earlier = seen.get(id) ?? 0;
      seen.set(id, earlier + 1);
      const variant = `${label ?? ''}${earlier > 0 ? `#${earlier + 1}` : ''}` || undefined;
      return {
        ...(label ? labelled(check, label) : check),
        variant,
        exact: true,
        ...(site.isScoped && { scope: { ...scope, at } }),
      };
    });
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    table.refuse(place, error.message, error.offset);
    return [];
  }
}

function siteOf(table: TableSetup, at: Path, isScoped: boolean): Site {
  return {
    table,
    at,
    isScoped,
    read: (column, as) => table.read(column, as, at),
    cells(column, as) {
      const vector = table.read(column, as, at);
      return ({ block }) => block.vectors[vector];
    },
  };
}

function build(statement: Statement, site: Site, inherited: Severity | undefined): Check[] {
  const { declared } = site.table;
  if (statement.kind === 'if') {
    if (declared.tags.includes(statement.tag)) return build(statement.body, site, inherited);
    requireKnown(statement.body);
    return [];
  }
  requireKnown(statement);
  if (statement.name === 'RELAX') return [];
  const kind = kindOf(statement.name);
  const relax = callsInForce(declared)
    .flatMap((call) => relaxationOf(call) ?? [])
    .reduce((product, { target, factor }) => (kindOf(target) === kind ? product * factor : product), 1);
  const args = new Arguments(
    statement,
    declared,
    relax,
    kind?.written ?? `${statement.name}(UNIQUE(a), UNIQUE(b))`,
  );
  const severity = args.choice(args.named('severity'), SEVERITIES) ?? inherited;
  const checks = kind ? instances(kind, args, site, severity) : combination(statement, args, site, severity);
  args.finish();
  return checks;
}

function instances(kind: AssertionKind, args: Arguments, site: Site, severity = kind.severity): Check[] {
  return [kind.create(args, site)].flat().map((test) => ({
    identity: '',
    createState: () => null,
    ...test,
    name: kind.name,
    judge: (state, summary, window) => ({ ...test.judge(state, summary, window), severity }),
  }));
}

function combination({ name }: Call, args: Arguments, site: Site, severity: Severity | undefined): Check[] {
  const members = args.rest().flatMap((value) => args.items(value));
  if (members.length === 0) args.missing('assertions');
  const groups = members
    .map((member) =>
      build(isStatement(member) ? member : args.fail('expected an assertion.', member), site, severity),
    )
    .filter((group) => group.length > 0);
  if (name === 'ALL' || groups.length === 0) return groups.flat();
  return [
    combine(
      'any',
      groups.map((group) => (group.length > 1 ? combine('all', group) : group[0])),
      severity,
    ),
  ];
}

function kindOf(name: string): AssertionKind | undefined {
  return ASSERTIONS.find((kind) => callName(kind) === name.toUpperCase() || kind.name === name);
}

function requireKnown(statement: Statement): void {
  if (statement.kind === 'if') return;
  const relaxation = relaxationOf(statement);
  if (statement.name === 'RELAX' && !relaxation)
    throw new TextError('expected an assertion and a factor, as in RELAX(OUTLIER_RATE, x2).', statement.at);
  const { name, at } = relaxation ? { name: relaxation.target, at: statement.args[0].at } : statement;
  if (kindOf(name) || (!relaxation && KEYWORDS.includes(name))) return;
  throw new TextError(
    `there is no assertion ${name}. ${suggest(name, [...ASSERTIONS.map(callName), 'ALL', 'ANY'])}`,
    at,
  );
}

function labelled(check: Check, label: string): Check {
  return {
    ...check,
    judge(state, summary, window) {
      const finding = check.judge(state, summary, window);
      return { ...finding, reason: `${label}: ${finding.reason}` };
    },
  };
}
