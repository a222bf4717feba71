/** Questions about a cluster's set-up. None of them writes, creates, joins or fences. */
import { hasCode } from '../../core/errors.ts';
import type { TopicSpec } from '../port.ts';
import { Cluster, type KafkaOptions } from './cluster.ts';
import { Refusal } from './errors.ts';
import { send } from './link.ts';
import { createTopicsRequest } from './requests/create-topics.ts';
import { groupOperationsRequest } from './requests/describe-group.ts';
import { metadataRequest } from './requests/metadata.ts';
import { retentionOf, topicSettings } from './topics.ts';

/** Kafka's codes for them. */
const OPERATIONS = { Read: 3, Write: 4, Describe: 8, DescribeConfigs: 10 };
const TOPIC_AUTHORIZATION_FAILED = 29;

export type Operation = keyof typeof OPERATIONS;

export interface Resource {
  readonly type: 'topic' | 'group' | 'transactional-id';
  readonly name: string;
}

export interface TopicSettings {
  readonly compact: boolean;
  /** Infinity when age deletes nothing. */
  readonly retentionMs: number;
  /** For each partition. Infinity when size deletes nothing. */
  readonly retentionBytes: number;
  readonly maxMessageBytes: number;
}

export class Inspector {
  private constructor(private readonly cluster: Cluster) {}

  static async connect(options: KafkaOptions): Promise<Inspector> {
    const cluster = new Cluster(options);
    await cluster.connect().catch((error: unknown) => {
      cluster.close();
      throw error;
    });
    return new Inspector(cluster);
  }

  /** Those of `wanted` that this client may not do. A broker that does not tell is taken to allow them. */
  async lacking(resource: Resource, wanted: readonly Operation[]): Promise<Operation[]> {
    const bits = await this.cluster
      .retry(`describe ${resource.type} ${resource.name}`, () => this.operationsOn(resource))
      .catch((error: unknown) => {
        if (hasCode(error, 'denied') && error.cause instanceof Refusal) return undefined;
        throw error;
      });
    if (bits !== undefined) return bits < 0 ? [] : wanted.filter((each) => !(bits & (1 << OPERATIONS[each])));
    // Read and Write each imply Describe, so without Describe there is neither.
    return [...wanted];
  }

  async settings(topic: string): Promise<TopicSettings> {
    const names = ['cleanup.policy', 'retention.ms', 'retention.bytes', 'max.message.bytes'];
    const settings = await topicSettings(this.cluster, topic, names);
    const policy = settings.get('cleanup.policy') ?? '';
    const bytes = Number(settings.get('retention.bytes'));
    return {
      compact: policy.includes('compact'),
      retentionMs: retentionOf(settings),
      retentionBytes: policy.includes('delete') && bytes >= 0 ? bytes : Infinity,
      maxMessageBytes: Number(settings.get('max.message.bytes') ?? Infinity),
    };
  }

  /** Has the controller validate the request without carrying it out. Throws what creating would. */
  rehearseCreating(topic: TopicSpec): Promise<void> {
    const { cluster } = this;
    return cluster.retry(`create topic ${topic.name}`, async () => {
      const { controller } = await cluster.metadata([]);
      if (!controller) throw new Refusal('NOT_CONTROLLER', 'The cluster has no controller');
      const request = createTopicsRequest([topic], cluster.options.replicationFactor, true);
      const [failure] = await cluster.pool.call('admin', controller, send(request));
      if (failure && failure.type !== 'TOPIC_ALREADY_EXISTS') throw failure;
    });
  }

  close(): void {
    this.cluster.close();
  }

  /** Undefined, or a denial, without Describe. Negative when the broker does not list them. */
  private async operationsOn({ type, name }: Resource): Promise<number | undefined> {
    const { cluster } = this;
    if (type === 'group')
      return cluster.askCoordinator('group', name, send(groupOperationsRequest(name)), { work: 'admin' });
    // Finding the coordinator takes Describe. No request shows Write short of acting as the id's owner.
    if (type === 'transactional-id')
      return cluster.askCoordinator('transaction', name, async () => -1, { work: 'admin' });
    const [topic] = (await cluster.askAny(send(metadataRequest([name], true)))).topics;
    return topic.errorCode === TOPIC_AUTHORIZATION_FAILED ? undefined : topic.operations;
  }
}
