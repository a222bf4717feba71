/**
 * A batch's own checksum leaves out its offset and length, and a seek trusts headers without reading
 * the records. So the leader epoch, which means nothing on one machine, holds a check of those fields.
 */
import { AT, readInt64, writeInt64 } from '../../codecs/record-batch.ts';

const CHECKED = [AT.baseOffset, AT.baseOffset + 4, AT.length, AT.lastOffsetDelta];

function check(bytes: Buffer, at: number): number {
  let hash = 1;
  for (const field of CHECKED) hash = Math.imul(hash ^ bytes.readInt32BE(at + field), 0x9e3779b1);
  return hash;
}

export function stampHeader(batch: Buffer, baseOffset: number): void {
  writeInt64(batch, AT.baseOffset, baseOffset);
  batch.writeInt32BE(check(batch, 0), AT.leaderEpoch);
}

export function headerIsIntact(bytes: Buffer, at: number): boolean {
  return bytes.readInt32BE(at + AT.leaderEpoch) === check(bytes, at);
}

export function batchBytes(bytes: Buffer, at: number): number {
  return AT.leaderEpoch + bytes.readInt32BE(at + AT.length);
}

/** One past the batch's last offset. */
export function batchEnd(bytes: Buffer, at: number): number {
  return readInt64(bytes, at + AT.baseOffset) + bytes.readInt32BE(at + AT.lastOffsetDelta) + 1;
}
