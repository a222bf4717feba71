/** Reads the catalogues and merges them with the contract. A catalogue that is down is stood in for by its last answer. */
import type { Logger } from 'pino';
import type { Contract } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';
import { SentinelError } from '../core/errors.ts';
import type { Lineage } from '../core/lineage/graph.ts';
import { type Fragment, mergeLineage, SOURCES, type Source } from '../core/lineage/merge.ts';
import { iso } from '../core/time/duration.ts';
import { DataHub } from './datahub/client.ts';
import { readDataHub } from './datahub/read.ts';
import { readOpenLineage } from './openlineage/read.ts';
import { Drawer } from './store.ts';

export interface Place {
  /** `.sentinel`, beside the contract. */
  readonly folder: string;
  readonly log?: Logger;
  readonly signal?: AbortSignal;
}

interface Copy {
  readonly at: string;
  readonly fragment: Fragment;
}

export function sourcesOf({ catalogs: { openlineage, datahub } }: Contract): Source[] {
  return SOURCES.filter((source) => (source === 'datahub' ? datahub?.read : openlineage?.events?.length));
}

export async function readSource(contract: Contract, source: Source, place: Place): Promise<Fragment> {
  const { datahub } = contract.catalogs;
  if (source === 'openlineage' || !datahub) return readOpenLineage(contract, place.signal);
  const fragment = await readDataHub(contract, new DataHub(contract, datahub, place.signal));
  await copies(contract, place)
    .put(copyKey(contract), { at: iso(Date.now()), fragment })
    .catch((error: Error) => place.log?.warn(`Cannot keep a copy of DataHub's lineage: ${error.message}`));
  return fragment;
}

/** DataHub's last answer for these tables and settings. */
export function storedCopy(contract: Contract, place: Place): Promise<Copy | undefined> {
  return copies(contract, place).get(copyKey(contract));
}

/**
 * The whole graph, for a command that cannot do with less. With `isFresh`, a stored copy will not do.
 * Throws for a cycle or an unknown name.
 */
export async function loadLineage(contract: Contract, place: Place, isFresh = false): Promise<Lineage> {
  const fragments = sourcesOf(contract).map((source) =>
    readSource(contract, source, place).catch(async (error: unknown) => {
      if (isFresh || !(error instanceof SentinelError && error.retriable)) throw error;
      const copy = await storedCopy(contract, place);
      if (!copy) throw error;
      place.log?.warn(`${error.message} Using its answer of ${copy.at}.`);
      return copy.fragment;
    }),
  );
  const { graph, problems } = mergeLineage(contract.catalogs.stated, await Promise.all(fragments));
  if (problems.length > 0) throw contractError(problems, contract.locate);
  return graph;
}

function copies(contract: Contract, { folder }: Place): Drawer<Copy> {
  return new Drawer(contract, folder, 'copies');
}

function copyKey({ catalogs: { datahub, stated }, tables }: Contract): unknown[] {
  const topics = [...tables.values()].map(({ name, topic }) => [name, topic]);
  const urns = stated.nodes.flatMap(({ name, urn }) => (urn ? [[name, urn]] : []));
  return [datahub?.url, datahub?.platform, datahub?.instance, datahub?.env, topics, urns];
}
