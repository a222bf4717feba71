/** The codecs of Avro blocks and Parquet pages. Output is bounded before it is made, and libraries load on first use. */
import { brotliDecompressSync, gunzipSync, inflateRawSync } from 'node:zlib';
import { snappyLength, zstdCapacity } from '../expanded-size.ts';

/** Writers keep blocks and pages near 1 MB, though some let a page grow to 100 MB. */
export const LARGEST_BLOCK_BYTES = 256 * 2 ** 20;

export type Decompress = (bytes: Buffer, statedLength: number) => Buffer | Promise<Buffer>;

export class BlockTooLarge extends Error {}

export function boundBlock(length: number): void {
  if (length > LARGEST_BLOCK_BYTES) throw new BlockTooLarge();
}

function fromZlib(decompress: (bytes: Buffer, options: { maxOutputLength: number }) => Buffer) {
  return async (): Promise<Decompress> => (bytes) => {
    try {
      return decompress(bytes, { maxOutputLength: LARGEST_BLOCK_BYTES });
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new BlockTooLarge() : error;
    }
  };
}

export const CODECS = {
  none: async () => (bytes) => bytes,
  deflate: fromZlib(inflateRawSync),
  gzip: fromZlib(gunzipSync),
  brotli: fromZlib(brotliDecompressSync),
  async snappy() {
    const { uncompressSync } = await import('snappy');
    return (bytes) => {
      boundBlock(snappyLength(bytes));
      return uncompressSync(bytes, { asBuffer: true }) as Buffer;
    };
  },
  async zstd() {
    const { decompress } = await import('@mongodb-js/zstd');
    return (bytes) => {
      boundBlock(zstdCapacity(bytes));
      return decompress(bytes);
    };
  },
  async lz4Block() {
    const { uncompressSync } = await import('lz4-napi');
    return (bytes, statedLength) => {
      boundBlock(statedLength);
      // The library takes the length from before the block.
      const prefix = Buffer.alloc(4);
      prefix.writeUInt32LE(statedLength);
      return uncompressSync(Buffer.concat([prefix, bytes]));
    };
  },
} satisfies Record<string, () => Promise<Decompress>>;
