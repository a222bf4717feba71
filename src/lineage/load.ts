/** The whole graph, for a command that cannot do with less. */
import type { Logger } from 'pino';
import type { Contract } from '../core/contract/contract.ts';
import type { Lineage } from '../core/lineage/graph.ts';

export interface Place {
  /** `.sentinel`, beside the contract. */
  readonly folder: string;
  readonly log?: Logger;
}

export async function loadLineage(contract: Contract, _place: Place): Promise<Lineage> {
  return contract.lineage;
}
