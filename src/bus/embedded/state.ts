/** What the journal says: every process folds the same changes into the same state. */
import type { Position } from '../port.ts';
import type { Owner } from './owner.ts';

export interface Segment {
  readonly file: string;
  /** One past its last offset. */
  readonly end: number;
  /** Committed bytes. Whatever follows them in the file is never read. */
  readonly bytes: number;
  readonly maxTimestamp: number;
  readonly writtenAtMs: number;
}

export interface Compacted {
  readonly bytes: number;
  /** Tombstones before `markOffset` were already in the log at `markedAtMs`. */
  readonly markOffset: number;
  readonly markedAtMs: number;
}

export interface Claim {
  readonly ticket: number;
  readonly owner: Owner;
  readonly atMs: number;
}

export interface Partition {
  start: number;
  end: number;
  segments: Segment[];
  /** Whether the last segment may grow. Once closed, it never reopens. */
  open: boolean;
  compacted?: Compacted;
  /** The compaction under way. */
  claim?: Claim;
}

export interface Topic {
  readonly name: string;
  readonly id: string;
  readonly compact: boolean;
  readonly retentionMs: number | null;
  readonly partitions: Partition[];
}

export interface Member {
  readonly id: string;
  readonly owner: Owner;
  readonly sessionTimeoutMs: number;
  readonly units: string[];
  readonly owned: string[];
}

export interface Lock {
  readonly owner: Owner;
  readonly leaseMs: number;
}

export interface Place {
  readonly topic: string;
  readonly partition: number;
}

type PartitionChange = Place &
  (
    | { type: 'segment'; segment: Segment }
    | { type: 'trim'; start: number }
    | { type: 'claim'; claim: Claim }
    | { type: 'compacted'; end: number; segments: Segment[]; compacted: Compacted }
  );

export type Change =
  | PartitionChange
  | { type: 'lock'; lock: Lock }
  | { type: 'topic'; topic: Topic }
  | { type: 'deleteTopic'; name: string }
  | { type: 'writer'; id: string; ticket: number }
  | { type: 'offsets'; group: string; positions: readonly Position[] }
  | { type: 'members'; group: string; members: readonly Member[] };

export class LogState {
  readonly topics = new Map<string, Topic>();
  /** The ticket of the latest writer with each id. */
  readonly writers = new Map<string, number>();
  readonly members = new Map<string, readonly Member[]>();
  private readonly offsets = new Map<string, Map<string, Position>>();
  lock: Lock | undefined;
  /** Segment files that have left the log since this list was last emptied. */
  readonly dropped: string[] = [];

  partition({ topic, partition }: Place): Partition | undefined {
    return this.topics.get(topic)?.partitions[partition];
  }

  *partitions(): Generator<Partition> {
    for (const topic of this.topics.values()) yield* topic.partitions;
  }

  committed(group: string): Position[] {
    return [...(this.offsets.get(group)?.values() ?? [])].map((position) => ({ ...position }));
  }

  /** Applies one journal entry. Any entry ends the lock that came before it. */
  apply(changes: readonly Change[]): void {
    for (const change of changes) this.change(change);
    if (changes[0]?.type !== 'lock') this.lock = undefined;
  }

  /** The changes that build this state from nothing. */
  snapshot(): Change[] {
    return [
      ...[...this.topics.values()].map((topic): Change => ({ type: 'topic', topic })),
      ...[...this.writers].map(([id, ticket]): Change => ({ type: 'writer', id, ticket })),
      ...[...this.members].map(([group, members]): Change => ({ type: 'members', group, members })),
      ...[...this.offsets.keys()].map(
        (group): Change => ({ type: 'offsets', group, positions: this.committed(group) }),
      ),
    ];
  }

  private change(change: Change): void {
    switch (change.type) {
      case 'lock':
        // A holder that lost the lock may yet wake and write past any segment's committed end.
        if (this.lock) for (const partition of this.partitions()) partition.open = false;
        this.lock = change.lock;
        break;
      case 'topic':
        this.topics.set(change.topic.name, change.topic);
        break;
      case 'deleteTopic':
        this.deleteTopic(change.name);
        break;
      case 'writer':
        this.writers.set(change.id, change.ticket);
        break;
      case 'offsets': {
        const offsets = this.offsets.get(change.group) ?? new Map<string, Position>();
        for (const at of change.positions) offsets.set(`${at.topic}/${at.partition}`, at);
        this.offsets.set(change.group, offsets);
        break;
      }
      case 'members':
        if (change.members.length > 0) this.members.set(change.group, change.members);
        else this.members.delete(change.group);
        break;
      default:
        this.changePartition(this.partition(change) as Partition, change);
    }
  }

  private changePartition(partition: Partition, change: PartitionChange): void {
    switch (change.type) {
      case 'segment':
        if (partition.segments.at(-1)?.file === change.segment.file) partition.segments.pop();
        partition.segments.push(change.segment);
        partition.end = change.segment.end;
        partition.open = true;
        break;
      case 'trim':
        partition.start = change.start;
        this.dropThrough(partition, change.start);
        break;
      case 'claim':
        partition.claim = change.claim;
        partition.open = false;
        break;
      case 'compacted':
        this.dropThrough(partition, change.end);
        partition.segments = [...change.segments, ...partition.segments];
        this.dropThrough(partition, partition.start);
        partition.compacted = change.compacted;
        partition.claim = undefined;
    }
  }

  private dropThrough(partition: Partition, end: number): void {
    const gone = partition.segments.splice(0, firstEndingAfter(partition.segments, end));
    for (const segment of gone) this.dropped.push(segment.file);
    if (partition.segments.length === 0) partition.open = false;
  }

  private deleteTopic(name: string): void {
    for (const partition of this.topics.get(name)?.partitions ?? []) this.dropThrough(partition, Infinity);
    this.topics.delete(name);
    for (const offsets of this.offsets.values()) {
      for (const [key, position] of offsets) if (position.topic === name) offsets.delete(key);
    }
  }
}

/** The index of the first of the ascending `spans` that ends after `offset`. */
export function firstEndingAfter(spans: readonly { readonly end: number }[], offset: number): number {
  let low = 0;
  for (let high = spans.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (spans[middle].end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}
