import { suggest } from '../contract/values.ts';
import { SentinelError } from '../errors.ts';
import type { Lineage, LineageNode } from './graph.ts';

export function unknownName(name: string, known: Iterable<string>): string {
  return `no job, table, report or model "${name}". ${suggest(name, [...known])}`;
}

export function nodeOf(graph: Lineage, name: string): LineageNode {
  const node = graph.nodes.get(name);
  if (node) return node;
  throw new SentinelError('usage', `The lineage has ${unknownName(name, graph.nodes.keys())}`);
}
