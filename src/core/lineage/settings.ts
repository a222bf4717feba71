/** The contract's `lineage` key, and the graph that it describes. No verdict depends on it. */
import { z } from 'zod';
import type { Problem } from '../contract/problems.ts';
import { scalar, settings } from '../contract/values.ts';
import { iso } from '../time/duration.ts';
import { Zone } from '../time/zone.ts';
import {
  type DataHubSettings,
  dataHubSettings,
  type OpenLineageSettings,
  openLineageSettings,
  texts,
  urn,
} from './catalog-settings.ts';
import { type Edge, Lineage, type LineageNode, NODE_KINDS } from './graph.ts';
import { unknownName } from './names.ts';

const names = texts('a name');
const TIME = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]);

const node = settings({
  reads: names.optional().describe('What it takes its data from. Default: none.'),
  writes: names.optional().describe('What it gives its data to. Default: none.'),
  owner: z.string().optional().describe('Who looks after it. Default: none.'),
  urn: urn
    .optional()
    .describe("Its URN in DataHub. Default: that of a table's topic, or the one found by name."),
  changedAt: scalar('a time such as 2024-03-01T12:00:00Z', (text) => TIME.safeParse(text).data)
    .optional()
    .describe('When its data last changed, for `lineage leakage`. Default: what the catalogues say.'),
});

const nodes = (meaning: string) =>
  z.record(z.string(), node.nullable()).optional().describe(`${meaning} Default: none.`);

export const lineageSettings = settings({
  jobs: nodes('Each job by its name.'),
  tables: nodes('Tables that the contract does not check, and what those that it checks are made from.'),
  reports: nodes('Each report by its name.'),
  models: nodes('Each model by its name.'),
  openlineage: openLineageSettings,
  datahub: dataHubSettings,
  leakage: settings({
    allow: names
      .optional()
      .describe(
        'Features and sources that may change after the cutoff; `*` stands for any text. Default: none.',
      ),
  })
    .optional()
    .describe('For `lineage leakage`. Default: nothing is allowed.'),
})
  .prefault({})
  .describe('What reads and writes the tables, which shows what an incident affects.');

interface Given {
  readonly lineage: z.output<typeof lineageSettings>;
  readonly timezone?: string;
  readonly tables: Readonly<Record<string, { from?: string; owner?: string }>>;
}

/** An edge, and the key that states it. */
export type StatedEdge = Edge & { readonly at?: Problem['at'] };

export interface Catalogs {
  readonly openlineage?: OpenLineageSettings;
  readonly datahub?: DataHubSettings;
  /** Whether any of them adds to the graph. */
  readonly areRead: boolean;
  readonly allowedLeaks: readonly string[];
  /** The contract's own part of the graph. An edge may name a node that only a catalogue has. */
  readonly stated: { readonly nodes: readonly LineageNode[]; readonly edges: readonly StatedEdge[] };
}

/** The contract's tables are nodes without being listed, and a table's `from` is an edge. */
export function buildLineage(given: Given, problems: Problem[]): { lineage: Lineage; catalogs: Catalogs } {
  const { lineage, tables, timezone = 'UTC' } = given;
  const nodes = new Map<string, LineageNode>(
    Object.entries(tables).map(([name, { owner }]) => [name, { name, kind: 'table', owner }]),
  );
  const edges: StatedEdge[] = Object.entries(tables).flatMap(([to, { from }]) =>
    from !== undefined && nodes.has(from) ? [{ from, to }] : [],
  );
  for (const kind of NODE_KINDS) {
    for (const [name, entry] of Object.entries(lineage[`${kind}s`] ?? {})) {
      const { reads = [], writes = [], owner, urn, changedAt } = entry ?? {};
      const at = ['lineage', `${kind}s`, name];
      const other = nodes.get(name);
      const known = { ...(urn && { urn }), ...(changedAt && { changedAt: inUtc(changedAt, timezone) }) };
      if (other && other.kind !== kind)
        problems.push({ at, message: `is also the name of a ${other.kind}. Rename one of the two.` });
      else nodes.set(name, { name, kind, owner: owner ?? other?.owner, ...known });
      for (const from of reads) edges.push({ from, to: name, at: [...at, 'reads'] });
      for (const to of writes) edges.push({ from: name, to, at: [...at, 'writes'] });
    }
  }
  const { openlineage, datahub, leakage } = lineage;
  const areRead = Boolean(openlineage?.events?.length || datahub?.read);
  const stated = { nodes: [...nodes.values()], edges };
  const { graph, unknown, cyclic } = connect(stated.nodes, edges);
  problems.push(...(areRead ? [] : unknown), ...cyclic);
  const catalogs = { openlineage, datahub, areRead, allowedLeaks: leakage?.allow ?? [], stated };
  return { lineage: graph, catalogs };
}

/** The graph without the edges that name no node, and what the contract's keys have to do with its faults. */
export function connect(nodes: readonly LineageNode[], edges: readonly StatedEdge[]) {
  const known = new Set(nodes.map(({ name }) => name));
  const unknown = edges.flatMap(({ from, to, at = ['lineage'] }): Problem[] =>
    [from, to]
      .filter((name) => !known.has(name))
      .map((name) => ({
        at,
        message: `there is ${unknownName(name, known)} A table that the contract does not check goes under lineage.tables.`,
      })),
  );
  const graph = new Lineage(
    nodes,
    edges.filter(({ from, to }) => known.has(from) && known.has(to)),
  );
  const cycle = graph.cycle() ?? [];
  const next = new Map(cycle.slice(1).map((to, index) => [cycle[index], to]));
  // A circle of `from` keys alone is reported with those keys.
  const at = edges.findLast(({ from, to, at }) => at && next.get(from) === to)?.at;
  const message = `closes a cycle: ${cycle.join(' -> ')}. Remove one of its steps.`;
  return { graph, unknown, cyclic: at ? [{ at, message }] : [] };
}

function inUtc(time: string, timezone: string): string {
  if (/T.*[Z+-]/.test(time)) return iso(Date.parse(time));
  return iso(Zone.named(timezone).toEpoch(Date.parse(time.includes('T') ? `${time}Z` : time)));
}
