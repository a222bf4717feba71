/** Joins what the catalogues say to the contract's own graph. Nodes of one name are one node. */
import type { Problem } from '../contract/problems.ts';
import type { Edge, Lineage, LineageNode } from './graph.ts';
import { type Catalogs, connect, type StatedEdge } from './settings.ts';

export const SOURCES = ['openlineage', 'datahub'] as const;
export type Source = (typeof SOURCES)[number];

export interface FoundNode extends LineageNode {
  /** Unique in its catalogue. */
  readonly id: string;
  /** Longer names, for when another node has `name`. */
  readonly longNames: readonly string[];
  /** The contract's nodes that it is known to be, as by its topic or URN. */
  readonly is?: readonly string[];
}

/** One catalogue's part of the graph. Its edges go by id. */
export interface Fragment {
  readonly source: Source;
  readonly nodes: readonly FoundNode[];
  readonly edges: readonly Edge[];
}

export function mergeLineage(
  stated: Catalogs['stated'],
  fragments: readonly Fragment[],
): { graph: Lineage; problems: Problem[] } {
  const nodes = new Map(stated.nodes.map((node) => [node.name, node]));
  const found: StatedEdge[] = [];
  for (const fragment of fragments) {
    const names = adopt(fragment, nodes);
    const at = ['lineage', fragment.source];
    for (const edge of fragment.edges)
      for (const from of names.get(edge.from) ?? [])
        for (const to of names.get(edge.to) ?? []) found.push({ from, to, at });
  }
  const { graph, unknown, cyclic } = connect(
    [...nodes.values()],
    [...withoutLoops(found, nodes), ...stated.edges],
  );
  return { graph, problems: [...unknown, ...cyclic] };
}

/** Adds the fragment's nodes, and gives each id's names. */
function adopt(fragment: Fragment, nodes: Map<string, LineageNode>): Map<string, readonly string[]> {
  const isJob = (node: LineageNode): boolean => node.kind === 'job';
  const claimed = new Set(fragment.nodes.flatMap(({ is = [] }) => is));
  const uses = new Map<string, number>();
  const keyOf = (node: LineageNode, name: string): string => `${isJob(node)} ${name}`;
  for (const node of fragment.nodes)
    for (const name of node.is?.length ? [] : new Set([node.name, ...node.longNames]))
      uses.set(keyOf(node, name), (uses.get(keyOf(node, name)) ?? 0) + 1);
  const fits = (node: FoundNode, name: string): boolean =>
    !claimed.has(name) && uses.get(keyOf(node, name)) === 1 && isJob(nodes.get(name) ?? node) === isJob(node);

  const names = new Map<string, readonly string[]>();
  // A job is often named after its table, and then the table keeps the name.
  for (const node of [...fragment.nodes].sort((a, b) => +isJob(a) - +isJob(b))) {
    const own = node.is?.length
      ? node.is
      : [[node.name, ...node.longNames].find((name) => fits(node, name)) ?? node.id];
    names.set(node.id, own);
    for (const name of own) nodes.set(name, joined(name, nodes.get(name), node));
  }
  return names;
}

/** The earlier source decides, but the later time stands. OpenLineage calls whatever holds data a table. */
function joined(name: string, earlier: LineageNode | undefined, found: FoundNode): LineageNode {
  const kind = !earlier || (earlier.kind === 'table' && !found.is?.length) ? found.kind : earlier.kind;
  const changedAt = [earlier?.changedAt, found.changedAt].filter(Boolean).sort().at(-1);
  const urn = earlier?.urn ?? found.urn;
  return {
    name,
    kind,
    owner: earlier?.owner ?? found.owner,
    ...(urn && { urn }),
    ...(changedAt && { changedAt }),
  };
}

/** An incremental job reads the table that it writes, which is no cycle worth refusing. */
function withoutLoops(edges: readonly StatedEdge[], nodes: ReadonlyMap<string, LineageNode>): StatedEdge[] {
  const all = new Set(edges.map(({ from, to }) => JSON.stringify([from, to])));
  return edges.filter(
    ({ from, to }) =>
      from !== to &&
      !(
        nodes.get(to)?.kind === 'job' &&
        nodes.get(from)?.kind !== 'job' &&
        all.has(JSON.stringify([to, from]))
      ),
  );
}
