/** Compresses record batches as a producer would. The product only ever decompresses. */
import { gzipSync } from 'node:zlib';
import { AT, sealBatch } from '../src/codecs/record-batch.ts';

/** In the order of their numbers in a batch's attributes, from 1. */
const CODECS = {
  gzip: async (bytes: Buffer) => gzipSync(bytes),
  snappy: async (bytes: Buffer) => (await import('snappy')).compressSync(bytes),
  lz4: async (bytes: Buffer) => (await import('lz4-napi')).compressFrameSync(bytes),
  zstd: async (bytes: Buffer) => (await import('@mongodb-js/zstd')).compress(bytes),
};

export type Codec = keyof typeof CODECS;
export const CODEC_NAMES = Object.keys(CODECS) as Codec[];

export async function compressed(batch: Buffer, codec: Codec): Promise<Buffer> {
  const packed = Buffer.concat([
    batch.subarray(0, AT.records),
    await CODECS[codec](batch.subarray(AT.records)),
  ]);
  packed.writeInt32BE(packed.length - AT.leaderEpoch, AT.length);
  packed.writeInt16BE(CODEC_NAMES.indexOf(codec) + 1, AT.attributes);
  sealBatch(packed);
  return packed;
}
