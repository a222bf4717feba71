import { SentinelError } from '../../core/errors.ts';
import type { TopicInfo, TopicSpec } from '../port.ts';
import type { Cluster } from './cluster.ts';
import { byTopic, groupBy, partitionKey, type TopicPartition } from './collections.ts';
import { isRefusal, nameTopics, Refusal, topicDenial } from './errors.ts';
import { send } from './link.ts';
import { createTopicsRequest } from './requests/create-topics.ts';
import { READ_COMMITTED, READ_UNCOMMITTED } from './requests/fetch.ts';
import { metadataRequest } from './requests/metadata.ts';

const EARLIEST = -2;
const LATEST = -1;
const TOPIC_RESOURCE = 2;

export async function ensureTopics(cluster: Cluster, specs: readonly TopicSpec[]): Promise<void> {
  const names = specs.map((spec) => spec.name);
  await cluster.retry(`create ${nameTopics(names)}`, async () => {
    // Asking first means that no right to create is needed where every topic is in place.
    const { topics, controller } = await cluster.metadata(names);
    const missing = new Map(specs.map((spec) => [spec.name, spec]));
    for (const topic of topics) missing.delete(topic.name);
    if (missing.size === 0) return;
    if (!controller) throw new Refusal('NOT_CONTROLLER', 'The cluster has no controller');
    const request = createTopicsRequest([...missing.values()], cluster.options.replicationFactor);
    const failures = await cluster.pool.call('admin', controller, send(request));
    const failure = failures.find((error) => error.type !== 'TOPIC_ALREADY_EXISTS');
    if (failure) throw failure;
  });
  await cluster.retry(`serve ${nameTopics(names)}`, async () => {
    // Describing a topic takes an answer from each of its leaders.
    const absent = (await describeOnce(cluster, names)).indexOf(undefined);
    if (absent >= 0)
      throw new Refusal('UNKNOWN_TOPIC_OR_PARTITION', `Topic ${names[absent]} has not appeared`);
  });
}

export function describeTopics(
  cluster: Cluster,
  names: readonly string[],
): Promise<(TopicInfo | undefined)[]> {
  return cluster.retry(`describe ${nameTopics(names)}`, () => describeOnce(cluster, names));
}

async function describeOnce(cluster: Cluster, names: readonly string[]): Promise<(TopicInfo | undefined)[]> {
  const { topics } = await cluster.metadata(names);
  const all = topics.flatMap(({ name, leaders }) =>
    leaders.map((_, partition) => ({ topic: name, partition })),
  );
  // Each only grows, so asking in this order keeps start <= end <= highWatermark.
  const start = await listOffsets(cluster, all, EARLIEST, READ_UNCOMMITTED);
  const end = await listOffsets(cluster, all, LATEST, READ_COMMITTED);
  const highWatermark = await listOffsets(cluster, all, LATEST, READ_UNCOMMITTED);
  const infos = new Map<string, TopicInfo>();
  for (const { name, id, leaders } of topics) {
    const keys = leaders.map((_, partition) => partitionKey({ topic: name, partition }));
    const partitions = keys.map((key) => ({
      start: start(key),
      end: end(key),
      highWatermark: highWatermark(key),
    }));
    infos.set(name, { id, partitions });
  }
  return names.map((name) => infos.get(name));
}

async function listOffsets(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  timestamp: number,
  isolationLevel: number,
): Promise<(key: string) => number> {
  const answers = await cluster.withLeaders(partitions, (led) =>
    Promise.all(
      Array.from(
        groupBy(led, (item) => item.leader),
        ([leader, share]) => {
          const topics = byTopic(share.map((item) => ({ ...item, timestamp })));
          return cluster.pool.call('admin', leader, (broker) =>
            broker.listOffsets({ isolationLevel, topics }),
          );
        },
      ),
    ),
  );
  const offsets = new Map<string, number>();
  for (const { topic, partitions } of answers.flatMap((answer) => answer.responses)) {
    for (const { partition, offset } of partitions)
      offsets.set(partitionKey({ topic, partition }), Number(offset));
  }
  return (key) => {
    const offset = offsets.get(key);
    if (offset === undefined) throw new Refusal('UNKNOWN_TOPIC_OR_PARTITION', 'A topic is being deleted');
    return offset;
  };
}

export async function retentionMs(cluster: Cluster, topic: string): Promise<number> {
  return retentionOf(await topicSettings(cluster, topic, ['cleanup.policy', 'retention.ms']));
}

export async function topicNames(cluster: Cluster): Promise<string[]> {
  const { topics } = await cluster.retry('list its topics', () =>
    cluster.askAny(send(metadataRequest(null))),
  );
  return topics.map(({ name }) => name);
}

export async function isCompacted(cluster: Cluster, topic: string): Promise<boolean> {
  const settings = await topicSettings(cluster, topic, ['cleanup.policy']);
  return settings.get('cleanup.policy')?.includes('compact') ?? false;
}

export function retentionOf(settings: ReadonlyMap<string, string>): number {
  const ms = Number(settings.get('retention.ms'));
  return settings.get('cleanup.policy')?.includes('delete') && ms >= 0 ? ms : Number.POSITIVE_INFINITY;
}

export function topicSettings(
  cluster: Cluster,
  topic: string,
  configNames: string[],
): Promise<Map<string, string>> {
  return cluster.retry(`show the settings of topic ${topic}`, async () => {
    if ((await cluster.metadata([topic])).topics.length === 0) {
      throw new SentinelError('gone', `Topic ${topic} does not exist. Create it first.`);
    }
    const resources = [{ type: TOPIC_RESOURCE, name: topic, configNames }];
    const answer = await cluster
      .askAny((broker) => broker.describeConfigs({ resources }))
      .catch((error: unknown) => {
        throw isRefusal(error, 'TOPIC_AUTHORIZATION_FAILED') ? topicDenial('DescribeConfigs', topic) : error;
      });
    return new Map(answer.resources[0].configEntries.map((entry) => [entry.configName, entry.configValue]));
  });
}
