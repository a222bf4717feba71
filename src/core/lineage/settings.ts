/** The contract's `lineage` key, and the graph that it describes. No verdict depends on it. */
import { z } from 'zod';
import type { Problem } from '../contract/problems.ts';
import { scalar, settings, suggest } from '../contract/values.ts';
import { type Edge, Lineage, type LineageNode, NODE_KINDS } from './graph.ts';

const nodeName = scalar('a name', (text) => text || undefined);
const names = z.union([nodeName.transform((name) => [name]), z.array(nodeName)], {
  error: 'expected a name or a list of them.',
});

const node = settings({
  reads: names.optional().describe('What it takes its data from. Default: none.'),
  writes: names.optional().describe('What it gives its data to. Default: none.'),
  owner: z.string().optional().describe('Who looks after it. Default: none.'),
});

const nodes = (meaning: string) =>
  z.record(z.string(), node.nullable()).optional().describe(`${meaning} Default: none.`);

export const lineageSettings = settings({
  jobs: nodes('Each job by its name.'),
  tables: nodes('Tables that the contract does not check, and what those that it checks are made from.'),
  reports: nodes('Each report by its name.'),
  models: nodes('Each model by its name.'),
})
  .prefault({})
  .describe('What reads and writes the tables, which shows what an incident affects.');

interface Given {
  readonly lineage: z.output<typeof lineageSettings>;
  readonly tables: Readonly<Record<string, { from?: string; owner?: string }>>;
}

/** The contract's tables are nodes without being listed, and a table's `from` is an edge. */
export function buildLineage({ lineage, tables }: Given, problems: Problem[]): Lineage {
  const nodes = new Map<string, LineageNode>(
    Object.entries(tables).map(([name, { owner }]) => [name, { name, kind: 'table', owner }]),
  );
  const listed = NODE_KINDS.flatMap((kind) =>
    Object.entries(lineage[`${kind}s`] ?? {}).map(([name, given]) => ({
      ...given,
      name,
      kind,
      at: ['lineage', `${kind}s`, name],
    })),
  );
  for (const { name, kind, owner, at } of listed) {
    const other = nodes.get(name);
    if (other && other.kind !== kind)
      problems.push({ at, message: `is also the name of a ${other.kind}. Rename one of the two.` });
    else nodes.set(name, { name, kind, owner: owner ?? other?.owner });
  }

  const edges: (Edge & { at?: Problem['at'] })[] = Object.entries(tables).flatMap(([to, { from }]) =>
    from !== undefined && nodes.has(from) ? [{ from, to }] : [],
  );
  for (const each of listed) {
    for (const verb of ['reads', 'writes'] as const) {
      const at = [...each.at, verb];
      for (const other of each[verb] ?? []) {
        const [from, to] = verb === 'reads' ? [other, each.name] : [each.name, other];
        if (nodes.has(other)) edges.push({ from, to, at });
        else problems.push({ at, message: unknownName(other, [...nodes.keys()]) });
      }
    }
  }

  const graph = new Lineage([...nodes.values()], edges);
  const cycle = graph.cycle() ?? [];
  const next = new Map(cycle.slice(1).map((to, index) => [cycle[index], to]));
  // A circle of `from` keys alone is reported with those keys.
  const at = edges.findLast(({ from, to }) => next.get(from) === to)?.at;
  if (at) problems.push({ at, message: `closes a cycle: ${cycle.join(' -> ')}. Remove one of its steps.` });
  return graph;
}

function unknownName(name: string, known: readonly string[]): string {
  return `there is no job, table, report or model "${name}". ${suggest(name, known)} A table that the contract does not check goes under lineage.tables.`;
}
