/** Who the checker is measured against, and how each is started. */
import { java, peerFile, python } from './install.ts';

export const RATIO_NAMES = [
  'kafkaStreams',
  'plainKafkajs',
  'streamDaq',
  'javaConsumer',
  'batchTool',
  'duckdb',
] as const;

export interface Peer {
  /** On the command line. */
  readonly name: string;
  readonly ratio: (typeof RATIO_NAMES)[number];
  /** What it must count as the checker does. `records` is of both tables; the others are of orders. */
  readonly counts: readonly string[];
  /** Installs it, and gives the command for each of its set-ups by label. The fastest one counts. */
  commands(rows: number): Promise<Record<string, string[]>>;
}

const ALL_COUNTS = ['rows', 'nulls', 'duplicates', 'orphans'];
const DUCKDB = 'duckdb==2.0.1';
/** The collector with the most throughput. */
const PARALLEL_GC = '-XX:+UseParallelGC';

/** Room to work without a collector under pressure, but no more: a JVM fills what it is given. */
const heap = (rows: number, bytesPerRow: number): string =>
  `-Xmx${Math.ceil(384 + (rows * bytesPerRow) / 2 ** 20)}m`;

export const kafkaStreams: Peer = {
  name: 'kafka-streams',
  ratio: 'kafkaStreams',
  counts: ALL_COUNTS,
  commands: async (rows) => ({
    'Kafka Streams, in memory': await java([PARALLEL_GC, heap(rows, 250)], 'StreamsChecks', 'memory'),
    'Kafka Streams, RocksDB': await java([PARALLEL_GC, heap(rows, 15)], 'StreamsChecks', 'rocksdb'),
  }),
};

export const plainKafkajs: Peer = {
  name: 'plain-kafkajs',
  ratio: 'plainKafkajs',
  counts: ALL_COUNTS,
  commands: async () => ({
    'kafkajs + avsc + Set': [process.execPath, '--max-old-space-size=8192', peerFile('plain-kafkajs.mjs')],
  }),
};

export const javaConsumer: Peer = {
  name: 'java-consumer',
  ratio: 'javaConsumer',
  counts: ['records'],
  commands: async () => ({
    'Java consumer, only reading': await java([PARALLEL_GC, '-Xmx512m'], 'ReadOnly'),
  }),
};

/** Pathway, its engine, imports a class that later releases of opentelemetry-sdk have dropped. */
export const streamDaq: Peer = {
  name: 'stream-daq',
  ratio: 'streamDaq',
  counts: ['rows', 'nulls', 'duplicates'],
  commands: async () => ({
    'Stream DaQ': await python('stream_daq.py', [
      'streamdaq==2.0.3',
      'pathway==0.32.1',
      'opentelemetry-sdk==1.38.0',
    ]),
  }),
};

export const soda: Peer = {
  name: 'soda',
  ratio: 'batchTool',
  counts: ALL_COUNTS,
  commands: async () => ({
    'Soda Core': await python('soda_checks.py', ['soda-core==4.28.0', 'soda-duckdb==4.28.0', DUCKDB]),
  }),
};

export const duckdb: Peer = {
  name: 'duckdb',
  ratio: 'duckdb',
  counts: ALL_COUNTS,
  commands: async () => ({ 'DuckDB SQL': await python('duckdb_checks.py', [DUCKDB]) }),
};
