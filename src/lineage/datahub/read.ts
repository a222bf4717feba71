/** The part of DataHub's graph that concerns a contract: what its nodes reach, and all that that is made from. */
import type { Contract } from '../../core/contract/contract.ts';
import { SentinelError } from '../../core/errors.ts';
import type { Edge, NodeKind } from '../../core/lineage/graph.ts';
import type { FoundNode, Fragment } from '../../core/lineage/merge.ts';
import { iso } from '../../core/time/duration.ts';
import { tablesByTopic } from '../topics.ts';
import { type DataHub, inParallel } from './client.ts';
import { partsOf, topicUrn, typeOf } from './urns.ts';

const PAGE = 100;
const MOST_NODES = 10_000;

const KINDS: Record<string, NodeKind | undefined> = {
  dataset: 'table',
  mlFeature: 'table',
  mlFeatureTable: 'table',
  mlPrimaryKey: 'table',
  dataJob: 'job',
  dataProcessInstance: 'job',
  chart: 'report',
  dashboard: 'report',
  mlModel: 'model',
};

const QUERY = `query lineage($urn: String!, $direction: LineageDirection!, $start: Int!, $count: Int!) {
  entity(urn: $urn) {
    ...node
    ... on EntityWithRelationships {
      lineage(input: {direction: $direction, start: $start, count: $count}) {
        total
        relationships { entity { ...node } }
      }
    }
  }
}
fragment node on Entity {
  urn
  ... on Dataset { status { removed } operations(limit: 1) { lastUpdatedTimestamp } }
  ... on DataJob { status { removed } }
  ... on Chart { status { removed } chart: properties { name } }
  ... on Dashboard { status { removed } dashboard: properties { name } }
  ... on MLFeature { status { removed } }
  ... on MLFeatureTable { status { removed } }
  ... on MLModel { status { removed } }
}`;

interface Entity {
  readonly urn: string;
  readonly status?: { removed: boolean } | null;
  readonly operations?: { lastUpdatedTimestamp: number }[] | null;
  readonly chart?: { name: string } | null;
  readonly dashboard?: { name: string } | null;
  readonly lineage?: { total: number; relationships: { entity: Entity | null }[] } | null;
}

export async function readDataHub(contract: Contract, hub: DataHub): Promise<Fragment> {
  const ours = new Map(
    [...tablesByTopic(contract)].map(([topic, names]) => [topicUrn(hub.settings, topic), names]),
  );
  for (const { name, urn } of contract.catalogs.stated.nodes)
    if (urn) ours.set(urn, [...new Set([...(ours.get(urn) ?? []), name])]);

  const found = new Map<string, Entity>();
  const edges = new Map<string, Edge>();
  for (const direction of ['DOWNSTREAM', 'UPSTREAM'] as const) {
    const asked = new Set<string>();
    for (let ring = [...new Set([...ours.keys(), ...found.keys()])]; ring.length > 0; ) {
      await inParallel(ring, async (urn) => {
        asked.add(urn);
        for await (const [self, other] of neighbours(hub, urn, direction)) {
          found.set(urn, { ...self, lineage: undefined });
          if (!other) continue;
          found.set(other.urn, other);
          const [from, to] = direction === 'DOWNSTREAM' ? [urn, other.urn] : [other.urn, urn];
          edges.set(`${from} ${to}`, { from, to });
          if (found.size > MOST_NODES) throw tooMany();
        }
      });
      ring = [...found.keys()].filter((urn) => !asked.has(urn));
    }
  }
  // Sorted, since answers come in any order. The topics themselves come first, so that they give a table its URN.
  const rank = new Map([...ours.keys()].map((urn, at) => [urn, at]));
  const nodes = [...found]
    .sort(([a], [b]) => (rank.get(a) ?? rank.size) - (rank.get(b) ?? rank.size) || (a < b ? -1 : 1))
    .map(([urn, entity]) => nodeOf(entity, ours.get(urn)));
  return {
    source: 'datahub',
    nodes,
    edges: [...edges].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, edge]) => edge),
  };
}

/** First the entity alone, then with each neighbour. Nothing if it has been removed. */
async function* neighbours(hub: DataHub, urn: string, direction: string): AsyncGenerator<[Entity, Entity?]> {
  // The server drops removed entities after it has cut the page, so a short or empty page is not the last.
  for (let [start, total] = [0, 1]; start < total; start += PAGE) {
    const { entity } = await hub.query<{ entity: Entity | null }>(QUERY, {
      urn,
      direction,
      start,
      count: PAGE,
    });
    if (!entity || entity.status?.removed) return;
    total = entity.lineage?.total ?? 0;
    if (total > MOST_NODES) throw tooMany();
    yield [entity];
    for (const { entity: other } of entity.lineage?.relationships ?? [])
      if (other && !other.status?.removed && KINDS[typeOf(other.urn)]) yield [entity, other];
  }
}

function nodeOf({ urn, chart, dashboard, operations }: Entity, is: string[] | undefined): FoundNode {
  const parts = partsOf(urn);
  const name = (chart ?? dashboard)?.name || parts.name;
  const changedMs = operations?.[0]?.lastUpdatedTimestamp;
  const changedAt = changedMs ? iso(changedMs) : undefined;
  const kind = KINDS[typeOf(urn)] ?? 'table';
  return { id: urn, urn, name, longNames: [`${parts.within}/${name}`], kind, changedAt, is };
}

function tooMany(): SentinelError {
  return new SentinelError(
    'limit',
    `DataHub links the contract's tables to over ${MOST_NODES} nodes. Set lineage.datahub.read to false, and list what matters under "lineage".`,
  );
}
