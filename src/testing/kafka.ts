import { SentinelError } from '../core/errors.ts';

/** The testcontainers module drives Confluent's image of Apache Kafka; from 8.0 it runs in KRaft mode. */
const IMAGE = 'confluentinc/cp-kafka:8.1.0';
const CLIENT_PORT = 9093;

/** Groups and transactions want three brokers unless told otherwise. */
const ONE_BROKER = {
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1',
  KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: '1',
  KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: '1',
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0',
};

export interface TestKafka {
  readonly brokers: string[];
  stop(): Promise<void>;
}

export interface KafkaContainerOptions {
  readonly image?: string;
  /** Broker settings, as the image's variables. */
  readonly environment?: Record<string, string>;
  /** Default: any free one. */
  readonly hostPort?: number;
}

/** One broker in a container. It needs Docker, and `@testcontainers/kafka` among your dev dependencies. */
export async function startKafka(options: KafkaContainerOptions = {}): Promise<TestKafka> {
  const { KafkaContainer } = await import('@testcontainers/kafka').catch((cause: unknown) => {
    const message = 'startKafka needs testcontainers. Run: npm install --save-dev @testcontainers/kafka';
    throw new SentinelError('usage', message, { cause });
  });
  const container = new KafkaContainer(options.image ?? IMAGE);
  container.withEnvironment({ ...ONE_BROKER, ...options.environment });
  if (options.hostPort) container.withExposedPorts({ container: CLIENT_PORT, host: options.hostPort });
  const started = await container.start();
  return {
    brokers: [`${started.getHost()}:${started.getMappedPort(CLIENT_PORT)}`],
    stop: async () => void (await started.stop()),
  };
}
