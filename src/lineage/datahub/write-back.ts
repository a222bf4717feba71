/** A certificate or an explanation on its asset. Every URN is derived from what it is about, so a repeat adds nothing. */
import { SentinelError } from '../../core/errors.ts';
import type { Certificate, Explanation, RootCauseDocument } from '../../core/mesh/results.ts';
import { stableId } from '../store.ts';
import { ASSET_TYPES, plain, setBanner } from './banner.ts';
import type { DataHub } from './client.ts';
import { setProperties, setTag } from './properties.ts';
import { ACTOR, typeOf } from './urns.ts';

interface Stamp {
  readonly time: number;
  readonly actor: string;
}

/** Gives the URNs that now show the result. */
export async function writeBack(
  hub: DataHub,
  contractName: string,
  asset: string,
  result: (Certificate | Explanation) & { model: string },
): Promise<string[]> {
  // A write to a URN that is not there would make an empty asset of it.
  if (!ASSET_TYPES.includes(typeOf(asset)) || !(await hub.exists(asset))) {
    throw new SentinelError(
      'usage',
      `DataHub has no model, feature, dataset, job or report ${asset}. Ingest it, or correct the "urn" of ${result.model}.`,
    );
  }
  if (result.type === 'certificate') {
    const { order, minimalFailureSet } = result;
    await setProperties(hub, asset, { interactionOrder: [order], minimalFailureSet });
    return [asset];
  }
  const { model, culprits, culpritChangeType, retrainRecommended, document } = result;
  const isAtRisk = culprits.length > 0;
  const stamp = { time: Date.parse(result.at), actor: ACTOR };
  await setProperties(hub, asset, {
    culpritChangeType: isAtRisk ? [culpritChangeType] : [],
    retrainRecommended: [String(retrainRecommended)],
  });
  const incident = `urn:li:incident:sentinel-${stableId(contractName, asset)}`;
  const summary = `The metric of ${model} has fallen, which is attributed to ${culprits.join(', ')} (${culpritChangeType}).`;
  const advice = retrainRecommended ? ' Retraining is recommended.' : '';
  const documents = document ? [await putDocument(hub, contractName, asset, document, stamp)] : [];
  if (isAtRisk) await raise(hub, incident, asset, summary, document?.text ?? plain(summary), stamp);
  else await resolve(hub, incident, stamp);
  const tag = await setTag(hub, asset, isAtRisk);
  await setBanner(hub, asset, isAtRisk ? summary + advice : undefined);
  return isAtRisk ? [asset, incident, ...documents, tag] : [asset];
}

interface IncidentInfo {
  readonly status: { readonly state: string };
  readonly created: Stamp;
}

/** An open incident keeps its stage, priority and assignees. */
async function raise(
  hub: DataHub,
  urn: string,
  asset: string,
  title: string,
  description: string,
  stamp: Stamp,
): Promise<void> {
  const stored = await hub.read<IncidentInfo>(urn, 'incidentInfo');
  const opening = { status: { state: 'ACTIVE', lastUpdated: stamp }, startedAt: stamp.time };
  const value = {
    type: 'CUSTOM',
    customType: 'Model at risk',
    entities: [asset],
    priority: 1,
    created: stamp,
    ...stored,
    ...(stored?.status.state !== 'ACTIVE' && opening),
    title,
    description,
  };
  await hub.write({ urn, aspect: 'incidentInfo', value });
}

async function resolve(hub: DataHub, urn: string, stamp: Stamp): Promise<void> {
  const stored = await hub.read<IncidentInfo>(urn, 'incidentInfo');
  if (stored?.status.state !== 'ACTIVE') return;
  const status = { state: 'RESOLVED', message: 'The metric is back at its baseline.', lastUpdated: stamp };
  await hub.write({ urn, aspect: 'incidentInfo', value: { ...stored, status } });
}

/** A second model with the same culprits joins the first one's document. */
async function putDocument(
  hub: DataHub,
  contractName: string,
  asset: string,
  { id, title, text }: RootCauseDocument,
  stamp: Stamp,
): Promise<string> {
  const urn = `urn:li:document:sentinel-${stableId(contractName, id)}`;
  const stored = await hub.read<{ relatedAssets?: { asset: string }[] }>(urn, 'documentInfo');
  const related = stored?.relatedAssets ?? [];
  const value = {
    status: { state: 'PUBLISHED' },
    source: { sourceType: 'NATIVE' },
    created: stamp,
    ...stored,
    title,
    contents: { text },
    lastModified: stamp,
    relatedAssets: related.some((each) => each.asset === asset) ? related : [...related, { asset }],
  };
  await hub.write({ urn, aspect: 'documentInfo', value });
  return urn;
}
