/** A fetched batch gives records that lie inside it, or a SentinelError. An undamaged one gives what was written. */
import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { compress as zstd } from '@mongodb-js/zstd';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { readCommitted } from '../../src/bus/kafka/committed.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { AT, ATTRIBUTE, RecordCursor, sealBatch } from '../../src/codecs/record-batch.ts';
import { SentinelError } from '../../src/core/errors.ts';
import { mutateBytes } from './mutate.ts';

const MUTANTS = 40;
const HEADER = 'id';

function xerial(bytes: Buffer) {
  const blocks = [bytes.subarray(0, 40), bytes.subarray(40)].flatMap((part) => {
    const [length, block] = [Buffer.alloc(4), compressSync(part)];
    length.writeUInt32BE(block.length);
    return [length, block];
  });
  return Buffer.concat([Buffer.from('82534e41505059000000000100000001', 'hex'), ...blocks]);
}

const CODECS = [
  [0, (bytes) => bytes],
  [1, gzipSync],
  [2, compressSync],
  [2, xerial],
  [3, compressFrameSync],
  [4, (bytes) => zstd(bytes, 1)],
];

export async function fuzzBatches(dice, count: (outcome: string) => void) {
  const { below, pick, list } = dice;
  const bytes = () => (below(5) ? Buffer.alloc(below(pick([4, 300])), `${below(1e6)}`) : null);
  const written = Array.from({ length: 1 + below(12) }, (_, offset) => ({
    offset,
    timestamp: below(2 ** 30) * 2000,
    key: bytes(),
    value: bytes(),
    headers: list(3, () => [pick([HEADER, 'other', '']), bytes()]),
  }));
  const builder = new BatchBuilder();
  for (const { key, value, timestamp, headers } of written) builder.add(key, value, timestamp, headers);
  const [plain] = builder.finish();
  const [codec, compress] = pick(CODECS);

  const build = async (damaged?: string) => {
    const through = (layer: string, part: Buffer) => (layer === damaged ? mutateBytes(part, dice) : part);
    const body = through('compressed', await compress(through('records', plain.subarray(AT.records))));
    const batch = Buffer.concat([plain.subarray(0, AT.records), body]);
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
    batch.writeInt16BE(damaged === 'flags' ? ATTRIBUTE.control | below(32) : codec, AT.attributes);
    if (damaged === 'header')
      mutateBytes(batch.subarray(AT.attributes, AT.records), dice).copy(batch, AT.attributes);
    // With a right checksum, the damage gets past the first line of defence.
    sealBatch(batch);
    return through('wire', batch);
  };

  assert.deepEqual(await read(await build()), written);
  for (let left = MUTANTS; left > 0; left--) {
    const batch = await build(
      pick(['records', 'records', 'compressed', 'compressed', 'header', 'flags', 'wire']),
    );
    try {
      await read(batch);
      count('read');
    } catch (error) {
      if (!(error instanceof SentinelError)) throw error;
      count('refused');
    }
  }
}

async function read(records: Buffer) {
  const { batches } = await readCommitted({ start: 0, end: 0, highWatermark: 0, aborted: [], records }, 0);
  const all = [];
  for (const batch of batches) {
    let previous = batch.baseOffset;
    for (const cursor = new RecordCursor(batch); cursor.next(); previous = cursor.offset) {
      const found = cursor.findHeader(Buffer.from(HEADER));
      const record = cursor.record();
      assert.ok(previous <= record.offset, 'offsets never go back');
      assert.ok(record.offset <= batch.lastOffset, 'no record lies past the end of its batch');
      assert.ok(Number.isFinite(record.timestamp), 'a timestamp is a number');
      assert.equal(record.key?.length ?? -1, Math.max(cursor.keyLength, -1));
      assert.equal(record.value?.length ?? -1, Math.max(cursor.valueLength, -1));
      assert.equal(
        found,
        record.headers.some(([name]) => name === HEADER),
      );
      all.push(record);
    }
  }
  return all;
}
