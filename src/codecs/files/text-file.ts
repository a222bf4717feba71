/** A text file, gzipped or not, as a stream of whole lines. */
import { TextDecoder } from 'node:util';
import { SentinelError } from '../../core/errors.ts';
import { type Input, type OnBytes, readChunks } from './input.ts';
import { fileError, type Named, placeIn } from './source.ts';

export const LONGEST_ROW_CHARS = 16 * 1024 * 1024;
const RETURN = 0x0d;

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

  /** So that `next` gives this line again. */
  stepBack(): void {
    this.after = this.start;
    this.number--;
  }

  current(): string {
    return this.text.slice(this.start, this.end);
  }
}

/** The text in pieces. `lineOf` gives the line or row that the reader has come to, for messages. */
export async function* readText(
  file: TextFile,
  lineOf: () => number,
  onBytes?: OnBytes,
): AsyncGenerator<string> {
  const decoder = createDecoder(file);
  function decode(bytes?: Buffer): string {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // The chunk may begin inside a character, which is no fault.
      const lenient = new TextDecoder(file.encoding).decode(bytes).replace(/^\ufffd+/, '');
      const further = file.unit === 'row' ? 0 : lenient.split('\ufffd', 1)[0].split('\n').length - 1;
      const advice = 'Set file.encoding, for example to windows-1252.';
      const subject = file.unit === 'row' ? 'this or a later row' : 'this';
      throw fileError(file, lineOf() + further, `${subject} is not ${decoder.encoding} text. ${advice}`);
    }
  }
  for await (const bytes of readChunks(file, onBytes, () => placeIn(file, lineOf()))) yield decode(bytes);
  yield decode();
}

/** Yields the same `Lines` again and again, loaded with the next whole lines. */
export async function* readLines(file: TextFile, onBytes?: OnBytes): AsyncGenerator<Lines> {
  const lines = new Lines();
  let partial = '';
  let ending: string | undefined;
  for await (let text of readText(file, () => lines.number + 1, onBytes)) {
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
      throw fileError(
        file,
        lines.number + 1,
        'the line is over the limit of 16 MB. Put each row on a line of its own.',
      );
    }
  }
  yield lines.load(partial);
}
