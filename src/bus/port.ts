/**
 * What the product needs of a log. Kafka and the embedded log both implement it and pass one
 * conformance suite. Failures are SentinelErrors. Offsets are numbers: no log reaches 2^53.
 */
import type { RecordBatch } from '../codecs/record-batch.ts';

export interface TopicSpec {
  readonly name: string;
  /** Default: the cluster's own; 1 on the embedded log. */
  readonly partitions?: number;
  /** Keep only the last record of each key, and in time drop keys whose last value is null. */
  readonly compact?: boolean;
  /** By record timestamp. Infinity keeps everything. Default: the cluster's own; Infinity when embedded. */
  readonly retentionMs?: number;
}

export interface Position {
  readonly topic: string;
  readonly partition: number;
  /** The next offset to read. */
  readonly offset: number;
}

export interface PartitionRange {
  readonly start: number;
  /** Where a read-committed reader stops for now (the last stable offset). */
  readonly end: number;
  /** Past `end` while a transaction is open. */
  readonly highWatermark: number;
}

export interface TopicInfo {
  /** Changes when the topic is deleted and created again. */
  readonly id: string;
  /** By partition number. */
  readonly partitions: readonly PartitionRange[];
}

export interface FetchOptions {
  /** A soft limit for each partition: a larger batch still arrives whole. */
  readonly maxBytes: number;
  /** How long to wait when no partition has anything new. */
  readonly waitMs: number;
  /** Ends that wait early. */
  readonly signal?: AbortSignal;
  /** Gives memory that the batches may be views of. A caller that reuses it spares the garbage collector. */
  readonly allocate?: Allocate;
}

export type Allocate = (bytes: number) => Buffer;

export interface Fetched extends PartitionRange {
  /** Committed data only, checksums verified. The first may begin before the offset asked for. */
  readonly batches: readonly RecordBatch[];
  /** Where to read next. It passes markers, aborted records and gaps left by compaction. */
  readonly next: number;
  /** The offset is outside the log, or the partition is gone. Nothing was read: `describe` tells more. */
  readonly outOfRange: boolean;
}

export interface Write {
  readonly topic: string;
  readonly partition: number;
  /** From `BatchBuilder`. The bus takes ownership, and stamps their headers in place. */
  readonly batches: readonly Buffer[];
}

export interface GroupOffsets {
  readonly group: string;
  readonly positions: readonly Position[];
}

export interface Writer {
  /**
   * All or nothing, and one call at a time. After any error the outcome is unknown and the writer is
   * dead: open another, then read back. The code is `fenced` once a later writer has taken the id.
   */
  commit(writes: readonly Write[], offsets?: GroupOffsets): Promise<void>;
  close(): Promise<void>;
}

/** Work that one member of a group owns at a time. */
export interface WorkUnit {
  readonly id: string;
  /** Shown as the member's assignment in lag tools. */
  readonly topic: string;
}

export interface GroupOptions {
  readonly group: string;
  /** Units go only to members that list them, evenly, and stay where they are when they can. */
  readonly units: readonly WorkUnit[];
  /** How long a silent member keeps its units. */
  readonly sessionTimeoutMs: number;
}

export interface Membership {
  /** The ids of this member's units, kept current in the background. Empty once its session is lost. */
  assigned(): ReadonlySet<string>;
  /** Asks the coordinator now. Call it before `openWriter`, so that a stale member fences no owner. */
  confirm(unit: string): Promise<boolean>;
  leave(): Promise<void>;
}

export interface Bus {
  /** Creates those that are missing and waits until they can be written. Leaves the others as they are. */
  ensureTopics(topics: readonly TopicSpec[]): Promise<void>;
  /** Fresh, not cached. In the order asked; undefined for a topic that does not exist. */
  describe(topics: readonly string[]): Promise<(TopicInfo | undefined)[]>;
  /** Every topic that the caller may see. */
  topicNames(): Promise<string[]>;
  isCompacted(topic: string): Promise<boolean>;
  /** How old a record's timestamp may be before the log deletes it; Infinity for never. */
  retentionMs(topic: string): Promise<number>;
  /** One result per position, in order. Calls may overlap, and a partition may be listed twice. */
  fetch(positions: readonly Position[], options: FetchOptions): Promise<Fetched[]>;
  /** Writes outside any transaction: in order, and once even when retried. */
  append(writes: readonly Write[]): Promise<void>;
  /** Fences every earlier writer with this id, and returns once its last transaction is settled. */
  openWriter(id: string): Promise<Writer>;
  /** Resolves with the first assignment. */
  join(options: GroupOptions): Promise<Membership>;
  /** How many live members the group has. */
  members(group: string): Promise<number>;
  committed(group: string): Promise<Position[]>;
  close(): Promise<void>;
}
