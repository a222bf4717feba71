/** A log in memory with Kafka's awkward traits: markers, aborted records, open transactions and compaction. */
import { type Member, spreadUnits } from '../../src/bus/assignment.ts';
import type {
  Fetched,
  GroupOffsets,
  PartitionRange,
  Position,
  TopicSpec,
  Write,
} from '../../src/bus/port.ts';
import { AT, parseBatch, type RecordBatch, recordsOf, writeInt64 } from '../../src/codecs/record-batch.ts';
import { SentinelError } from '../../src/core/errors.ts';
import { batchesOf } from '../runtime/support/log.ts';

/** A `late` commit has succeeded, but readers do not see it yet. An `abandoned` one will be aborted. */
export type Ending = 'prompt' | 'late' | 'abandoned';

class Partition {
  batches: RecordBatch[] = [];
  highWatermark = 0;
  /** Where each writer's open transaction starts. */
  readonly open = new Map<string, number>();

  get range(): PartitionRange {
    const { highWatermark } = this;
    return { start: 0, end: Math.min(highWatermark, ...this.open.values()), highWatermark };
  }

  add(bytes: Buffer, aborted: boolean): void {
    const batch = batchAt(bytes, this.highWatermark);
    if (!aborted) this.batches.push(batch);
    this.highWatermark = batch.lastOffset + 1;
  }

  read(offset: number, maxBytes: number): Fetched {
    const { range } = this;
    const batches: RecordBatch[] = [];
    let next = Math.max(offset, range.end);
    let bytes = 0;
    const first = this.batches.findLastIndex(({ lastOffset }) => lastOffset < offset) + 1;
    for (const batch of this.batches.slice(first)) {
      if (batch.baseOffset >= range.end) break;
      bytes += batch.records.length;
      if (bytes > maxBytes && batches.length > 0) {
        next = batches[batches.length - 1].lastOffset + 1;
        break;
      }
      batches.push(batch);
    }
    return { ...range, batches, next, outOfRange: false };
  }

  /** Keeps each key's last record among those that readers can see. */
  compact(): void {
    const { end } = this.range;
    const records = [...recordsOf(this.batches.filter(({ baseOffset }) => baseOffset < end))];
    const last = new Map(records.map((record) => [String(record.key), record]));
    this.batches = [
      ...records
        .filter((record) => last.get(String(record.key)) === record)
        .map((record) => batchAt(batchesOf([record])[0], record.offset)),
      ...this.batches.filter(({ baseOffset }) => baseOffset >= end),
    ];
  }
}

function batchAt(bytes: Buffer, offset: number): RecordBatch {
  writeInt64(bytes, AT.baseOffset, offset);
  return parseBatch(bytes);
}

export class MemoryLog {
  /** Goes up with every change that a reader could notice. */
  version = 0;
  readonly topics = new Map<string, { spec: TopicSpec; partitions: Partition[] }>();
  readonly offsets = new Map<string, Map<string, Position>>();
  readonly groups = new Map<string, Member[]>();
  private readonly epochs = new Map<string, number>();
  private unsettled: { writer: string; partition: Partition }[] = [];

  create(spec: TopicSpec): void {
    if (!/^[\w.-]+$/.test(spec.name)) throw new SentinelError('usage', `${spec.name} is no topic name.`);
    if (this.topics.has(spec.name)) return;
    const partitions = Array.from({ length: spec.partitions ?? 1 }, () => new Partition());
    this.topics.set(spec.name, { spec, partitions });
    this.version++;
  }

  read({ topic, partition, offset }: Position, maxBytes: number): Fetched {
    const found = this.topics.get(topic)?.partitions[partition];
    if (found && offset <= found.highWatermark) return found.read(offset, maxBytes);
    return { start: 0, end: 0, highWatermark: 0, batches: [], next: offset, outOfRange: true };
  }

  append(writes: readonly Write[], aborted = false): void {
    const targets = writes.map((write) => this.partitionOf(write));
    for (const [at, { batches }] of writes.entries()) {
      for (const bytes of batches) targets[at].add(bytes, aborted);
    }
    this.version++;
  }

  /** Leaves a gap, as a producer's markers and aborted records do. */
  skip(place: Omit<Position, 'offset'>, offsets: number): void {
    this.partitionOf(place).highWatermark += offsets;
    this.version++;
  }

  fence(writer: string): number {
    this.settle((each) => each === writer);
    const epoch = (this.epochs.get(writer) ?? 0) + 1;
    this.epochs.set(writer, epoch);
    return epoch;
  }

  commit(
    writer: string,
    epoch: number,
    writes: readonly Write[],
    offsets: GroupOffsets | undefined,
    ending: Ending,
  ): void {
    if (epoch !== this.epochs.get(writer)) throw new SentinelError('fenced', `${writer} was replaced.`);
    this.settle((each) => each === writer);
    const touched = [...new Set(writes.map((write) => this.partitionOf(write)))];
    for (const partition of touched) {
      if (ending === 'prompt') continue;
      partition.open.set(writer, partition.highWatermark);
      this.unsettled.push({ writer, partition });
    }
    this.append(writes, ending === 'abandoned');
    for (const partition of touched) partition.highWatermark++;
    if (!offsets || ending === 'abandoned') return;
    const positions = this.offsets.get(offsets.group) ?? new Map();
    for (const position of offsets.positions)
      positions.set(`${position.topic}/${position.partition}`, position);
    this.offsets.set(offsets.group, positions);
  }

  /** Ends open transactions, each partition's on its own. */
  settle(chosen: (writer: string) => boolean = () => true): void {
    this.unsettled = this.unsettled.filter(({ writer, partition }) => {
      if (!chosen(writer)) return true;
      partition.open.delete(writer);
      this.version++;
      return false;
    });
  }

  compact(): void {
    for (const { spec, partitions } of this.topics.values()) {
      if (spec.compact) for (const partition of partitions) partition.compact();
    }
  }

  regroup(group: string, change: (members: Member[]) => Member[]): void {
    const members = change(this.groups.get(group) ?? []);
    const spread = spreadUnits(members);
    this.groups.set(
      group,
      members.map((member) => ({ ...member, owned: spread.get(member.id) ?? [] })),
    );
    this.version++;
  }

  private partitionOf({ topic, partition }: Omit<Position, 'offset'>): Partition {
    const found = this.topics.get(topic)?.partitions[partition];
    if (!found) throw new SentinelError('gone', `${topic} has no partition ${partition}.`);
    return found;
  }
}
