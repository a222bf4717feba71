/**
 * The requests in this folder are those that kafkajs lacks, or would decode record by record. Their layouts
 * are in Apache Kafka's clients/src/main/resources/common/message/*.json.
 */
import { readInt64 } from '../../../codecs/record-batch.ts';
import { byTopic, type TopicPartition } from '../collections.ts';
import type { Encoder, Outgoing } from '../kafkajs.ts';

export interface Request<Answer> extends Outgoing {
  decode(reader: Reader): Answer;
}

/** An empty list of tagged fields. In a flexible version one ends the header and each structure. */
export const NO_TAGS = 0;

export function writePartitions<Item extends TopicPartition>(
  body: Encoder,
  items: readonly Item[],
  writeFields: (item: Item) => void,
): void {
  const topics = byTopic(items);
  body.writeInt32(topics.length);
  for (const { topic, partitions } of topics) {
    body.writeString(topic).writeInt32(partitions.length);
    for (const item of partitions) {
      body.writeInt32(item.partition);
      writeFields(item);
    }
  }
}

/** Reads an answer in place. Null strings, bytes and arrays read as empty. */
export class Reader {
  private at = 0;
  private flexible = false;

  constructor(private readonly buffer: Buffer) {}

  /** Call first for a flexible version, whose lengths are varints. */
  beginFlexible(): void {
    this.flexible = true;
    this.skipTags();
  }

  skip(length: number): number {
    this.at += length;
    if (this.at > this.buffer.length) throw new RangeError('The answer ends too soon');
    return this.at - length;
  }

  skipTags(): void {
    for (let left = this.varint(); left > 0; left--) {
      this.varint();
      this.skip(this.varint());
    }
  }

  int16(): number {
    return this.buffer.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.buffer.readInt32BE(this.skip(4));
  }

  int64(): number {
    return readInt64(this.buffer, this.skip(8));
  }

  bytes(length = this.length()): Buffer {
    return this.buffer.subarray(this.skip(Math.max(length, 0)), this.at);
  }

  string(): string {
    return this.bytes(this.flexible ? this.length() : this.int16()).toString();
  }

  array<Item>(readItem: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.length(); left > 0; left--) items.push(readItem());
    return items;
  }

  /** The counterpart of `writePartitions`. */
  partitions<Item>(readFields: (topic: string, partition: number) => Item): Item[] {
    return this.array(() => {
      const topic = this.string();
      return this.array(() => readFields(topic, this.int32()));
    }).flat();
  }

  private length(): number {
    return this.flexible ? this.varint() - 1 : this.int32();
  }

  private varint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.buffer[this.skip(1)];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }
}
