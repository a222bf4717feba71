/** A text file, gzipped or not, as a stream of whole lines. */
import { isAscii, isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import { SentinelError } from '../../core/errors.ts';
import { type Input, type OnBytes, readChunks } from './input.ts';
import { fileError, type Named, placeIn } from './source.ts';

export const LONGEST_ROW_BYTES = 16 * 1024 * 1024;
export const NEWLINE = 0x0a;
export const RETURN = 0x0d;
const NO_BYTES: Buffer = Buffer.alloc(0);
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

export interface TextFile extends Input, Named {
  readonly encoding: string;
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
  /** Sound UTF-8. */
  bytes = NO_BYTES;
  /** A character for each byte, since a string is searched faster than a buffer. */
  chars = '';
  number = 0;
  start = 0;
  /** Before the line ending. */
  end = 0;
  /** Past the line ending. */
  after = 0;

  private isAscii: boolean | undefined;

  load(bytes: Buffer): this {
    this.bytes = bytes;
    this.chars = bytes.toString('latin1');
    this.isAscii = undefined;
    this.after = 0;
    return this;
  }

  next(): boolean {
    const { bytes, chars, after: start } = this;
    if (start >= chars.length) return false;
    let end = chars.indexOf('\n', start);
    if (end < 0) end = chars.length;
    this.after = end + 1;
    while (end > start && bytes[end - 1] === RETURN) end--;
    this.start = start;
    this.end = end;
    this.number++;
    return true;
  }

  /** Takes the following lines into the current one, until it holds this place. */
  extendOver(at: number): void {
    const { start } = this;
    while (this.after <= at) this.next();
    this.start = start;
  }

  /** So that `next` gives this line again. `number` is the one that it started on. */
  stepBack(number = this.number): void {
    this.after = this.start;
    this.number = number - 1;
  }

  current(): string {
    return this.text(this.start, this.end);
  }

  text(from: number, to: number): string {
    this.isAscii ??= isAscii(this.bytes);
    return this.isAscii ? this.chars.slice(from, to) : this.bytes.toString('utf8', from, to);
  }
}

/** Where the last character starts, unless it is ASCII and so is surely whole. */
function wholeLength(bytes: Buffer): number {
  let at = bytes.length - 1;
  while (at > 0 && at > bytes.length - 4 && bytes[at] >> 6 === 2) at--;
  return bytes[at] >= 0xc0 ? at : bytes.length;
}

/** The text as UTF-8, in pieces of whole characters. `lineOf` gives the line or row that the reader has come to. */
export async function* readText(
  file: TextFile,
  lineOf: () => number,
  onBytes?: OnBytes,
): AsyncGenerator<Buffer> {
  const decoder = createDecoder(file);
  let held = NO_BYTES;
  let isStart = true;
  function verify(chunk?: Buffer): Buffer {
    const bytes = chunk && held.length > 0 ? Buffer.concat([held, chunk]) : (chunk ?? held);
    const whole = bytes.subarray(0, chunk ? wholeLength(bytes) : bytes.length);
    if (!isUtf8(whole)) throw refusal(whole);
    held = Buffer.from(bytes.subarray(whole.length));
    const hasMark = isStart && whole.subarray(0, 3).equals(BYTE_ORDER_MARK);
    isStart &&= whole.length === 0;
    return hasMark ? whole.subarray(3) : whole;
  }
  function convert(chunk?: Buffer): Buffer {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw refusal(chunk);
    }
  }
  function refusal(bytes: Buffer | undefined): Error {
    // The chunk may begin inside a character, which is no fault.
    const lenient = new TextDecoder(file.encoding).decode(bytes).replace(/^\ufffd+/, '');
    const further = file.unit === 'row' ? 0 : lenient.split('\ufffd', 1)[0].split('\n').length - 1;
    const advice = 'Set file.encoding, for example to windows-1252.';
    const subject = file.unit === 'row' ? 'this or a later row' : 'this';
    return fileError(file, lineOf() + further, `${subject} is not ${decoder.encoding} text. ${advice}`);
  }
  const toUtf8 = decoder.encoding === 'utf-8' ? verify : convert;
  for await (const bytes of readChunks(file, onBytes, () => placeIn(file, lineOf()))) yield toUtf8(bytes);
  yield toUtf8();
}

/** Yields the same `Lines` again and again, loaded with the next whole lines. */
export function readLines(file: TextFile, onBytes?: OnBytes): AsyncGenerator<Lines> {
  const lines = new Lines();
  async function* withNewlines(): AsyncGenerator<Buffer> {
    let ending: number | undefined;
    for await (const bytes of readText(file, () => lines.number + 1, onBytes)) {
      ending ??= bytes.includes(NEWLINE)
        ? NEWLINE
        : /\r[^\r]/.test(bytes.toString('latin1'))
          ? RETURN
          : undefined;
      if (ending === RETURN)
        for (let at = 0; at < bytes.length; at++) if (bytes[at] === RETURN) bytes[at] = NEWLINE;
      yield bytes;
    }
  }
  const tooLong = 'the line is over the limit of 16 MB. Put each row on a line of its own.';
  return cutLines(withNewlines(), lines, () => fileError(file, lines.number + 1, tooLong));
}

export async function* cutLines(
  pieces: AsyncIterable<Buffer>,
  lines: Lines,
  tooLong: () => Error,
): AsyncGenerator<Lines> {
  let partial: Buffer[] = [];
  for await (const bytes of pieces) {
    const cut = bytes.lastIndexOf(NEWLINE) + 1;
    if (cut > 0) {
      // The line across pieces goes alone, so that the rest is not copied.
      const second = bytes.indexOf(NEWLINE) + 1;
      yield lines.load(Buffer.concat([...partial, bytes.subarray(0, second)]));
      yield lines.load(bytes.subarray(second, cut));
      partial = [];
    }
    partial.push(Buffer.from(bytes.subarray(cut)));
    if (partial.reduce((sum, part) => sum + part.length, 0) > LONGEST_ROW_BYTES) throw tooLong();
  }
  yield lines.load(Buffer.concat(partial));
}
