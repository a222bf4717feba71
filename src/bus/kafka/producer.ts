import { AT, ATTRIBUTE, sealBatch, writeInt64 } from '../../codecs/record-batch.ts';
import { SentinelError } from '../../core/errors.ts';
import type { Write } from '../port.ts';
import type { Cluster, Led } from './cluster.ts';
import { allFinished, groupBy, partitionKey, type TopicPartition } from './collections.ts';
import { nameTopics, topicRefusal } from './errors.ts';
import type { ProducerIdentity } from './kafkajs.ts';
import { send } from './link.ts';
import { produceRequest } from './requests/produce.ts';

/** A broker drops, without a word, a connection that sends a request of over 100 MiB. */
const MAX_BATCH_BYTES = 64 * 2 ** 20;
const REQUEST_BYTES = 8 * 2 ** 20;
const SEQUENCES = 2 ** 31;

/** The batches of one partition that have not been acknowledged yet. */
export interface Queue extends TopicPartition {
  readonly batches: Buffer[];
}

/** One queue for each partition that has something to write. */
export function queuesOf(writes: readonly Write[]): Queue[] {
  const queues = Array.from(groupBy(writes, partitionKey).values(), (same) => ({
    topic: same[0].topic,
    partition: same[0].partition,
    batches: same.flatMap((write) => write.batches),
  }));
  for (const { topic, batches } of queues) {
    const large = batches.find((batch) => batch.length > MAX_BATCH_BYTES);
    if (large) {
      const size = `${large.length} bytes; the limit is ${MAX_BATCH_BYTES}`;
      throw new SentinelError('limit', `A batch for topic ${topic} has ${size}. Write smaller records.`);
    }
  }
  return queues.filter((queue) => queue.batches.length > 0);
}

/** Throws `gone` unless each of the partitions was found. */
export function requireAll(wanted: readonly TopicPartition[], found: readonly TopicPartition[]): void {
  if (found.length === wanted.length) return;
  const keys = new Set(found.map(partitionKey));
  const [{ topic, partition }] = wanted.filter((item) => !keys.has(partitionKey(item)));
  throw new SentinelError(
    'gone',
    `Partition ${partition} of topic ${topic} does not exist. Create it first.`,
  );
}

/**
 * Writes under one producer id and epoch. A partition has one batch in flight, and keeps its sequence number
 * until that batch is acknowledged, so the broker knows a retry for what it is. Useless after an error.
 */
export class Producer {
  private readonly sequences = new Map<string, number>();

  constructor(
    private readonly cluster: Cluster,
    readonly identity: ProducerIdentity,
  ) {}

  /** Empties the queues. Calls that overlap must not share a partition. */
  async write(queues: readonly Queue[]): Promise<void> {
    const action = `write to ${nameTopics(queues.map((queue) => queue.topic))}`;
    const unsent = () => queues.filter((queue) => queue.batches.length > 0);
    while (unsent().length > 0) await this.cluster.retry(action, () => this.sendRound(unsent()));
  }

  private sendRound(queues: readonly Queue[]): Promise<void> {
    return this.cluster.withLeaders(queues, (led) => {
      requireAll(queues, led);
      const shares = [...groupBy(led, (queue) => queue.leader).values()];
      return allFinished(shares.map((share) => this.sendFirstBatches(share)));
    });
  }

  private async sendFirstBatches(queues: readonly Led<Queue>[]): Promise<void> {
    const items: (Queue & { batch: Buffer })[] = [];
    let bytes = 0;
    for (const queue of queues) {
      items.push({ ...queue, batch: this.stamp(queue) });
      bytes += queue.batches[0].length;
      if (bytes >= REQUEST_BYTES) break;
    }
    const request = produceRequest(this.identity.transactionalId, items);
    const outcomes = await this.cluster.pool.call('write', queues[0].leader, send(request));
    let failure: Error | undefined;
    for (const item of items) {
      const key = partitionKey(item);
      const { errorCode = -1, message } = outcomes.get(key) ?? {};
      const error = errorCode ? topicRefusal(errorCode, 'Write', item.topic, message) : undefined;
      if (error && error.type !== 'DUPLICATE_SEQUENCE_NUMBER') {
        failure ??= error;
        continue;
      }
      this.sequences.set(
        key,
        ((this.sequences.get(key) ?? 0) + item.batch.readInt32BE(AT.count)) % SEQUENCES,
      );
      item.batches.shift();
    }
    if (failure) throw failure;
  }

  private stamp(queue: Queue): Buffer {
    const { transactionalId, producerId, producerEpoch } = this.identity;
    const [batch] = queue.batches;
    const attributes = batch.readInt16BE(AT.attributes) & ~ATTRIBUTE.transactional;
    batch.writeInt16BE(attributes | (transactionalId === null ? 0 : ATTRIBUTE.transactional), AT.attributes);
    writeInt64(batch, AT.producerId, producerId);
    batch.writeInt16BE(producerEpoch, AT.producerEpoch);
    batch.writeInt32BE(this.sequences.get(partitionKey(queue)) ?? 0, AT.baseSequence);
    sealBatch(batch);
    return batch;
  }
}
