import { partitionKey, type TopicPartition } from '../collections.ts';
import { Encoder, type Insert } from '../kafkajs.ts';
import { type Reader, type Request, writePartitions } from './wire.ts';

const ALL_REPLICAS = -1;
/** Less than a link waits for an answer, so that slow replication is reported as such. */
const REPLICATION_TIMEOUT_MS = 8000;

interface Outcome {
  readonly errorCode: number;
  readonly message: string;
}

/** Kafka takes one batch for each partition in a request. The answer is keyed by `partitionKey`. */
export function produceRequest(
  transactionalId: string | null,
  items: readonly (TopicPartition & { readonly batch: Buffer })[],
): Request<Map<string, Outcome>> {
  const body = new Encoder();
  const inserts: Insert[] = [];
  body.writeString(transactionalId).writeInt16(ALL_REPLICAS).writeInt32(REPLICATION_TIMEOUT_MS);
  writePartitions(body, items, ({ batch }) =>
    inserts.push({ at: body.writeInt32(batch.length).size(), bytes: batch }),
  );
  return { apiName: 'Produce', apiKey: 0, apiVersion: 8, body, inserts, decode };
}

function decode(reader: Reader): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  reader.partitions((topic, partition) => {
    const errorCode = reader.int16();
    reader.skip(24); // baseOffset, logAppendTimeMs, logStartOffset
    const [faultyRecord] = reader.array(() => ({ index: reader.int32(), message: reader.string() }));
    const message = reader.string();
    outcomes.set(partitionKey({ topic, partition }), {
      errorCode,
      message: faultyRecord?.message || message,
    });
  });
  return outcomes;
}
