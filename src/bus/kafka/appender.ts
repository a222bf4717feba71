import type { Write } from '../port.ts';
import type { Cluster } from './cluster.ts';
import { partitionKey } from './collections.ts';
import { nameTopics } from './errors.ts';
import { send } from './link.ts';
import { Producer, type Queue, queuesOf } from './producer.ts';
import { initProducerRequest } from './requests/init-producer.ts';

/** Writes outside transactions. Calls that share a partition run in the order they were made. */
export class Appender {
  private producer: Promise<Producer> | undefined;
  private readonly lastCalls = new Map<string, Promise<void>>();

  constructor(private readonly cluster: Cluster) {}

  async append(writes: readonly Write[]): Promise<void> {
    const queues = queuesOf(writes);
    if (queues.length === 0) return;
    const keys = queues.map(partitionKey);
    const call = Promise.allSettled(keys.map((key) => this.lastCalls.get(key))).then(() =>
      this.write(queues),
    );
    for (const key of keys) this.lastCalls.set(key, call);
    await call;
  }

  private async write(queues: readonly Queue[]): Promise<void> {
    this.producer ??= this.openProducer(queues);
    const producer = this.producer;
    try {
      await (await producer).write(queues);
    } catch (error) {
      // Its sequence numbers are now in doubt: reusing one could make new records pass for a retry.
      if (this.producer === producer) this.producer = undefined;
      throw error;
    }
  }

  private async openProducer(queues: readonly Queue[]): Promise<Producer> {
    const { cluster } = this;
    const request = send(initProducerRequest(null));
    const action = `issue a producer id for ${nameTopics(queues.map(({ topic }) => topic))}`;
    return new Producer(cluster, await cluster.retry(action, () => cluster.askAny(request)));
  }
}
