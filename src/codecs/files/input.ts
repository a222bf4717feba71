/** A file's bytes, wherever they come from. No file stays open between readings, bar the copy of a pipe. */
import { closeSync, createReadStream, openSync, readSync, type Stats, statSync } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { createGunzip } from 'node:zlib';
import { SentinelError } from '../../core/errors.ts';
import { ScratchFile } from './scratch-file.ts';

/** Small enough to stay in the processor's cache, and for its text to be cheap to collect. */
const CHUNK_BYTES = 64 * 1024;
const GZIP_CHUNK_BYTES = 256 * 1024;
/** Signals and progress get a turn after this many. */
const CHUNKS_PER_TURN = 16;
const STANDARD_INPUT = ['-', '/dev/stdin'];

export interface Input {
  /** As messages name it. */
  readonly path: string;
  /** The size on disk. */
  readonly bytes: number;
  readonly gzipped: boolean;
  /** Holds the bytes where `path` cannot be read twice. */
  readonly copy?: ScratchFile;
}

export type OnBytes = (done: number) => void;

/** By the path given. A pipe can be read once, but is opened for each pass. */
const copies = new Map<string, Promise<ScratchFile>>();

export function isStandardInput(path: string): boolean {
  return STANDARD_INPUT.includes(path);
}

/** Of a path that has been opened. */
export function isPipe(path: string): boolean {
  return copies.has(path);
}

export async function openInput(given: string): Promise<Input> {
  const path = isStandardInput(given) ? 'standard input' : given;
  try {
    const info = isStandardInput(given) ? undefined : statSync(given);
    if (!info?.isFile() && !copies.has(given)) copies.set(given, copyOf(pipeOf(given, info)));
    const copy = info?.isFile() ? undefined : await copies.get(given);
    const input = { path, bytes: copy?.length ?? info?.size ?? 0, gzipped: false, copy };
    return { ...input, gzipped: readAt(input, 0, 2).toString('hex') === '1f8b' };
  } catch (error) {
    throw explain(error, path);
  }
}

/** Frees the copies of any pipes among these. The end of the process does so too. */
export async function closeInputs(paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    const copy = copies.get(path);
    copies.delete(path);
    (await copy?.catch(() => undefined))?.close();
  }
}

function pipeOf(path: string, info: Stats | undefined): Readable {
  if (info?.isFIFO()) return createReadStream(path, { highWaterMark: CHUNK_BYTES });
  if (info?.isDirectory()) throw new SentinelError('file', `${path} is a folder. Name the files in it.`);
  if (info) throw new SentinelError('file', `${path} is a device or a socket. Name a file or a pipe.`);
  if (isatty(0)) throw new SentinelError('usage', 'Standard input is a terminal. Pipe the data into it.');
  return process.stdin;
}

export async function copyOf(chunks: AsyncIterable<Buffer>): Promise<ScratchFile> {
  const copy = new ScratchFile();
  try {
    for await (const bytes of chunks) copy.append(bytes);
    return copy;
  } catch (error) {
    copy.close();
    throw error;
  }
}

/** As they are on disk. Shorter at the end of the file. */
export function readAt({ path, bytes, copy }: Input, position: number, length: number): Buffer<ArrayBuffer> {
  const into = Buffer.allocUnsafeSlow(Math.max(Math.min(length, bytes - position), 0));
  const descriptor = copy?.descriptor ?? openSync(path, 'r');
  try {
    return into.subarray(0, readSync(descriptor, into, 0, into.length, position));
  } finally {
    if (!copy) closeSync(descriptor);
  }
}

/**
 * The content from the top, without its gzip. A chunk is valid until the next is taken. `where` says how far the
 * reader has come, for a message.
 */
export async function* readChunks(
  input: Input,
  onBytes?: OnBytes,
  where = () => input.path,
): AsyncGenerator<Buffer> {
  let done = 0;
  // Reading in this thread costs less than a stream does, above all for small files.
  async function* fromDisk(): AsyncGenerator<Buffer> {
    const descriptor = input.copy?.descriptor ?? openSync(input.path, 'r');
    try {
      let into = Buffer.allocUnsafe(
        Math.min(input.gzipped ? GZIP_CHUNK_BYTES : CHUNK_BYTES, input.bytes + 1),
      );
      for (let chunks = 1; ; chunks++) {
        const length = readSync(descriptor, into, 0, into.length, done);
        if (length === 0) return;
        done += length;
        yield into.subarray(0, length);
        // The gzip stream reads ahead.
        if (input.gzipped) into = Buffer.allocUnsafe(into.length);
        if (chunks % CHUNKS_PER_TURN === 0) await yieldTurn();
      }
    } finally {
      if (!input.copy) closeSync(descriptor);
    }
  }
  const disk = fromDisk();
  // The pipeline's errors surface in the loop below.
  const chunks: AsyncIterable<Buffer> = input.gzipped
    ? pipeline(disk, createGunzip({ chunkSize: GZIP_CHUNK_BYTES }), () => {})
    : disk;
  try {
    for await (const bytes of chunks) {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
      onBytes?.(done);
    }
    onBytes?.(done);
  } catch (error) {
    throw explain(error, input.path, where());
  } finally {
    await disk.return(undefined);
  }
}

/** Up to `length` bytes from the start of the content. */
export async function readStart(input: Input, length: number): Promise<Buffer> {
  if (!input.gzipped) return readAt(input, 0, length);
  let start = Buffer.alloc(0);
  for await (const bytes of readChunks(input)) {
    start = Buffer.concat([start, bytes.subarray(0, length - start.length)]);
    if (start.length === length) break;
  }
  return start;
}

function explain(error: unknown, path: string, where = path): unknown {
  if (error instanceof SentinelError || !(error instanceof Error) || !('code' in error)) return error;
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') {
    return new SentinelError('file', `${path} does not exist. Check the path.`);
  }
  if (String(error.code).startsWith('Z_')) {
    const state = error.code === 'Z_BUF_ERROR' ? 'is cut short' : `is damaged (${error.message})`;
    const place = where === path ? '' : ' here or further on';
    return new SentinelError('file', `${where}: the gzip data ${state}${place}. Fetch the file again.`);
  }
  return new SentinelError('file', `Cannot read ${path}: ${error.message}.`, { cause: error });
}
