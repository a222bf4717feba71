/** A text file, gzipped or not, as a stream of whole lines. */
import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { SentinelError } from '../../core/errors.ts';

export const LONGEST_ROW_CHARS = 16 * 1024 * 1024;
export const SUPPORTED = 'Sentinel reads CSV, TSV and JSON Lines, gzipped or not.';
const CHUNK_BYTES = 256 * 1024;
const RETURN = 0x0d;

/** By their first bytes, in hex. */
const OTHER_FORMATS: readonly (readonly [RegExp, string])[] = [
  [/^5041523115/, 'a Parquet file'],
  [/^4f626a01/, 'an Avro container file'],
  [/^504b0304/, 'a zip archive or an Excel workbook'],
  [/^d0cf11e0/, 'an Excel workbook'],
  [/^28b52ffd/, 'compressed with zstd'],
  [/^425a683.314159/, 'compressed with bzip2'],
  [/^fd377a58/, 'compressed with xz'],
  [/^255044462d/, 'a PDF document'],
];

export interface TextFile {
  readonly path: string;
  readonly bytes: number;
  readonly gzipped: boolean;
  readonly encoding: string;
}

export function fileError(path: string, line: number, problem: string): SentinelError {
  return new SentinelError('file', `${path}, line ${line}: ${problem}`);
}

export async function openTextFile(path: string, encoding = 'utf-8'): Promise<TextFile> {
  try {
    const info = await stat(path);
    if (info.isDirectory()) throw new SentinelError('file', `${path} is a folder. Name the files in it.`);
    if (!info.isFile()) {
      throw new SentinelError('file', `${path} is a pipe or a device. Save the data to a file first.`);
    }
    const handle = await open(path);
    const { buffer } = await handle.read(Buffer.alloc(8), 0, 8, 0).finally(() => handle.close());
    return { path, bytes: info.size, gzipped: buffer.readUInt16BE(0) === 0x1f8b, encoding };
  } catch (error) {
    throw explain(error, path, 1);
  }
}

function explain(error: unknown, path: string, line: number): unknown {
  if (error instanceof SentinelError || !(error instanceof Error) || !('code' in error)) return error;
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') {
    return new SentinelError('file', `${path} does not exist. Check the path.`);
  }
  if (String(error.code).startsWith('Z_')) {
    const state = error.code === 'Z_BUF_ERROR' ? 'is cut short' : `is damaged (${error.message})`;
    return fileError(path, line, `the gzip data ${state} at or after this line. Fetch the file again.`);
  }
  return new SentinelError('file', `Cannot read ${path}: ${error.message}.`, { cause: error });
}

function refuseBinary(file: TextFile, head: Buffer): void {
  const hex = head.toString('hex', 0, 8);
  const format = OTHER_FORMATS.find(([signature]) => signature.test(hex))?.[1];
  if (format) throw new SentinelError('file', `${file.path} is ${format}. ${SUPPORTED}`);
  if (!/16|ucs|unicode/i.test(file.encoding) && head.subarray(0, 64).includes(0)) {
    const advice = 'If it is UTF-16 text, set file.encoding to utf-16le or utf-16be.';
    throw new SentinelError('file', `${file.path} looks binary. ${SUPPORTED} ${advice}`);
  }
}

function createDecoder({ path, encoding }: TextFile): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    const advice = 'Use a name such as utf-8, windows-1252 or utf-16le.';
    throw new SentinelError('file', `${path}: file.encoding "${encoding}" is unknown. ${advice}`);
  }
}

/** Steps through a chunk of lines. One of these serves a whole reading, and counts its lines. */
export class Lines {
  text = '';
  number = 0;
  start = 0;
  /** Before the line ending. */
  end = 0;
  /** Past the line ending. */
  after = 0;

  private limit = 0;

  load(text: string, from = 0, to = text.length): this {
    this.text = text;
    this.after = from;
    this.limit = to;
    return this;
  }

  next(): boolean {
    const { text, after: start } = this;
    if (start >= this.limit) return false;
    let end = text.indexOf('\n', start);
    if (end < 0) end = text.length;
    this.after = end + 1;
    while (end > start && text.charCodeAt(end - 1) === RETURN) end--;
    this.start = start;
    this.end = end;
    this.number++;
    return true;
  }

  current(): string {
    return this.text.slice(this.start, this.end);
  }
}

/** Yields the same `Lines` again and again, loaded with the next whole lines. */
export async function* readLines(file: TextFile, onBytes?: (done: number) => void): AsyncGenerator<Lines> {
  const decoder = createDecoder(file);
  const disk = createReadStream(file.path, { highWaterMark: CHUNK_BYTES });
  // The pipeline's errors surface in the loop below.
  const stream: Readable = file.gzipped
    ? pipeline(disk, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
    : disk;
  const lines = new Lines();
  let partial = '';
  let ending: string | undefined;

  function decode(bytes?: Buffer): string {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // The chunk may begin inside a character, which is no fault.
      const lenient = new TextDecoder(file.encoding).decode(bytes).replace(/^\ufffd+/, '');
      const line = lines.number + lenient.split('\ufffd', 1)[0].split('\n').length;
      const advice = 'Set file.encoding, for example to windows-1252.';
      throw fileError(file.path, line, `this is not ${decoder.encoding} text. ${advice}`);
    }
  }

  try {
    for await (const bytes of stream) {
      if (lines.number === 0 && partial === '') refuseBinary(file, bytes);
      let text = decode(bytes);
      ending ??= text.includes('\n') ? '\n' : /\r[^\r]/.test(text) ? '\r' : undefined;
      if (ending === '\r') text = text.replaceAll('\r', '\n');
      const cut = text.lastIndexOf('\n') + 1;
      if (cut > 0) {
        // Joined or sliced, the chunk would be copied and be slower to read, so the line across chunks goes alone.
        const second = text.indexOf('\n') + 1;
        yield lines.load(partial + text.slice(0, second));
        yield lines.load(text, second, cut);
      }
      partial = cut > 0 ? text.slice(cut) : partial + text;
      if (partial.length > LONGEST_ROW_CHARS) {
        throw fileError(file.path, lines.number + 1, `the line is over the limit of 16 MB. ${SUPPORTED}`);
      }
      onBytes?.(disk.bytesRead);
    }
    yield lines.load(partial + decode());
    onBytes?.(disk.bytesRead);
  } catch (error) {
    throw explain(error, file.path, lines.number + 1);
  } finally {
    disk.destroy();
  }
}
