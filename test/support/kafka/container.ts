import type { TestKafka } from './cluster.ts';
import { testSettings } from './settings.ts';

/** The testcontainers module drives Confluent's image of Apache Kafka; from 8.0 it runs in KRaft mode. */
const IMAGE = 'confluentinc/cp-kafka:8.1.0';
const CLIENT_PORT = 9093;

export async function startContainer(hostPort?: number): Promise<TestKafka> {
  const { KafkaContainer } = await import('@testcontainers/kafka');
  const environment = Object.entries(testSettings(1)).map(([name, value]) => [
    `KAFKA_${name.toUpperCase().replaceAll('.', '_')}`,
    String(value),
  ]);
  const container = new KafkaContainer(IMAGE).withEnvironment(Object.fromEntries(environment));
  if (hostPort) container.withExposedPorts({ container: CLIENT_PORT, host: hostPort });
  const started = await container.start();
  return {
    brokers: [`${started.getHost()}:${started.getMappedPort(CLIENT_PORT)}`],
    stop: async () => void (await started.stop()),
  };
}
