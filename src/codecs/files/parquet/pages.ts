/** One column of one row group. Its pages are expanded together, but decoded one at a time. */
import { crc32 } from 'node:zlib';
import type {
  CompressionCodec,
  DataReader,
  DecodedArray,
  Encoding,
  PageHeader,
  SchemaElement,
} from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { readDataPage } from 'hyparquet/src/datapage.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import type { ByteWriter } from '../byte-writer.ts';
import { BlockTooLarge, boundBlock, CODECS, type Decompress } from '../decompress.ts';

/** Writers put some tens of thousands in a page, and a few a whole row group. */
export const MOST_PAGE_VALUES = 2 ** 24;

export const CODEC_BY_NAME: Partial<Record<CompressionCodec, () => Promise<Decompress>>> = {
  UNCOMPRESSED: CODECS.none,
  SNAPPY: CODECS.snappy,
  GZIP: CODECS.gzip,
  BROTLI: CODECS.brotli,
  ZSTD: CODECS.zstd,
  LZ4_RAW: CODECS.lz4Block,
  LZ4: hadoopLz4,
};

/** Hadoop puts two lengths before each block. Other writers used the same codec number for a bare block. */
async function hadoopLz4(): Promise<Decompress> {
  const lz4 = await CODECS.lz4Block();
  return (bytes, statedLength) => {
    const blocks: [Buffer, number][] = [];
    let at = 0;
    let total = 0;
    while (at + 8 <= bytes.length) {
      const end = at + 8 + bytes.readUInt32BE(at + 4);
      blocks.push([bytes.subarray(at + 8, end), bytes.readUInt32BE(at)]);
      total += bytes.readUInt32BE(at);
      at = end;
    }
    if (at !== bytes.length || total !== statedLength) return lz4(bytes, statedLength);
    return Buffer.concat(blocks.map((block) => lz4(...block)));
  };
}

export interface Page {
  readonly header: PageHeader;
  /** Of a version 2 page, which keeps them outside the compressed part. */
  readonly levels: Buffer;
  readonly body: Buffer;
}

const readerOf = (bytes: Buffer): DataReader => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
});

/** `spend` is told each page's size before it is made. */
export async function expandPages(
  chunk: Buffer,
  decompress: Decompress,
  spend: (bytes: number) => void,
): Promise<Page[]> {
  const pages: Page[] = [];
  for (const reader = readerOf(chunk); reader.offset < chunk.length; ) {
    const header = parquetHeader(reader);
    const {
      compressed_page_size: length,
      uncompressed_page_size: fullLength,
      data_page_header_v2: second,
    } = header;
    const stored = chunk.subarray(reader.offset, reader.offset + length);
    if (stored.length !== length || !(fullLength >= 0)) throw new Error('a page has a wrong length');
    if (header.crc !== undefined && crc32(stored) !== header.crc >>> 0)
      throw new Error("a page's checksum is wrong");
    reader.offset += length;
    boundBlock(fullLength);
    spend(fullLength);
    const levelBytes = second
      ? second.repetition_levels_byte_length + second.definition_levels_byte_length
      : 0;
    const packed = stored.subarray(levelBytes);
    const isPlain = second?.is_compressed === false || packed.length === 0;
    const body = isPlain ? packed : await decompress(packed, fullLength - levelBytes);
    if (body.length !== fullLength - levelBytes)
      throw new Error('a page does not expand to its stated length');
    pages.push({ header, levels: stored.subarray(0, levelBytes), body });
  }
  return pages;
}

/** A page of strings or binary values, left where they lie. The library would make an object of each. */
export class ByteArrays {
  readonly view: DataView;
  /** Each value starts four bytes, its length, after the one before it ends. */
  private readonly ends: Int32Array;

  constructor(
    bytes: Buffer,
    readonly length: number,
  ) {
    const { view } = readerOf(bytes);
    this.view = view;
    this.ends = new Int32Array(length + 1);
    for (let at = 0, end = 0; at < length; ) {
      end += 4 + view.getUint32(end, true);
      if (end > bytes.length) throw new Error('a value runs past the end of its page');
      this.ends[++at] = end;
    }
  }

  /** As Avro's bytes. */
  writeTo(out: ByteWriter, at: number): void {
    const from = this.ends[at] + 4;
    const to = this.ends[at + 1];
    out.long(to - from);
    out.copyPart(this.view, from, to);
  }
}

const NO_LEVELS = new Uint8Array(0);

