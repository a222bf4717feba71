import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import type { DataHubSettings } from '../../core/lineage/catalog-settings.ts';

export const ACTOR = 'urn:li:corpuser:stream-sentinel';

export function topicUrn({ platform, instance, env }: DataHubSettings, topic: string): string {
  return `urn:li:dataset:(urn:li:dataPlatform:${platform},${instance ? `${instance}.` : ''}${topic},${env})`;
}

export function tableUrn({ catalogs }: Contract, settings: DataHubSettings, { name, topic }: Table): string {
  return catalogs.stated.nodes.find((node) => node.name === name)?.urn ?? topicUrn(settings, topic);
}

export function typeOf(urn: string): string {
  return urn.split(':')[2];
}

/** The name in a URN, and what holds it: a platform, a tool, a feature table or a job's flow. */
export function partsOf(urn: string): { name: string; within: string } {
  const parts = urn.split(':').slice(3).join(':').replace(/[()]/g, '').split(',');
  const isJob = typeOf(urn) === 'dataJob';
  const name = isJob ? parts[parts.length - 1] : (parts[1] ?? parts[0]);
  return { name, within: isJob ? parts[1] : parts[0].replace('urn:li:dataPlatform:', '') };
}
