/**
 * Rewrites a partition with only the last record of each key. The lock is held just to claim the
 * partition, which closes its segments, and to swap in the result.
 */
import { BatchBuilder } from '../../codecs/batch-builder.ts';
import { type RecordBatch, RecordCursor, recordsOf } from '../../codecs/record-batch.ts';
import { isDead, THIS_PROCESS } from './owner.ts';
import { SegmentReader } from './segment-reader.ts';
import { SegmentWriter } from './segment-writer.ts';
import type { Compacted, LogState, Partition, Place, Segment, Topic } from './state.ts';
import type { Store } from './store.ts';

const MIN_NEW_BYTES = 4 * 1024 * 1024;
const READ_BYTES = 1024 * 1024;
/** A reader that saw a key's value has this long to reach its tombstone. */
const TOMBSTONE_MS = 60 * 60_000;
const CLAIM_MS = 10 * 60_000;

interface Job {
  readonly topic: Topic;
  readonly end: number;
  readonly segments: readonly Segment[];
  readonly dropTombstonesBefore: number;
  readonly mark: Omit<Compacted, 'bytes'>;
}

/** Waiting until a partition has doubled keeps the work in proportion to what is written. */
export function compactionIsDue(state: LogState, place: Place): boolean {
  const partition = state.partition(place);
  if (!partition || !state.topics.get(place.topic)?.compact) return false;
  const { claim, compacted, segments } = partition;
  if (claim && Date.now() - claim.atMs < CLAIM_MS && !isDead(claim.owner)) return false;
  const keptBytes = compacted?.bytes ?? 0;
  return markIsOld(partition) || bytesOf(segments) - keptBytes >= Math.max(keptBytes, MIN_NEW_BYTES);
}

export async function compact(store: Store, { topic, partition }: Place): Promise<void> {
  const place = { topic, partition };
  let job = undefined as Job | undefined;
  const ticket = await store.transact((state, ticket) => {
    job = compactionIsDue(state, place) ? plan(state.topics.get(topic) as Topic, partition) : undefined;
    return job ? [{ type: 'claim', ...place, claim: { ticket, owner: THIS_PROCESS, atMs: Date.now() } }] : [];
  });
  if (!job) return;
  const { end, mark, segments: inputs } = job;
  const isMine = (state: LogState): boolean => state.partition(place)?.claim?.ticket === ticket;
  const output = new SegmentWriter(store, job.topic, partition, ticket);
  try {
    await copy(store, inputs, await survivors(store, job), output);
    output.flush();
  } catch (error) {
    output.abandon();
    const state = store.current();
    // Its files were deleted under it, by a later compaction or along with their records.
    if (!isMine(state) || state.partition(place)?.segments[0]?.file !== inputs[0]?.file) return;
    throw error;
  }
  const { segments } = output;
  const compacted = { ...mark, bytes: bytesOf(segments) };
  let swapped = false;
  await store.transact((state) => {
    swapped = isMine(state);
    return swapped ? [{ type: 'compacted', ...place, end, segments, compacted }] : [];
  });
  if (!swapped) output.abandon();
}

function plan(topic: Topic, number: number): Job {
  const partition = topic.partitions[number];
  const { end, segments, compacted } = partition;
  const ripe = markIsOld(partition);
  return {
    topic,
    end,
    segments: [...segments],
    dropTombstonesBefore: compacted && ripe ? compacted.markOffset : 0,
    mark: compacted && !ripe ? compacted : { markOffset: end, markedAtMs: Date.now() },
  };
}

function markIsOld({ compacted }: Partition): boolean {
  return compacted !== undefined && Date.now() - compacted.markedAtMs >= TOMBSTONE_MS;
}

function bytesOf(segments: readonly Segment[]): number {
  return segments.reduce((sum, segment) => sum + segment.bytes, 0);
}

/** The offsets to keep, ascending. */
async function survivors(store: Store, job: Job): Promise<Float64Array> {
  const latest = new Map<string, number>();
  for (const segment of job.segments) {
    for (let offset = 0; offset < segment.end; ) {
      const batches = await read(store, segment, offset, READ_BYTES);
      for (const batch of batches) {
        for (const record = new RecordCursor(batch); record.next(); ) {
          const key = record.bytes.toString('latin1', record.keyStart, record.keyStart + record.keyLength);
          if (record.valueLength < 0 && record.offset < job.dropTombstonesBefore) latest.delete(key);
          else latest.set(key, record.offset);
        }
        offset = batch.lastOffset + 1;
      }
    }
  }
  return Float64Array.from(latest.values()).sort();
}

/** Reads only the batches that hold a survivor. Records with consecutive offsets share a new batch. */
async function copy(
  store: Store,
  segments: readonly Segment[],
  offsets: Float64Array,
  output: SegmentWriter,
): Promise<void> {
  const builder = new BatchBuilder();
  let [next, runStart, runBytes] = [0, 0, 0];
  for (const segment of segments) {
    while (offsets[next] < segment.end) {
      for (const record of recordsOf(await read(store, segment, offsets[next], 1))) {
        if (record.offset !== offsets[next]) continue;
        builder.add(record.key, record.value, record.timestamp, record.headers);
        runBytes += record.value?.length ?? 0;
        if (offsets[++next] === record.offset + 1 && runBytes < READ_BYTES) continue;
        output.write(builder.finish(), offsets[runStart]);
        [runStart, runBytes] = [next, 0];
      }
    }
  }
}

async function read(
  store: Store,
  segment: Segment,
  offset: number,
  maxBytes: number,
): Promise<RecordBatch[]> {
  await store.breathe();
  const batches: RecordBatch[] = [];
  new SegmentReader(store.files, segment).read(offset, maxBytes, batches);
  return batches;
}