/** Steps through a column's entries. An entry is a value, or a null or an empty list somewhere above it. */
export class Leaf {
  /** The dictionary or the page. `take` returns a place in it. */
  values: DecodedArray | ByteArrays = [];
  /** The same as pairs of 32-bit words, for 64-bit integers. */
  words: Int32Array = new Int32Array(0);
  private pages: Page[] = [];
  private dictionary: DecodedArray | ByteArrays = [];
  private indexes: Uint32Array | undefined;
  private definitions = NO_LEVELS;
  private repetitions = NO_LEVELS;
  private entries = 0;
  private entry = 0;
  private value = 0;

  constructor(
    readonly path: readonly string[],
    readonly element: SchemaElement,
    private readonly maxDefinition: number,
    private readonly maxRepetition: number,
  ) {}

  load(pages: Page[]): void {
    this.pages = pages.reverse();
    this.dictionary = [];
    this.entry = this.entries = 0;
  }

  hasMore(): boolean {
    while (this.entry === this.entries) {
      const page = this.pages.pop();
      if (!page) return false;
      this.decode(page);
    }
    return true;
  }

  /** How many of the optional and repeated fields on the path are there, in the next entry. */
  definition(): number {
    this.require();
    return this.definitions[this.entry];
  }

  /** The depth of the list that the next entry continues; 0 when it starts a row. */
  repetition(): number {
    return this.hasMore() ? this.repetitions[this.entry] : 0;
  }

  skip(): void {
    this.require();
    this.entry++;
  }

  take(): number {
    this.skip();
    const at = this.indexes ? this.indexes[this.value++] : this.value++;
    if (at < this.values.length) return at;
    throw new Error(`column ${this.path.join('.')} refers to a value that it lacks`);
  }

  private require(): void {
    if (this.entry === this.entries && !this.hasMore())
      throw new Error(`column ${this.path.join('.')} ends early`);
  }

  private decode({ header, levels, body }: Page): void {
    const { data_page_header_v2: second, dictionary_page_header: dictionary } = header;
    const about = dictionary ?? header.data_page_header ?? second;
    if (!about) return;
    const { num_values: count, encoding } = about;
    if (count > MOST_PAGE_VALUES) throw new BlockTooLarge();
    if (!(count >= 0)) throw new Error('a page has a wrong count');
    if (dictionary) {
      this.dictionary = this.decodeValues(body, 'PLAIN', count);
      return;
    }
    const reader = readerOf(second ? levels : body);
    this.repetitions = readLevels(reader, this.maxRepetition, count, second?.repetition_levels_byte_length);
    this.definitions = readLevels(reader, this.maxDefinition, count, second?.definition_levels_byte_length);
    let present = count;
    for (let at = 0; at < this.definitions.length; at++)
      if (this.definitions[at] !== this.maxDefinition) present--;
    this.setValues(second ? body : body.subarray(reader.offset), encoding, present);
    this.entries = count;
    this.entry = this.value = 0;
  }

  /** Runs go into a typed array, which a damaged run length cannot make grow. */
  private setValues(bytes: Buffer, encoding: Encoding, count: number): void {
    this.indexes = undefined;
    if (count === 0) this.values = [];
    else if (encoding === 'RLE' || encoding.endsWith('_DICTIONARY')) {
      this.indexes = new Uint32Array(count);
      this.values = encoding === 'RLE' ? [false, true] : this.dictionary;
      if (encoding === 'RLE') readRleBitPackedHybrid(readerOf(bytes), 1, this.indexes);
      else if (bytes[0] > 0)
        readRleBitPackedHybrid(readerOf(bytes.subarray(1)), bytes[0], this.indexes, bytes.length - 1);
    } else this.values = this.decodeValues(bytes, encoding, count);
    const { values } = this;
    if (values instanceof BigInt64Array)
      this.words = new Int32Array(values.buffer, values.byteOffset, values.length * 2);
  }

  /** As a page without levels. The copy keeps the library from reading past the end, into a shared buffer. */
  private decodeValues(bytes: Buffer, encoding: Encoding, count: number): DecodedArray | ByteArrays {
    if (encoding === 'PLAIN' && this.element.type === 'BYTE_ARRAY') return new ByteArrays(bytes, count);
    const header = { num_values: count, encoding } as Parameters<typeof readDataPage>[1];
    const column = { type: this.element.type, element: this.element, schemaPath: [] as unknown };
    return readDataPage(new Uint8Array(bytes), header, column as Parameters<typeof readDataPage>[2]).dataPage;
  }
}

function readLevels(
  reader: DataReader,
  largest: number,
  count: number,
  length?: number,
): Uint8Array<ArrayBuffer> {
  if (largest === 0) return NO_LEVELS;
  const levels = new Uint8Array(count);
  readRleBitPackedHybrid(reader, 32 - Math.clz32(largest), levels, length);
  return levels;
}
