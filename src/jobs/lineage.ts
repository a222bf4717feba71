/** The graph, and leakage in it. Neither needs a broker. */
import { parseTime } from '../codecs/time-text.ts';
import type { Contract } from '../core/contract/contract.ts';
import { matchesAny } from '../core/contract/notify.ts';
import { SentinelError } from '../core/errors.ts';
import type { Edge, Lineage, LineageNode, Reached } from '../core/lineage/graph.ts';
import { type FeatureLeakage, featuresOf, leakageOf } from '../core/lineage/leakage.ts';
import { nodeOf, unknownName } from '../core/lineage/names.ts';
import type { Certificate, Explanation } from '../core/mesh/results.ts';
import { iso } from '../core/time/duration.ts';
import { type BusOptions, type ContractOptions, folderOf, loadContract } from './workspace.ts';

type Where = ContractOptions & Pick<BusOptions, 'folder' | 'log'>;

export interface LineageOptions extends Where {
  /** Only this node, what it reaches and what it is made from. */
  readonly name?: string;
}

export interface ShownNode extends LineageNode {
  /** The last that `mesh` wrote onto it. */
  certificate?: Certificate;
  explanation?: Explanation;
}

export interface LineageResult {
  type: 'lineage';
  nodes: ShownNode[];
  edges: Edge[];
  /** These three are set if a name was given. Nearest first. */
  name?: string;
  downstream?: Reached[];
  upstream?: Reached[];
}

/** The contract's graph, merged with those of its catalogues. */
export async function lineage(options: LineageOptions): Promise<LineageResult> {
  const contract = await loadContract(options.contract);
  const graph = await graphOf(contract, options);
  const { resultsIn } = await import('../lineage/record.ts');
  const nodes = new Map<string, ShownNode>(graph.nodes);
  for (const result of await resultsIn(contract, { folder: folderOf(options) }).all()) {
    const node = nodes.get(result.model);
    if (node) nodes.set(node.name, { ...node, [result.type]: result });
  }
  if (options.name === undefined) return { type: 'lineage', nodes: [...nodes.values()], edges: graph.edges };
  const { name } = nodeOf(graph, options.name);
  const [downstream, upstream] = [graph.downstream(name), graph.upstream(name)];
  const kept = new Set([name, ...[...downstream, ...upstream].map((node) => node.name)]);
  const edges = graph.edges.filter(({ from, to }) => kept.has(from) && kept.has(to));
  return {
    type: 'lineage',
    nodes: [...kept].flatMap((each) => nodes.get(each) ?? []),
    edges,
    name,
    downstream,
    upstream,
  };
}

export interface LeakageOptions extends Where {
  /** Models or features. Default: every model. */
  readonly names?: readonly string[];
  /** The time of the prediction. */
  readonly cutoff: string;
  /** Added to the contract's `lineage.leakage.allow`. */
  readonly allow?: readonly string[];
  /** When nodes last changed, by name, in place of what the graph says. */
  readonly changed?: Readonly<Record<string, string>>;
}

export interface LeakageResult {
  type: 'leakage';
  cutoff: string;
  features: FeatureLeakage[];
  /** The names of those that leak. */
  leaking: string[];
}

/** Finds the features that are made from something which changed after the cutoff. */
export async function leakage(options: LeakageOptions): Promise<LeakageResult> {
  const contract = await loadContract(options.contract);
  const timeOf = (flag: string, text: string): number => {
    const timeMs = parseTime(text, contract.paging.zone);
    if (Number.isFinite(timeMs)) return timeMs;
    throw new SentinelError('usage', `${flag} takes a time such as 2024-03-01T12:00:00Z, not "${text}".`);
  };
  const cutoffMs = timeOf('--cutoff', options.cutoff);
  // Old times could pass a feature that leaks.
  const graph = await graphOf(contract, options, true);
  const changed = new Map(
    Object.entries(options.changed ?? {}).map(([name, at]) => [
      nodeOf(graph, name).name,
      iso(timeOf('--changed', at)),
    ]),
  );
  const allow = [...contract.catalogs.allowedLeaks, ...(options.allow ?? [])];
  const known = [...graph.nodes.keys()];
  const stray = allow.find((pattern) => !known.some((name) => matchesAny([pattern], name)));
  if (stray !== undefined)
    throw new SentinelError('usage', `Check the allow-list: the lineage has ${unknownName(stray, known)}`);

  const subjects = options.names?.length
    ? options.names.map((name) => nodeOf(graph, name))
    : [...graph.nodes.values()].filter(({ kind }) => kind === 'model');
  const names = new Set(subjects.flatMap((node) => featuresOf(graph, node)));
  if (names.size === 0)
    throw new SentinelError(
      'usage',
      'There is no feature to test. Name one, or give a model "reads" under "lineage".',
    );
  const features = [...names].map((feature) => leakageOf(graph, feature, { cutoffMs, allow, changed }));
  const leaking = features.filter(({ leaks }) => leaks).map(({ feature }) => feature);
  return { type: 'leakage', cutoff: iso(cutoffMs), features, leaking };
}

async function graphOf(contract: Contract, options: Where, isFresh = false): Promise<Lineage> {
  const { loadLineage } = await import('../lineage/load.ts');
  return loadLineage(contract, { folder: folderOf(options), log: options.log }, isFresh);
}
