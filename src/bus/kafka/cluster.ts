/** Knows which broker serves what, and retries through the moments when that changes. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { SentinelError } from '../../core/errors.ts';
import type { TopicPartition } from './collections.ts';
import { closedError, explain, isRefusal, isTransient, NoAnswer, Refusal, topicRefusal } from './errors.ts';
import { type Call, parseAddress, send } from './link.ts';
import { Pool, type Work } from './pool.ts';
import { addressOf, type Metadata, metadataRequest, type TopicMetadata } from './requests/metadata.ts';
import type { Security } from './security.ts';

export interface KafkaOptions extends Security {
  /** Each is host:port. One that answers is enough. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly log?: Logger;
  /** For topics that we create. Default: the cluster's own. */
  readonly replicationFactor?: number;
  /** How long a call keeps trying through an outage before it throws `unreachable`. Default: 30 seconds. */
  readonly retryForMs?: number;
}

export type Led<Item> = Item & { readonly leader: string; readonly leaderEpoch: number };

const COORDINATOR_TYPE = { group: 0, transaction: 1 };
const FIRST_PAUSE_MS = 2;
const LONGEST_PAUSE_MS = 500;
const WARN_EVERY_MS = 5000;

function adviceOf(errors: readonly unknown[]): string | undefined {
  return errors.map((error) => (error instanceof NoAnswer ? error.advice : undefined)).find(Boolean);
}

export class Cluster {
  readonly pool: Pool;
  private readonly closing = new AbortController();
  private readonly topics = new Map<string, TopicMetadata>();
  private readonly coordinators = new Map<string, string>();
  /** The first is asked until it fails, so that our view of the metadata does not go back in time. */
  private informants: string[] = [];
  private warnedAtMs = 0;

  constructor(readonly options: KafkaOptions) {
    this.pool = new Pool(options.clientId, options);
    setMaxListeners(0, this.closing.signal);
  }

  /** Tries once, so that a wrong address is reported in seconds. */
  async connect(): Promise<void> {
    const { brokers } = this.options;
    if (brokers.length === 0) throw new SentinelError('usage', 'Name at least one broker, as host:port.');
    brokers.forEach(parseAddress);
    const first = await this.firstToAnswer(
      brokers,
      'Cannot reach Kafka',
      "Check that it is running and that this is a listener's address.",
    );
    const advertised = await this.firstToAnswer(
      first.metadata.brokers.length > 0 ? first.metadata.brokers : [first.address],
      `Kafka answered at ${first.address}, but cannot be reached where it tells clients to go`,
      "Set the brokers' advertised.listeners to addresses that this machine can reach.",
    );
    this.informants = [advertised.address];
    this.learn(advertised.metadata);
  }

  close(): void {
    this.closing.abort();
    this.pool.close();
  }

