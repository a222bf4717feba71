import { topicRefusal } from '../errors.ts';
import { type ByTopic, Encoder, type ProducerIdentity } from '../kafkajs.ts';
import type { Request } from './wire.ts';

/** When one partition is refused the others say OPERATION_NOT_ATTEMPTED, and kafkajs reports whichever is first. */
export function addPartitionsRequest(
  { transactionalId, producerId, producerEpoch }: ProducerIdentity,
  topics: readonly ByTopic<number>[],
): Request<void> {
  const body = new Encoder().writeString(transactionalId).writeInt64(producerId).writeInt16(producerEpoch);
  body.writeInt32(topics.length);
  for (const { topic, partitions } of topics) {
    body.writeString(topic).writeInt32(partitions.length);
    for (const partition of partitions) body.writeInt32(partition);
  }
  return {
    apiName: 'AddPartitionsToTxn',
    apiKey: 24,
    apiVersion: 1,
    body,
    decode(reader) {
      reader.int32(); // throttleTimeMs
      const failures = reader
        .partitions((topic) => ({ topic, errorCode: reader.int16() }))
        .filter(({ errorCode }) => errorCode)
        .map(({ topic, errorCode }) => topicRefusal(errorCode, 'Write', topic));
      if (failures.length > 0)
        throw failures.find(({ type }) => type !== 'OPERATION_NOT_ATTEMPTED') ?? failures[0];
    },
  };
}
