import type { FetchOptions, PartitionRange, Position } from '../../port.ts';
import { partitionKey } from '../collections.ts';
import { refusal } from '../errors.ts';
import { Encoder } from '../kafkajs.ts';
import { type Reader, type Request, writePartitions } from './wire.ts';

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;
const MAX_INT32 = 2 ** 31 - 1;
/** A broker's own default limit is 55 MiB. */
const MAX_ANSWER_BYTES = 50 * 2 ** 20;

export interface FetchTarget extends Position {
  /** A deposed leader refuses the request rather than answer from a stale log. */
  readonly leaderEpoch: number;
}

interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface PartitionData extends PartitionRange {
  readonly errorCode: number;
  readonly aborted: readonly AbortedTransaction[];
  /** Undecoded, and a view of the answer's own bytes. */
  readonly records: Buffer;
}

/**
 * Version 10 is the first that may carry zstd, and the last that only a leader answers. Each partition may be
 * listed once. The answer is keyed by `partitionKey`, and is empty when a quota throttles the client.
 */
export function fetchRequest(
  targets: readonly FetchTarget[],
  { maxBytes, waitMs, allocate }: FetchOptions,
): Request<Map<string, PartitionData>> {
  const partitionBytes = Math.min(Math.max(maxBytes, 1), MAX_INT32);
  const body = new Encoder();
  body.writeInt32(-1).writeInt32(waitMs).writeInt32(1); // as a consumer, which waits for one byte
  body.writeInt32(Math.min(partitionBytes * targets.length, MAX_ANSWER_BYTES)).writeInt8(READ_COMMITTED);
  body.writeInt32(0).writeInt32(-1); // no fetch session
  writePartitions(body, targets, ({ leaderEpoch, offset }) => {
    body.writeInt32(leaderEpoch).writeInt64(offset).writeInt64(-1).writeInt32(partitionBytes);
  });
  body.writeInt32(0); // forgottenTopics
  return { apiName: 'Fetch', apiKey: 1, apiVersion: 10, body, allocate, decode };
}

function decode(reader: Reader): Map<string, PartitionData> {
  reader.int32(); // throttleTimeMs
  const errorCode = reader.int16();
  if (errorCode) throw refusal(errorCode);
  reader.int32(); // sessionId
  const answers = new Map<string, PartitionData>();
  reader.partitions((topic, partition) =>
    answers.set(partitionKey({ topic, partition }), {
      errorCode: reader.int16(),
      highWatermark: reader.int64(),
      end: reader.int64(),
      start: reader.int64(),
      aborted: reader.array(() => ({ producerId: reader.int64(), firstOffset: reader.int64() })),
      records: reader.bytes(),
    }),
  );
  return answers;
}