  /** Repeats `attempt` while it fails in ways that pass. `action` completes "Kafka refused to ...". */
  async retry<Result>(action: string, attempt: () => Promise<Result>): Promise<Result> {
    const { log, retryForMs = 30_000 } = this.options;
    let failedAtMs: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (cause) {
        if (!isTransient(cause)) throw cause instanceof Refusal ? explain(action, cause) : cause;
        const nowMs = performance.now();
        failedAtMs ??= nowMs;
        if (nowMs - failedAtMs >= retryForMs) {
          const problem = `Kafka has been unable to ${action} for ${retryForMs / 1000} s: ${cause.message}`;
          const advice = adviceOf([cause]) ?? 'Check the brokers and the network.';
          throw new SentinelError('unreachable', `${problem}. ${advice}`, { cause });
        }
        if (nowMs - Math.max(failedAtMs, this.warnedAtMs) >= WARN_EVERY_MS) {
          this.warnedAtMs = nowMs;
          log?.warn({ reason: cause.message }, `Kafka is unable to ${action}; still trying`);
        }
      }
      await sleep(pauseMs, undefined, { signal: this.closing.signal }).catch(() => {
        throw closedError();
      });
    }
  }

  async askAny<Answer>(call: Call<Answer>): Promise<Answer> {
    const [address] = this.informants;
    try {
      return await this.pool.call('admin', address, call);
    } catch (error) {
      if (error instanceof NoAnswer && this.informants[0] === address) {
        this.informants = [...this.informants.slice(1), address];
      }
      throw error;
    }
  }

  async askCoordinator<Answer>(
    type: keyof typeof COORDINATOR_TYPE,
    id: string,
    call: Call<Answer>,
    { work = 'write', timeoutMs }: { work?: Work; timeoutMs?: number } = {},
  ): Promise<Answer> {
    const key = `${type} ${id}`;
    let address = this.coordinators.get(key);
    if (!address) {
      const request = { groupId: id, coordinatorType: COORDINATOR_TYPE[type] };
      const { coordinator } = await this.askAny((broker) => broker.findGroupCoordinator(request));
      address = addressOf(coordinator.host, coordinator.port);
      this.coordinators.set(key, address);
    }
    try {
      return await this.pool.call(work, address, call, timeoutMs);
    } catch (error) {
      if (isTransient(error) && !isRefusal(error, 'CONCURRENT_TRANSACTIONS')) this.coordinators.delete(key);
      throw error;
    }
  }

  /** Fresh. Topics that do not exist are left out. */
  async metadata(names: readonly string[]): Promise<Metadata> {
    const metadata = await this.askAny(send(metadataRequest([...new Set(names)])));
    this.learn(metadata);
    this.forget(names);
    const topics = metadata.topics.filter((topic) => {
      if (topic.errorCode === 0) return true;
      const error = topicRefusal(topic.errorCode, 'Describe', topic.name);
      if (error.type !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
      return false;
    });
    for (const topic of topics) this.topics.set(topic.name, topic);
    return { ...metadata, topics };
  }

  /**
   * Runs `use` on the items with their leaders; those whose partition does not exist are left out. After any
   * failure the leaders are looked up again.
   */
  async withLeaders<Item extends TopicPartition, Result>(
    items: readonly Item[],
    use: (led: Led<Item>[]) => Promise<Result>,
  ): Promise<Result> {
    const leaderOf = ({ topic, partition }: Item) => this.topics.get(topic)?.leaders[partition];
    const names = items.map((item) => item.topic);
    try {
      const fresh = items.every(leaderOf) ? undefined : (await this.metadata(names)).topics;
      // Another call's failure may have made us forget them in the meantime.
      for (const topic of fresh ?? []) this.topics.set(topic.name, topic);
      const led = items.flatMap((item) => {
        const leader = leaderOf(item);
        if (!leader) return [];
        if (leader.address) return [{ ...item, leader: leader.address, leaderEpoch: leader.epoch }];
        throw new Refusal(
          'LEADER_NOT_AVAILABLE',
          `Partition ${item.partition} of ${item.topic} has no leader`,
        );
      });
      return await use(led);
    } catch (error) {
      this.forget(names);
      throw error;
    }
  }

  private forget(topics: readonly string[]): void {
    for (const name of topics) this.topics.delete(name);
  }

  private learn({ brokers }: Metadata): void {
    this.informants = [...new Set([...this.informants, ...brokers, ...this.options.brokers])];
  }

  private async firstToAnswer(addresses: readonly string[], problem: string, advice: string) {
    const ask = async (address: string) => ({
      address,
      metadata: await this.pool.call('admin', address, send(metadataRequest([]))),
    });
    return Promise.any(addresses.map(ask)).catch(({ errors }: AggregateError) => {
      const reasons = errors.map((error) => error.message).join('; ');
      throw (
        errors.find((error) => error instanceof SentinelError) ??
        new SentinelError('unreachable', `${problem} (${reasons}). ${adviceOf(errors) ?? advice}`)
      );
    });
  }
}
