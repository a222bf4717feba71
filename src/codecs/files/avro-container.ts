/** Avro object container files: a header with the schema, then blocks of rows. */
import { crc32 } from 'node:zlib';
import { SentinelError } from '../../core/errors.ts';
import { LIMITS } from '../avro/model.ts';
import { lastLong, readLong } from '../avro/wire.ts';
import { BlockTooLarge, boundBlock, CODECS, type Decompress, LARGEST_BLOCK_BYTES } from './decompress.ts';
import { type Input, type OnBytes, readChunks } from './input.ts';
import type { AvroBatch, RowSource } from './source.ts';
import { damaged, openTypedSource } from './typed-source.ts';

const MAGIC_BYTES = 4;
const SYNC_BYTES = 16;
const LONGEST_VARINT_BYTES = 10;
const LARGEST_HEADER_BYTES = 4 * LIMITS.schemaBytes;

const CODEC_BY_NAME = new Map<string, () => Promise<Decompress>>([
  ['null', CODECS.none],
  ['deflate', CODECS.deflate],
  ['zstandard', CODECS.zstd],
  ['snappy', checkedSnappy],
]);

/** A block ends with the checksum of what it expands to. */
async function checkedSnappy(): Promise<Decompress> {
  const snappy = await CODECS.snappy();
  return (bytes) => {
    const expanded = snappy(bytes.subarray(0, -4));
    if (crc32(expanded) !== bytes.readUInt32BE(bytes.length - 4)) throw new Error('its checksum is wrong');
    return expanded;
  };
}

export async function openAvroContainer(input: Input, wanted: readonly string[]): Promise<RowSource> {
  const reader = new ContainerReader(input);
  const { schema } = await reader.header().finally(() => reader.close());
  return openTypedSource(input, schema, wanted, {
    async *all(onBytes) {
      const blocks = new ContainerReader(input, onBytes);
      try {
        yield* blocks.batches();
      } finally {
        await blocks.close();
      }
    },
  });
}

class ContainerReader {
  private readonly chunks: AsyncGenerator<Buffer>;
  private held: Buffer = Buffer.alloc(0);
  private taken = 0;
  /** The first of the block being read; 0 in the header. */
  private row = 0;

  constructor(
    private readonly input: Input,
    onBytes?: OnBytes,
  ) {
    this.chunks = readChunks(input, onBytes);
  }

  async header(): Promise<{ schema: unknown; decompress: Decompress; sync: Buffer }> {
    await this.take(MAGIC_BYTES);
    const entries = new Map<string, string>();
    for (let count = await this.long(); count !== 0; count = await this.long()) {
      // A negative count is followed by the size of its entries.
      if (count < 0) await this.long();
      for (let left = Math.abs(count); left > 0; left--) entries.set(await this.text(), await this.text());
    }
    const sync = await this.take(SYNC_BYTES);
    const codec = entries.get('avro.codec') ?? 'null';
    const load = CODEC_BY_NAME.get(codec);
    if (!load) {
      const advice = `Write it with one of ${[...CODEC_BY_NAME.keys()].join(', ')}: avro-tools recodec converts a file.`;
      const problem = `uses the Avro codec ${JSON.stringify(codec.slice(0, 40))}, which is not supported`;
      throw new SentinelError('file', `${this.input.path} ${problem}. ${advice}`);
    }
    return { schema: this.parse(entries.get('avro.schema') ?? ''), decompress: await load(), sync };
  }

  async *batches(): AsyncGenerator<AvroBatch> {
    const { decompress, sync } = await this.header();
    for (this.row = 1; await this.fill(1); ) {
      const count = await this.long();
      const length = await this.long();
      if (count < 0 || length < 0) throw this.damaged('a block has a negative size');
      let bytes: Buffer;
      try {
        boundBlock(length);
        const stored = await this.take(length);
        if (!sync.equals(await this.take(SYNC_BYTES)))
          throw new Error("it does not end with the file's marker");
        bytes = await decompress(stored, 0);
      } catch (error) {
        throw this.explain(error as Error);
      }
      yield { bytes, count };
      this.row += count;
    }
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }

  private parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      throw this.damaged('its schema is missing or is not JSON');
    }
  }

  private async text(): Promise<string> {
    const length = await this.long();
    if (length >= 0 && this.taken + length <= LARGEST_HEADER_BYTES)
      return (await this.take(length)).toString();
    throw this.damaged(
      `its header has a wrong length, or is over the limit of ${LARGEST_HEADER_BYTES >> 20} MiB`,
    );
  }

  private async long(): Promise<number> {
    const isWhole = await this.fill(LONGEST_VARINT_BYTES);
    const end = readLong(this.held, 0, this.held.length);
    if (end < 0) throw this.damaged(isWhole ? 'a length is malformed' : 'it is cut short');
    const value = lastLong();
    await this.take(end);
    return value;
  }

  private async take(length: number): Promise<Buffer> {
    if (!(await this.fill(length))) throw this.damaged('it is cut short');
    const bytes = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    this.taken += length;
    return bytes;
  }

  /** Whether that many bytes are now held. */
  private async fill(length: number): Promise<boolean> {
    if (this.held.length >= length) return true;
    const parts = [this.held];
    for (let total = this.held.length; total < length; ) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(Buffer.from(value));
      total += value.length;
    }
    this.held = Buffer.concat(parts);
    return this.held.length >= length;
  }

  private explain(error: Error): Error {
    if (error instanceof SentinelError) return error;
    if (!(error instanceof BlockTooLarge)) return this.damaged(`a block cannot be read: ${error.message}`);
    const problem = `a block is over the limit of ${LARGEST_BLOCK_BYTES >> 20} MiB. Write the file with smaller blocks.`;
    return new SentinelError('limit', `${this.input.path}, row ${this.row}: ${problem}`);
  }

  private damaged(problem: string): Error {
    return damaged(this.input.path, this.row, problem);
  }
}
