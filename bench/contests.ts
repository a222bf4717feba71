/** The inputs that contenders meet on. */
import type { Bench } from './bench.ts';
import type { Contest, Input } from './contest.ts';
import { asJson, type Dataset, TABLES } from './dataset.ts';
import { duckdb, javaConsumer, kafkaStreams, plainKafkajs, soda, streamDaq } from './peers.ts';

/** Stream DaQ needs about 4 KB of memory for each row of a backlog. */
const MOST_JSON_ROWS = 1_000_000;

async function onKafka(bench: Bench, data: Dataset, encode?: typeof asJson) {
  const { bus, brokers } = await bench.kafka();
  await data.writeTo(bus, { encode });
  return { brokers, prefix: data.name };
}

function onFiles(format: 'csv' | 'parquet'): Contest['write'] {
  return async (_, data): Promise<Input> => {
    await data.writeFiles(format);
    const files = Object.fromEntries(TABLES.map((table) => [table, data.path(table, format)]));
    return { records: data.records, contract: () => data.contract(), where: { files } };
  };
}

export const CONTESTS: Record<string, Contest> = {
  kafka: {
    headline: true,
    peers: [kafkaStreams, plainKafkajs, javaConsumer],
    write: async (bench, data) => ({
      records: data.records,
      contract: () => data.contract(),
      where: await onKafka(bench, data),
    }),
  },
  json: {
    headline: true,
    peers: [streamDaq],
    mostRows: MOST_JSON_ROWS,
    async write(bench, data) {
      // Stream DaQ has no orphans, and finds repeats within one window.
      const { orders } = data.tables({ schema: undefined, references: [], duplicates: { within: '15m' } });
      const contract = () => data.contract({}, { tables: { orders } });
      return { records: data.rows, contract, where: await onKafka(bench, data, asJson) };
    },
  },
  csv: { headline: true, peers: [soda, duckdb], write: onFiles('csv') },
  parquet: { headline: false, peers: [soda, duckdb], write: onFiles('parquet') },
};
