/** Writes a certificate or an explanation onto its node. */
import type { Contract } from '../core/contract/contract.ts';
import { nodeOf } from '../core/lineage/names.ts';
import type { Certificate, Explanation } from '../core/mesh/results.ts';
import { loadLineage, type Place } from './load.ts';
import { Drawer } from './store.ts';

export type NodeResult = (Certificate | Explanation) & { model: string };

export interface Recorded {
  type: 'recorded';
  model: string;
  /** With DataHub: the URNs that were written and read back. */
  datahub?: string[];
}

export function resultsIn(contract: Contract, { folder }: Place): Drawer<NodeResult> {
  return new Drawer(contract, folder, 'results');
}

/** It replaces the node's last result of that type. */
export async function recordOnNode(contract: Contract, result: NodeResult, place: Place): Promise<Recorded> {
  const { name } = nodeOf(await loadLineage(contract, place), result.model);
  await resultsIn(contract, place).put([name, result.type], { ...result, model: name });
  return { type: 'recorded', model: name };
}
