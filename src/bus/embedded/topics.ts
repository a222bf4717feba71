import { randomBytes } from 'node:crypto';
import { SentinelError } from '../../core/errors.ts';
import type { Position, TopicSpec } from '../port.ts';
import type { Change, LogState, Partition, Place, Topic } from './state.ts';

const MAX_PARTITIONS = 10_000;

export function existingTopic(state: LogState, name: string): Topic {
  const topic = state.topics.get(name);
  if (topic) return topic;
  throw new SentinelError('gone', `The topic ${JSON.stringify(name)} does not exist. Create it first.`);
}

export function existingPartition(state: LogState, place: Place): Partition {
  const { name, partitions } = existingTopic(state, place.topic);
  const partition = partitions[place.partition];
  if (partition) return partition;
  throw new SentinelError(
    'gone',
    `The topic "${name}" has no partition ${place.partition}. Use 0 to ${partitions.length - 1}.`,
  );
}

export function createTopics(state: LogState, specs: readonly TopicSpec[]): Change[] {
  const collisionKey = (name: string): string => name.replaceAll('.', '_');
  const taken = new Map([...state.topics.keys()].map((name) => [collisionKey(name), name]));
  const changes: Change[] = [];
  for (const { name, partitions = 1, compact = false, retentionMs = Infinity } of specs) {
    if (!/^[\w.-]{1,249}$/.test(name) || name === '.' || name === '..') {
      throw refusal(name, 'use 1 to 249 ASCII letters, digits, ".", "_" and "-", other than "." and ".."');
    }
    const other = taken.get(collisionKey(name));
    if (other === name) continue;
    if (other) throw refusal(name, `Kafka does not tell it from "${other}", so choose another name`);
    if (!(retentionMs >= 0)) throw refusal(name, `its retention is ${retentionMs} ms, and must be 0 or more`);
    taken.set(collisionKey(name), name);
    const id = randomBytes(8).toString('hex');
    const topic = { name, id, compact, retentionMs: retentionMs === Infinity ? null : retentionMs };
    changes.push(withPartitions({ ...topic, partitions: [] }, partitions));
  }
  return changes;
}

export function withPartitions(topic: Topic, total: number): Change {
  const least = Math.max(topic.partitions.length, 1);
  if (!Number.isInteger(total) || total < least || total > MAX_PARTITIONS) {
    throw refusal(topic.name, `it can have ${least} to ${MAX_PARTITIONS} partitions, not ${total}`);
  }
  const partitions = Array.from(
    { length: total },
    (_, at) => topic.partitions[at] ?? { start: 0, end: 0, segments: [], open: false },
  );
  return { type: 'topic', topic: { ...topic, partitions } };
}

export function trimBefore(state: LogState, position: Position): Change[] {
  const { topic, partition, offset } = position;
  const { start, end } = existingPartition(state, position);
  if (!Number.isInteger(offset) || offset < 0 || offset > end) {
    throw new SentinelError(
      'usage',
      `Cannot delete before offset ${offset} of "${topic}" partition ${partition}. Use 0 to ${end}.`,
    );
  }
  return offset > start ? [{ type: 'trim', topic, partition, start: offset }] : [];
}

function refusal(name: string, problem: string): SentinelError {
  return new SentinelError('usage', `Cannot set up the topic ${JSON.stringify(name)}: ${problem}.`);
}
