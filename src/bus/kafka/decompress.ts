/** Kafka's four codecs. Each one's output is bounded before it is made, and each library loads on first use. */
import { gunzipSync } from 'node:zlib';
import { snappyLength, zstdCapacity } from '../../codecs/expanded-size.ts';
import { ATTRIBUTE, type RecordBatch } from '../../codecs/record-batch.ts';
import { SentinelError } from '../../core/errors.ts';

/** A broker by default takes batches of 1 MB, compressed. */
export const MAX_DECOMPRESSED_BYTES = 128 * 2 ** 20;

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
const LZ4_MAX_RATIO = 255;

class TooLarge extends Error {}

function bound(bytes: number): void {
  if (bytes > MAX_DECOMPRESSED_BYTES) throw new TooLarge();
}

function lazy<Library>(load: () => Promise<Library>): () => Promise<Library> {
  let loading: Promise<Library> | undefined;
  return () => (loading ??= load());
}

const snappy = lazy(() => import('snappy'));
const lz4 = lazy(() => import('lz4-napi'));
const zstd = lazy(() => import('@mongodb-js/zstd'));

type Decode = (bytes: Buffer) => Buffer | Promise<Buffer>;

/** By the number in a batch's attributes. */
const CODECS: Record<number, { name: string; load(): Promise<Decode> } | undefined> = {
  1: {
    name: 'gzip',
    load: async () => (bytes) => gunzipSync(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES }),
  },
  2: {
    name: 'snappy',
    async load() {
      const { uncompressSync } = await snappy();
      return (bytes) => {
        const blocks = snappyBlocks(bytes);
        bound(blocks.reduce((total, block) => total + snappyLength(block), 0));
        const parts = blocks.map((block) => uncompressSync(block, { asBuffer: true }) as Buffer);
        return parts.length === 1 ? parts[0] : Buffer.concat(parts);
      };
    },
  },
  3: {
    name: 'lz4',
    async load() {
      const { decompressFrameSync } = await lz4();
      return (bytes) => decompressFrameSync(boundedLz4Frame(bytes));
    },
  },
  4: {
    name: 'zstd',
    async load() {
      const { decompress } = await zstd();
      return (bytes) => {
        bound(zstdCapacity(bytes));
        return decompress(bytes);
      };
    },
  },
};

export async function decompressBatch(batch: RecordBatch): Promise<RecordBatch> {
  const number = batch.attributes & ATTRIBUTE.compression;
  const codec = CODECS[number];
  const subject = `The record batch at offset ${batch.baseOffset}`;
  if (!codec)
    throw new SentinelError('corrupt', `${subject} has compression type ${number}, which is unknown.`);
  const decode = await codec.load();
  try {
    const records = await decode(batch.records);
    return { ...batch, attributes: batch.attributes & ~ATTRIBUTE.compression, records };
  } catch (cause) {
    if (cause instanceof TooLarge || (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') {
      const limit = `${MAX_DECOMPRESSED_BYTES / 2 ** 20} MiB`;
      throw new SentinelError('limit', `${subject} expands past ${limit}. Lower its producer's batch size.`);
    }
    throw new SentinelError('corrupt', `${subject} is not valid ${codec.name}.`, { cause });
  }
}

/** Java writes a header and then blocks that each have a length; librdkafka writes one bare block. */
function snappyBlocks(bytes: Buffer): Buffer[] {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return [bytes];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

/** Streamed frames do not state their size, so add up what their blocks can hold. */
function boundedLz4Frame(bytes: Buffer): Buffer {
  const flags = bytes.readUInt8(4);
  const blockBytes = 4 ** (4 + ((bytes.readUInt8(5) >> 4) & 7));
  const blockChecksumBytes = flags & 0x10 ? 4 : 0;
  let at = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0); // past the content size and dictionary id
  let capacity = 0;
  for (let header = bytes.readInt32LE(at); header !== 0; header = bytes.readInt32LE(at)) {
    const size = header & 0x7fffffff;
    capacity += header < 0 ? size : Math.min(blockBytes, size * LZ4_MAX_RATIO);
    at += 4 + size + blockChecksumBytes;
  }
  bound(capacity);
  return bytes.subarray(0, at + 4 + (flags & 0x04 ? 4 : 0)); // with the end mark and content checksum
}
