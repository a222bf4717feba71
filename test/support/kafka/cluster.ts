/** Real Apache Kafka for tests, benchmarks and people. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BrokerProcess } from './broker-process.ts';
import { startContainer } from './container.ts';
import { hasJava, QUICK_JVM, succeeds } from './java.ts';
import { testSettings } from './settings.ts';

export { javaArguments, kafkaClasspath, runJava, TOOL } from './java.ts';

const HOST = '127.0.0.1';

export interface TestKafka {
  /** The addresses that clients use. */
  readonly brokers: string[];
  /** Ends what was started and deletes its data. */
  stop(): Promise<void>;
}

export interface TestCluster extends TestKafka {
  /** By broker id, from 0. Any one of three may be down at a time. */
  readonly nodes: readonly BrokerProcess[];
}

export interface ClusterOptions {
  readonly brokers?: number;
  /** Where each broker listens for clients. Default: free ports. */
  readonly ports?: readonly number[];
  /** Where clients are told to find each broker, so that a proxy can sit in front. Brokers bypass it. */
  readonly advertisedPorts?: readonly number[];
  /** Added to each server.properties. */
  readonly settings?: Record<string, string | number | boolean>;
  /** Default: a small heap and a quick start. A benchmark wants the optimising compiler: `['-Xmx1g']`. */
  readonly jvm?: string[];
}

export class NoKafkaError extends Error {}

/** One broker: from KAFKA_BROKERS, else Docker, else Java. Throws NoKafkaError when there is none of them. */
export async function startKafka(options: Pick<ClusterOptions, 'ports' | 'jvm'> = {}): Promise<TestKafka> {
  const given = process.env.KAFKA_BROKERS;
  if (given) return { brokers: given.split(',').map((address) => address.trim()), stop: async () => {} };
  if (succeeds('docker', 'info')) return startContainer(options.ports?.[0]);
  return startCluster(options);
}

/** Always from the jars, in KRaft mode on loopback. Each node is both broker and controller. */
export async function startCluster(options: ClusterOptions = {}): Promise<TestCluster> {
  if (!hasJava()) {
    throw new NoKafkaError('No Kafka: set KAFKA_BROKERS, start Docker, or install Java 17 and Maven.');
  }
  const { brokers = 1, jvm = ['-Xmx512m', ...QUICK_JVM] } = options;
  const free = await freePorts(3 * brokers);
  const [peerPorts, controllerPorts] = [free.splice(0, brokers), free.splice(0, brokers)];
  const { ports = free, advertisedPorts = ports } = options;
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-kafka-'));

  const nodes = ports.map((port, id) => {
    const peer = `PEER://${HOST}:${peerPorts[id]}`;
    const settings = {
      'process.roles': 'broker,controller',
      'node.id': id,
      'controller.quorum.voters': controllerPorts.map((at, voter) => `${voter}@${HOST}:${at}`).join(','),
      'controller.listener.names': 'CONTROLLER',
      'inter.broker.listener.name': 'PEER',
      'listener.security.protocol.map': 'CLIENT:PLAINTEXT,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT',
      listeners: `CLIENT://${HOST}:${port},${peer},CONTROLLER://${HOST}:${controllerPorts[id]}`,
      'advertised.listeners': `CLIENT://${HOST}:${advertisedPorts[id]},${peer}`,
      ...testSettings(brokers),
      ...options.settings,
    };
    return new BrokerProcess(id, port, join(folder, String(id)), settings, jvm);
  });

  const removeData = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  const killAll = () => Promise.all(nodes.map((node) => node.kill()));
  const onExit = () => {
    void killAll();
    removeData();
  };
  const stop = async () => {
    await killAll();
    removeData();
    process.off('exit', onExit);
  };
  process.once('exit', onExit);
  try {
    const clusterId = randomBytes(16).toString('base64url');
    await Promise.all(nodes.map((node) => node.format(clusterId)));
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { brokers: advertisedPorts.map((port) => `${HOST}:${port}`), nodes, stop };
}

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
