import { gzipSync } from 'node:zlib';
import { compress as zstd } from '@mongodb-js/zstd';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { describe, expect, test } from 'vitest';
import { decompressBatch, MAX_DECOMPRESSED_BYTES } from '../../../src/bus/kafka/decompress.ts';
import { SentinelError } from '../../../src/core/errors.ts';

const header = { baseOffset: 7, lastOffset: 7, baseTimestamp: 0, maxTimestamp: 0, producerId: -1, count: 1 };
const expand = async (attributes: number, records: Buffer) =>
  (await decompressBatch({ ...header, attributes, records })).records;

function xerial(bytes: Buffer) {
  const parts = [Buffer.from('82534e41505059000000000100000001', 'hex')];
  for (let at = 0; at < bytes.length; at += 32_768) {
    const [length, block] = [Buffer.alloc(4), compressSync(bytes.subarray(at, at + 32_768))];
    length.writeUInt32BE(block.length);
    parts.push(length, block);
  }
  return Buffer.concat(parts);
}

describe.each([
  ['gzip', 1, (bytes: Buffer) => gzipSync(bytes, { level: 1 })],
  ['raw snappy', 2, (bytes: Buffer) => compressSync(bytes)],
  ['xerial snappy', 2, xerial],
  ['lz4', 3, (bytes: Buffer) => compressFrameSync(bytes)],
  ['zstd', 4, (bytes: Buffer) => zstd(bytes, 1)],
])('%s', (_, codec, compress) => {
  const text = Buffer.from(Array.from({ length: 30_000 }, (_, n) => n * n).join());

  test('comes back as it was', async () => {
    expect((await expand(codec, await compress(text))).equals(text)).toBe(true);
  });

  test('is refused past the limit', async () => {
    const large = await compress(Buffer.alloc(MAX_DECOMPRESSED_BYTES + 1));
    await expect(expand(codec, large)).rejects.toMatchObject({ code: 'limit' });
  });

  test('when damaged, gives bytes or an error that names the offset', async () => {
    const whole = await compress(text.subarray(0, 300));
    const index = fc.nat(whole.length - 1);
    const damaged = fc.asyncProperty(index, fc.nat(255), fc.option(index), async (at, byte, cut) => {
      const bytes = Buffer.from(whole).fill(byte, at, at + 1);
      await expand(codec, bytes.subarray(0, cut ?? undefined)).catch((error) => {
        expect(error).toBeInstanceOf(SentinelError);
        expect(error.message).toContain('offset 7');
      });
    });
    await fc.assert(damaged, { seed: 1, numRuns: 300 });
  });
});

test('an unknown codec is refused', async () => {
  await expect(expand(5, Buffer.alloc(9))).rejects.toMatchObject({ code: 'corrupt' });
});
