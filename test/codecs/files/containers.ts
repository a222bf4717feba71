/** Avro container files, written by avsc. */
import { buffer } from 'node:stream/consumers';
import { crc32, deflateRawSync } from 'node:zlib';
import { compress } from '@mongodb-js/zstd';
import avsc from 'avsc';
import { compressSync } from 'snappy';

const checksum = (bytes) => Buffer.from(crc32(bytes).toString(16).padStart(8, '0'), 'hex');
export const PACKERS = {
  null: (bytes) => bytes,
  deflate: (bytes) => deflateRawSync(bytes),
  snappy: (bytes) => Buffer.concat([compressSync(bytes), checksum(bytes)]),
  zstandard: (bytes) => compress(bytes),
};

export function container(schema, rows, codec = 'null', pack = PACKERS[codec]) {
  const codecs = { [codec]: async (bytes, done) => done(null, await pack(bytes)) };
  const encoder = new avsc.streams.BlockEncoder(schema, {
    codec,
    codecs,
    blockSize: 4096,
    syncMarker: Buffer.alloc(16, 7),
  });
  for (const row of rows) encoder.write(row);
  return buffer(encoder.end());
}
