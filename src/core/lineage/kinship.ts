/** Whether two incidents have one cause. It errs towards no, which costs only a second page. */
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import type { Alert } from '../events.ts';
import { HOUR_MS, MINUTE_MS } from '../time/zone.ts';
import type { Lineage } from './graph.ts';

/** Two faults begin together if they are this near: two windows, within these bounds. */
const NEAR_MS = { least: 15 * MINUTE_MS, most: 2 * HOUR_MS };
/** They say that rows are missing or late. */
const ARRIVAL_CHECKS = new Set(['freshness', 'volume', 'completeness', 'segments', 'aggregate.count']);

export interface Fault {
  /** The opening, then the escalations. */
  readonly alerts: readonly Alert[];
  /** When the opening was written. A static table has no other time. */
  readonly writtenMs?: number;
}

/** What `other` is to `one`, and why in words. */
export interface Kinship {
  readonly role: 'symptom' | 'cause';
  readonly why: string;
}

/** All that has gone wrong in `other` must be accounted for, so that a second fault in its table is not hidden. */
export function kinshipOf(contract: Contract, one: Fault, other: Fault): Kinship | undefined {
  const [ours, theirs] = [one, other].map(({ alerts }) => contract.tables.get(alerts[0].table));
  if (!ours || !theirs || ours === theirs) return undefined;
  const graph = contract.lineage;
  const isNear = (alert: Alert): boolean =>
    one.alerts.some((own) => areNear(spanOf(own, ours, one), spanOf(alert, theirs, other)));
  if (!other.alerts.every(isNear)) return undefined;

  const [ourParent, theirParent] = [missedParent(ours, one), missedParent(theirs, other)];
  if (theirParent === ours.name && checksOf(one).some(isLate))
    return { role: 'symptom', why: `its parent ${ours.name} is late` };
  if (ourParent === theirs.name && checksOf(other).some(isLate))
    return { role: 'cause', why: `it is the late parent of ${ours.name}` };
  if (ourParent && ourParent === theirParent)
    return { role: 'symptom', why: `both lack rows of ${ourParent}` };
  if (above(graph, theirs.name).has(ours.name))
    return { role: 'symptom', why: `it is made from ${ours.name}` };
  if (above(graph, ours.name).has(theirs.name)) return { role: 'cause', why: `${ours.name} is made from it` };
  const writers = graph.sources(theirs.name);
  const job = graph
    .sources(ours.name)
    .find((name) => graph.nodes.get(name)?.kind === 'job' && writers.includes(name));
  return job === undefined ? undefined : { role: 'symptom', why: `the job ${job} writes both` };
}

/** Sorts causes before what they could cause, and otherwise keeps the order. */
export function causesFirst<Each extends Fault>(
  { tables, lineage }: Contract,
  faults: readonly Each[],
): Each[] {
  const ranks = new Map(
    faults.map((fault) => {
      const table = tables.get(fault.alerts[0].table);
      // Whatever is downstream of a table has more above it.
      return [fault, table ? [+!!missedParent(table, fault), above(lineage, table.name).size] : [0, 0]];
    }),
  );
  return [...ranks].sort(([, a], [, b]) => a[0] - b[0] || a[1] - b[1]).map(([fault]) => fault);
}

type Named = Pick<Alert, 'check' | 'column'>;

function checksOf({ alerts }: Fault): Named[] {
  return alerts.flatMap((alert) => [alert, ...(alert.related ?? [])]);
}

function isLate({ check }: Named): boolean {
  return ARRIVAL_CHECKS.has(check);
}

/** The parent, if nothing is wrong but orphans of one. */
function missedParent({ settings, checks }: Table, fault: Fault): string | undefined {
  const parents = checksOf(fault).flatMap(({ check, column }) => {
    const named =
      check === 'orphans'
        ? settings.references.filter(({ columns }) => columns.join(',') === column).map(({ to }) => to)
        : checks.filter((each) => each.name === check && each.column === column).map(({ parent }) => parent);
    return named.length > 0 ? named : [undefined];
  });
  return new Set(parents).size === 1 ? parents[0] : undefined;
}

interface Span {
  readonly fromMs: number;
  readonly toMs: number;
  readonly nearMs: number;
}

function spanOf({ start, at }: Alert, table: Table, { writtenMs = Number.NaN }: Fault): Span {
  if (table.static) return { fromMs: writtenMs, toMs: writtenMs, nearMs: NEAR_MS.least };
  const nearMs = Math.min(NEAR_MS.most, Math.max(NEAR_MS.least, 2 * table.grid.sizeMs));
  return { fromMs: Date.parse(start), toMs: Date.parse(at), nearMs };
}

function areNear(a: Span, b: Span): boolean {
  return (
    (a.fromMs < b.toMs && b.fromMs < a.toMs) || Math.abs(a.toMs - b.toMs) <= Math.max(a.nearMs, b.nearMs)
  );
}

/** In an outage every pair of tables is asked about, so each table's walk is made once. */
const walks = new WeakMap<Lineage, Map<string, ReadonlySet<string>>>();

function above(graph: Lineage, name: string): ReadonlySet<string> {
  const known = walks.get(graph) ?? new Map<string, ReadonlySet<string>>();
  walks.set(graph, known);
  const names = known.get(name) ?? new Set(graph.upstream(name).map((node) => node.name));
  known.set(name, names);
  return names;
}
