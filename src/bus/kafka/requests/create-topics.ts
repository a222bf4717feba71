import type { TopicSpec } from '../../port.ts';
import { type Refusal, topicRefusal } from '../errors.ts';
import { Encoder } from '../kafkajs.ts';
import { settingsOf } from '../topic-settings.ts';
import type { Reader, Request } from './wire.ts';

const CLUSTER_DEFAULT = -1;
const TIMEOUT_MS = 8000;

/** Version 4 is the first that can leave partitions and replication to the cluster. Answers with the failures. */
export function createTopicsRequest(
  topics: readonly TopicSpec[],
  replicationFactor = CLUSTER_DEFAULT,
  validateOnly = false,
): Request<Refusal[]> {
  const body = new Encoder().writeInt32(topics.length);
  for (const topic of topics) {
    const settings = settingsOf(topic);
    body.writeString(topic.name).writeInt32(topic.partitions ?? CLUSTER_DEFAULT);
    body.writeInt16(replicationFactor).writeInt32(0); // no manual assignments
    body.writeInt32(settings.length);
    for (const [name, value] of settings) body.writeString(name).writeString(String(value));
  }
  body.writeInt32(TIMEOUT_MS).writeBoolean(validateOnly);
  return { apiName: 'CreateTopics', apiKey: 19, apiVersion: 4, body, decode };
}

function decode(reader: Reader): Refusal[] {
  reader.int32(); // throttleTimeMs
  return reader
    .array(() => ({ name: reader.string(), errorCode: reader.int16(), message: reader.string() }))
    .filter(({ errorCode }) => errorCode)
    .map(({ name, errorCode, message }) => topicRefusal(errorCode, 'Create', name, message));
}
