import { hasCode, SentinelError } from '../../core/errors.ts';
import type { GroupOffsets, Write, Writer } from '../port.ts';
import type { Cluster } from './cluster.ts';
import { byTopic } from './collections.ts';
import { NoAnswer, nameTopics } from './errors.ts';
import type { ProducerIdentity } from './kafkajs.ts';
import { type Call, send } from './link.ts';
import { Producer, type Queue, queuesOf, requireAll } from './producer.ts';
import { addPartitionsRequest } from './requests/add-partitions.ts';
import { initProducerRequest } from './requests/init-producer.ts';

export async function openWriter(cluster: Cluster, id: string): Promise<Writer> {
  return new TransactionalWriter(cluster, id, await newEpoch(cluster, id));
}

/** The coordinator says CONCURRENT_TRANSACTIONS until it has settled the last transaction with this id. */
async function newEpoch(cluster: Cluster, id: string, current?: ProducerIdentity): Promise<Producer> {
  const request = send(initProducerRequest(id, current));
  const identity = await cluster.retry(`open transactional id ${id}`, () =>
    cluster.askCoordinator('transaction', id, request),
  );
  return new Producer(cluster, identity);
}

class TransactionalWriter implements Writer {
  private failure: unknown;
  private committing = false;
  /**
   * A request that got no answer may still be on its way, and an EndTxn that arrived late would end the next
   * transaction halfway. A new epoch makes such a request harmless.
   */
  private strayRequest = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly id: string,
    private producer: Producer,
  ) {}

  async commit(writes: readonly Write[], offsets?: GroupOffsets): Promise<void> {
    if (this.failure) throw this.failure;
    if (this.committing) throw new SentinelError('usage', `Writer ${this.id} is already committing.`);
    this.committing = true;
    try {
      await this.transact(queuesOf(writes), offsets?.positions.length ? offsets : undefined);
    } catch (error) {
      this.failure = error;
      if (!hasCode(error, 'unreachable') && !hasCode(error, 'fenced')) await this.abort();
      throw error;
    } finally {
      this.committing = false;
    }
  }

  async close(): Promise<void> {
    this.failure ??= new SentinelError('usage', `Writer ${this.id} has been closed.`);
  }

  private async transact(queues: Queue[], offsets: GroupOffsets | undefined): Promise<void> {
    const empty = queues.length === 0 && !offsets;
    // Kafka has no empty transaction, but asking for an epoch tells a fenced writer so all the same.
    if (this.strayRequest || empty)
      this.producer = await newEpoch(this.cluster, this.id, this.producer.identity);
    this.strayRequest = false;
    if (empty) return;
    if (queues.length > 0) {
      await this.enlist(queues);
      await this.producer.write(queues);
    }
    if (offsets) await this.writeOffsets(offsets);
    await this.cluster.retry(`commit the transaction of ${this.id}`, () => this.end(true));
  }

  private enlist(queues: readonly Queue[]): Promise<unknown> {
    const topics = byTopic(queues).map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map((queue) => queue.partition),
    }));
    const action = `add ${nameTopics(topics.map(({ topic }) => topic))} to the transaction of ${this.id}`;
    return this.cluster.retry(action, () =>
      this.cluster.withLeaders(queues, (found) => {
        requireAll(queues, found);
        return this.ask(send(addPartitionsRequest(this.producer.identity, topics)));
      }),
    );
  }

  private async writeOffsets({ group, positions }: GroupOffsets): Promise<void> {
    const { cluster } = this;
    const action = `commit offsets of group ${group}`;
    const request = { ...this.producer.identity, groupId: group, topics: byTopic(positions) };
    await cluster.retry(action, () => this.ask((broker) => broker.addOffsetsToTxn(request)));
    await cluster.retry(action, () =>
      cluster.withLeaders(positions, (found) => {
        requireAll(positions, found);
        return this.ask((broker) => broker.txnOffsetCommit(request), group);
      }),
    );
  }

  /** One try, to spare readers the wait. Failing that, the next writer or the timeout aborts it. */
  private async abort(): Promise<void> {
    await this.end(false).catch(() => {});
  }

  private end(transactionResult: boolean): Promise<unknown> {
    return this.ask((broker) => broker.endTxn({ ...this.producer.identity, transactionResult }));
  }

  /** Asks the transaction's coordinator, or else the group's. */
  private async ask(call: Call<unknown>, group?: string): Promise<unknown> {
    try {
      return await this.cluster.askCoordinator(group ? 'group' : 'transaction', group ?? this.id, call);
    } catch (error) {
      if (error instanceof NoAnswer) this.strayRequest = true;
      throw error;
    }
  }
}
