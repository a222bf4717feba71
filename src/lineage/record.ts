/** Writes a certificate or an explanation onto its node. */
import type { Contract } from '../core/contract/contract.ts';
import type { Lineage } from '../core/lineage/graph.ts';
import { nodeOf } from '../core/lineage/names.ts';
import type { Certificate, Explanation } from '../core/mesh/results.ts';
import { DataHub } from './datahub/client.ts';
import { tableUrn } from './datahub/urns.ts';
import { writeBack } from './datahub/write-back.ts';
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
export async function recordOnNode(
  contract: Contract,
  result: NodeResult,
  place: Place,
  graph?: Lineage,
): Promise<Recorded> {
  const { name: model, urn } = nodeOf(graph ?? (await loadLineage(contract, place)), result.model);
  await resultsIn(contract, place).put([model, result.type], result);
  const { datahub } = contract.catalogs;
  if (!datahub?.write) return { type: 'recorded', model };
  const table = contract.tables.get(model);
  const asset = table ? tableUrn(contract, datahub, table) : urn;
  if (!asset) {
    place.log?.warn(
      `Nothing is written to DataHub, since ${model} has no URN. Give it "urn" under "lineage".`,
    );
    return { type: 'recorded', model, datahub: [] };
  }
  const hub = new DataHub(contract, datahub, place.signal);
  return { type: 'recorded', model, datahub: await writeBack(hub, contract.name, asset, result) };
}
