import { refusal } from '../errors.ts';
import { Encoder, type ProducerIdentity } from '../kafkajs.ts';
import { NO_TAGS, type Request } from './wire.ts';

/** How long a transaction whose writer died holds back readers, unless a new writer fences it first. */
const TRANSACTION_TIMEOUT_MS = 60_000;

/** From version 3 a producer can name its `current` epoch, and then gets a new one only if it is not fenced. */
export function initProducerRequest(
  transactionalId: string | null,
  current?: ProducerIdentity,
): Request<ProducerIdentity> {
  const body = new Encoder().writeUVarInt(NO_TAGS);
  body.writeUVarIntString(transactionalId).writeInt32(TRANSACTION_TIMEOUT_MS);
  body.writeInt64(current?.producerId ?? -1).writeInt16(current?.producerEpoch ?? -1);
  body.writeUVarInt(NO_TAGS);
  return {
    apiName: 'InitProducerId',
    apiKey: 22,
    apiVersion: 3,
    body,
    decode(reader) {
      reader.beginFlexible();
      reader.int32(); // throttleTimeMs
      const errorCode = reader.int16();
      if (errorCode) throw refusal(errorCode);
      return { transactionalId, producerId: reader.int64(), producerEpoch: reader.int16() };
    },
  };
}
