/** Parquet files, a row group at a time. */
import {
  type ColumnMetaData,
  type FileMetaData,
  parquetMetadata,
  parquetSchema,
  type RowGroup,
} from 'hyparquet';
import { SentinelError } from '../../../core/errors.ts';
import { BlockTooLarge, LARGEST_BLOCK_BYTES } from '../decompress.ts';
import { copyOf, type Input, type OnBytes, readAt, readChunks } from '../input.ts';
import { type AvroBatch, DEEPEST_NESTING, type RowSource } from '../source.ts';
import { damaged, openTypedSource } from '../typed-source.ts';
import { CODEC_BY_NAME, expandPages, type Leaf, MOST_PAGE_VALUES } from './pages.ts';
import { RowAssembler } from './rows.ts';

const TAIL_BYTES = 8;
const LARGEST_FOOTER_BYTES = 64 * 2 ** 20;
/** Of the columns that are read, once expanded. */
const LARGEST_GROUP_BYTES = 2 ** 30;
const LARGEST_GUNZIPPED_BYTES = 4 * 2 ** 30;
const BATCH_BYTES = 256 * 1024;

export async function openParquet(input: Input, wanted: readonly string[]): Promise<RowSource> {
  const { file, close } = await seekable(input);
  try {
    // Only the schema is kept, since a table may have thousands of files.
    const root = parquetSchema(readFooter(file));
    return openTypedSource(input, new RowAssembler(root, undefined).row.type, wanted, {
      all: (onBytes) => readBatches(input, new RowAssembler(root, undefined), onBytes),
      only(columns, onBytes) {
        const assembler = new RowAssembler(root, columns);
        return { schema: assembler.row.type, batches: readBatches(input, assembler, onBytes) };
      },
    });
  } catch (error) {
    throw explain(error, input.path, 0);
  } finally {
    close();
  }
}

/** Parquet is read from its end, which gzip does not allow. */
async function seekable(input: Input): Promise<{ file: Input; close(): void }> {
  if (!input.gzipped) return { file: input, close() {} };
  async function* bounded(): AsyncGenerator<Buffer> {
    let total = 0;
    for await (const bytes of readChunks(input)) {
      total += bytes.length;
      if (total > LARGEST_GUNZIPPED_BYTES)
        throw overLimit(input.path, 'it expands past 4 GiB', 'Unzip it first');
      yield bytes;
    }
  }
  const copy = await copyOf(bounded());
  return { file: { path: input.path, bytes: copy.length, gzipped: false, copy }, close: () => copy.close() };
}

function readFooter(file: Input): FileMetaData {
  const tail = readAt(file, Math.max(file.bytes - TAIL_BYTES, 0), TAIL_BYTES);
  if (tail.toString('latin1', 4) !== 'PAR1') throw new Error('it is cut short, or is still being written');
  const length = tail.readUInt32LE() + TAIL_BYTES;
  if (length > file.bytes) throw new Error('its footer has a wrong length');
  if (length > LARGEST_FOOTER_BYTES)
    throw overLimit(file.path, 'its footer is over 64 MiB', 'Write fewer row groups');
  const metadata = parquetMetadata(readAt(file, file.bytes - length, length).buffer, { geoparquet: false });
  // By level: the children that are still to come.
  const open: number[] = [];
  for (const { num_children: children } of metadata.schema) {
    while (open.at(-1) === 0) open.pop();
    if (open.length > 0) open[open.length - 1]--;
    if (children && open.push(children) > DEEPEST_NESTING) {
      throw overLimit(file.path, `its columns nest deeper than ${DEEPEST_NESTING} levels`, 'Flatten them');
    }
  }
  return metadata;
}

async function* readBatches(
  input: Input,
  { leaves, out, row }: RowAssembler,
  onBytes?: OnBytes,
): AsyncGenerator<AvroBatch> {
  const { file, close } = await seekable(input);
  let done = 0;
  try {
    const { row_groups: groups, num_rows: total } = readFooter(file);
    for (const group of groups.filter(({ num_rows: rows }) => rows > 0)) {
      await loadGroup(file, group, leaves);
      for (const end = done + Number(group.num_rows); done < end; ) {
        const start = done;
        for (out.at = 0; done < end && out.at < BATCH_BYTES; done++) row.write();
        yield { bytes: out.written(), count: done - start };
        onBytes?.(Math.floor(input.bytes * Math.min(done / Number(total), 1)));
      }
      if (leaves.some((leaf) => leaf.hasMore()))
        throw new Error('a row group holds more than its stated rows');
    }
    if (done < total) throw new Error(`it has ${done} of its stated ${total} rows`);
  } catch (error) {
    throw explain(error, input.path, done + 1);
  } finally {
    close();
  }
}

async function loadGroup(file: Input, group: RowGroup, leaves: readonly Leaf[]): Promise<void> {
  const chunks = new Map(
    group.columns.map(({ meta_data: chunk }) => [JSON.stringify(chunk?.path_in_schema), chunk]),
  );
  let spent = 0;
  function spend(bytes: number): void {
    spent += bytes;
    if (spent > LARGEST_GROUP_BYTES)
      throw overLimit(file.path, 'a row group expands past 1 GiB', 'Write smaller ones');
  }
  for (const leaf of leaves) {
    const chunk = chunks.get(JSON.stringify(leaf.path));
    if (!chunk) throw new Error(`column ${leaf.path.join('.')} is missing from a row group`);
    const load = CODEC_BY_NAME[chunk.codec];
    if (!load) {
      const advice = 'Write it with snappy, zstd, gzip, brotli or lz4.';
      throw new SentinelError(
        'file',
        `${file.path} uses the Parquet codec ${chunk.codec ?? 'of a later version'}, which is not supported. ${advice}`,
      );
    }
    leaf.load(await expandPages(readChunk(file, chunk), await load(), spend));
  }
}

function readChunk(file: Input, chunk: ColumnMetaData): Buffer {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const length = Number(chunk.total_compressed_size);
  if (!(start >= 0 && start + length <= file.bytes)) throw new Error('a column lies outside the file');
  if (length > LARGEST_GROUP_BYTES)
    throw overLimit(file.path, 'a row group is over 1 GiB', 'Write smaller ones');
  return readAt(file, start, length);
}

function overLimit(path: string, problem: string, remedy: string): SentinelError {
  return new SentinelError('limit', `${path}: ${problem}, which is the limit. ${remedy}.`);
}

/** The library trusts its input, so damage shows as any kind of error. */
function explain(error: unknown, path: string, row: number): unknown {
  if (error instanceof SentinelError || !(error instanceof Error)) return error;
  if (error instanceof BlockTooLarge) {
    const problem = `a page or a row is over ${LARGEST_BLOCK_BYTES >> 20} MiB or ${MOST_PAGE_VALUES} values`;
    return overLimit(`${path}, row ${row}`, problem, 'Write smaller pages');
  }
  return damaged(
    path,
    row,
    error.constructor === Error ? error.message : 'its structure is not that of Parquet',
  );
}
