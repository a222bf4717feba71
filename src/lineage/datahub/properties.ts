/** Our structured properties and our tag. Each is patched in, so that other people's stay as they are. */
import { ASSET_TYPES } from './banner.ts';
import { type DataHub, holds } from './client.ts';

const TAG = 'urn:li:tag:sentinel-at-risk';
/** Entries are told apart by who made them too, as in the SDK's patches. */
const BY_SOURCE = 'attribution\u241fsource';

const PROPERTIES = {
  interactionOrder: ['number', 'SINGLE', 'How many feeds must fail together to do harm that no fewer show.'],
  minimalFailureSet: ['string', 'MULTIPLE', 'The strongest set of that many feeds.'],
  culpritChangeType: ['string', 'SINGLE', 'How the feeds that lowered the metric have changed.'],
  retrainRecommended: ['string', 'SINGLE', '"true" if the harm has lasted long enough to retrain.'],
} as const;

export type Properties = Partial<Record<keyof typeof PROPERTIES, readonly (string | number)[]>>;

/** An empty list takes the property off. */
export async function setProperties(hub: DataHub, asset: string, properties: Properties): Promise<void> {
  for (const [name, given] of Object.entries(properties)) {
    const propertyUrn = await define(hub, name as keyof Properties);
    const values = given.map((value) => (typeof value === 'number' ? { double: value } : { string: value }));
    const list = { aspect: 'structuredProperties', field: 'properties', key: 'propertyUrn' };
    await setEntry(hub, asset, list, propertyUrn, values.length > 0 ? { propertyUrn, values } : undefined);
  }
}

export async function setTag(hub: DataHub, asset: string, isOn: boolean): Promise<string> {
  const value = { name: 'At risk', description: 'Stream Sentinel traced a fall in its metric to its feeds.' };
  if (isOn) await create(hub, TAG, 'tagProperties', value);
  await setEntry(
    hub,
    asset,
    { aspect: 'globalTags', field: 'tags', key: 'tag' },
    TAG,
    isOn ? { tag: TAG } : undefined,
  );
  return TAG;
}

async function define(hub: DataHub, name: keyof Properties): Promise<string> {
  const [type, cardinality, description] = PROPERTIES[name];
  const qualifiedName = `sentinel.${name}`;
  const urn = `urn:li:structuredProperty:${qualifiedName}`;
  await create(hub, urn, 'propertyDefinition', {
    qualifiedName,
    displayName: name,
    description,
    valueType: `urn:li:dataType:datahub.${type}`,
    cardinality,
    entityTypes: ASSET_TYPES.map((each) => `urn:li:entityType:datahub.${each}`),
  });
  return urn;
}

/** One that exists may have been edited, and is left alone. */
async function create(hub: DataHub, urn: string, aspect: string, value: object): Promise<void> {
  if (!(await hub.read(urn, aspect))) await hub.write({ urn, aspect, value });
}

async function setEntry(
  hub: DataHub,
  urn: string,
  { aspect, field, key }: { aspect: string; field: string; key: string },
  id: string,
  entry: object | undefined,
): Promise<void> {
  const isStored = (stored: unknown): boolean => {
    const all = (stored as Record<string, Record<string, unknown>[] | undefined> | undefined)?.[field] ?? [];
    const own = all.filter((each) => each[key] === id);
    return entry ? own.some((each) => holds(each, entry)) : own.length === 0;
  };
  // Removing what is not there is an error in JSON Patch.
  if (isStored(await hub.read(urn, aspect))) return;
  // A path is the entry's keys in turn, and ours has no source. The SDK adds a tag source first.
  const isSourceFirst = entry && key === 'tag';
  const step = entry
    ? { op: 'add', path: isSourceFirst ? `/${field}//${id}` : `/${field}/${id}/`, value: entry }
    : { op: 'remove', path: `/${field}/${id}`, value: {} };
  const keys = isSourceFirst ? [BY_SOURCE, key] : [key, BY_SOURCE];
  const value = { arrayPrimaryKeys: { [field]: keys }, patch: [step] };
  await hub.write({ urn, aspect, value, isPatch: true }, isStored);
}
