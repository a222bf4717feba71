/** The at-risk banner: the first paragraph of an asset's description, ahead of what people wrote. */
import { stableId } from '../store.ts';
import type { DataHub } from './client.ts';
import { typeOf } from './urns.ts';

const START = '> **At risk (Stream Sentinel):**';
const BANNER = /^> \*\*At risk \(Stream Sentinel\):\*\*.*(\r?\n){0,2}/gm;

/** The aspect that people edit, and the one that ingestion writes. */
const DESCRIPTIONS: Record<string, readonly [string, string]> = {
  mlModel: ['editableMlModelProperties', 'mlModelProperties'],
  mlFeature: ['editableMlFeatureProperties', 'mlFeatureProperties'],
  mlFeatureTable: ['editableMlFeatureTableProperties', 'mlFeatureTableProperties'],
  dataset: ['editableDatasetProperties', 'datasetProperties'],
  dataJob: ['editableDataJobProperties', 'dataJobInfo'],
  dashboard: ['editableDashboardProperties', 'dashboardInfo'],
  chart: ['editableChartProperties', 'chartInfo'],
};

export const ASSET_TYPES = Object.keys(DESCRIPTIONS);

interface Described {
  readonly description?: string;
}

/** With no text, it takes the banner down. */
export async function setBanner(hub: DataHub, urn: string, text: string | undefined): Promise<void> {
  const [aspect, ingestedAspect] = DESCRIPTIONS[typeOf(urn)];
  const ingested = (await hub.read<Described>(urn, ingestedAspect))?.description;
  const stored = await hub.read<Described>(urn, aspect);
  const before = stored?.description ?? '';
  const below = before.replace(BANNER, '');
  if (!text && below === before) return;
  const theirs = before.includes(markOf(below)) ? '' : below;
  const mark = !theirs && ingested ? markOf(ingested) : '';
  // An edited description hides the ingested one, so that is repeated under the banner while it is up.
  const description = text
    ? [`${START} ${plain(text)}${mark}`, theirs || ingested].filter(Boolean).join('\n\n')
    : (theirs !== ingested && theirs) || undefined;
  if (description === before) return;
  await hub.write(
    { urn, aspect, value: { ...stored, description } },
    (now) => (now as Described | undefined)?.description === description,
  );
}

/** Tells our copy of an ingested description from what a person wrote, even after ingestion has changed it. */
function markOf(copy: string): string {
  return ` <!-- copy ${stableId(copy).slice(0, 8)} -->`;
}

/** One line of Markdown that forms no link, image or tag. */
export function plain(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').replace(/[\\`*_[\]<>&~|]/g, '\\$&');
}
