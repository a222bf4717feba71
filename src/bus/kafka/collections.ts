import type { ByTopic } from './kafkajs.ts';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export function partitionKey({ topic, partition }: TopicPartition): string {
  return `${partition}:${topic}`;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The nesting that Kafka's requests use. */
export function byTopic<Item extends TopicPartition>(items: Iterable<Item>): ByTopic<Item>[] {
  return Array.from(
    groupBy(items, (item) => item.topic),
    ([topic, partitions]) => ({ topic, partitions }),
  );
}

/** Like Promise.all, but nothing is still running when it rejects, so that a retry overlaps no earlier try. */
export async function allFinished(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
