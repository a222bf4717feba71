/** What a table's fault reaches. */
import type { Alert, Downstream } from '../events.ts';
import type { Lineage, LineageNode } from './graph.ts';

/** Keeps an alert small, however large the catalogue. */
const LISTED = 50;

export type Reach = Pick<Alert, 'downstream' | 'downstreamTotal'>;

export interface Period {
  start: string;
  end: string;
}

/** A report or model that is made from a quarantined table. */
export interface Flagged extends Pick<Downstream, 'name' | 'kind' | 'owner'> {
  /** Each with the last window that passed. Null if none has, or the table is static. */
  quarantined: { table: string; lastTrusted: Period | null }[];
}

export function reachOf(graph: Lineage, table: string): Reach {
  const all = graph.downstream(table);
  if (all.length === 0) return {};
  const downstream = all
    .slice(0, LISTED)
    .map(({ name, kind, distance, owner }) => ({ name, kind, distance, ...(owner && { owner }) }));
  return { downstream, downstreamTotal: all.length };
}

/** Such as "load (job), Revenue (report) and 3 more". */
export function reachText({ downstream = [], downstreamTotal = 0 }: Reach, most = 6): string {
  const named = downstream
    .slice(0, most)
    .map(({ name, kind }) => (kind === 'table' ? name : `${name} (${kind})`));
  return (
    named.join(', ') + (downstreamTotal > named.length ? ` and ${downstreamTotal - named.length} more` : '')
  );
}

/** What people read, as against the jobs and tables between. */
export function isConsumer({ kind }: Pick<LineageNode, 'kind'>): boolean {
  return kind === 'report' || kind === 'model';
}

/** For each node that is downstream of some of these tables: which. */
export function taintedBy<Table extends { name: string }>(
  graph: Lineage,
  quarantined: readonly Table[],
): Map<string, Table[]> {
  const tainted = new Map<string, Table[]>();
  for (const table of quarantined)
    for (const { name } of graph.downstream(table.name))
      tainted.set(name, [...(tainted.get(name) ?? []), table]);
  return tainted;
}

export function flaggedBy(
  graph: Lineage,
  quarantined: readonly { name: string; lastTrusted: Period | null }[],
): Flagged[] {
  return [...taintedBy(graph, quarantined)].flatMap(([name, tables]) => {
    const node = graph.nodes.get(name);
    if (!node || !isConsumer(node)) return [];
    const behind = tables.map(({ name: table, lastTrusted }) => ({ table, lastTrusted }));
    return [{ name, kind: node.kind, ...(node.owner && { owner: node.owner }), quarantined: behind }];
  });
}

export function flagText({ name, kind, owner, quarantined }: Flagged, time: (at: string) => string): string {
  const tables = quarantined.map(({ table, lastTrusted: last }) =>
    last
      ? `${table}, last trusted ${time(last.start)} to ${time(last.end)}`
      : `${table}, with no trusted window`,
  );
  return `${name} (${owner ? `${kind}, ${owner}` : kind}) reads ${tables.join('; ')}`;
}
