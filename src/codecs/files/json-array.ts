/** A JSON array, cut into its items as it streams by. Each item is then parsed like a line of JSON Lines. */
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipPlainText,
} from '../json/syntax.ts';
import { viewOf } from '../view.ts';
import type { OnBytes } from './input.ts';
import { fileError } from './source.ts';
import { cutLines, Lines, NEWLINE, RETURN, readText, type TextFile } from './text-file.ts';

const SPACE = 0x20;

/** Yields one item to a line, so that a line's number is the item's. */
export function readItems(file: TextFile, onBytes?: OnBytes): AsyncGenerator<Lines> {
  const cutter = new ItemCutter(file);
  async function* pieces(): AsyncGenerator<Buffer> {
    for await (const bytes of readText(file, () => cutter.items + 1, onBytes)) yield cutter.cut(bytes);
    cutter.finish();
  }
  const tooLong = 'the row is over the limit of 16 MB. Look for a quote or a bracket that is not closed.';
  return cutLines(pieces(), new Lines(), () => cutter.fault(tooLong));
}

class ItemCutter {
  items = 0;
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private isItemBlank = true;

  constructor(private readonly file: TextFile) {}

  /** Rewrites a piece of the text in place, so that each item ends with its only newline. */
  cut(bytes: Buffer): Buffer {
    const { length } = bytes;
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at)) bytes[at] = RETURN;
    const view = viewOf(bytes);
    let { depth, isInString, isItemBlank } = this;
    let at = this.isEscaped ? 1 : 0;
    for (; at < length; at++) {
      if (isInString) {
        at = skipPlainText(view, at, length);
        if (at === length) break;
        if (bytes[at] === BACKSLASH) at++;
        else if (bytes[at] === QUOTE) isInString = false;
        continue;
      }
      const code = bytes[at];
      if (code <= SPACE) continue;
      if (depth === 0) {
        // Files that were joined end to end hold one array after another.
        if (code !== OPEN_ARRAY)
          throw this.fault('text follows the end of the JSON array. Correct the JSON.');
        depth = 1;
        bytes[at] = SPACE;
      } else if (depth === 1 && (code === COMMA || code === CLOSE_ARRAY)) {
        bytes[at] = isItemBlank ? SPACE : NEWLINE;
        if (!isItemBlank) this.items++;
        isItemBlank = true;
        if (code === CLOSE_ARRAY) depth = 0;
      } else {
        isItemBlank = false;
        if (code === QUOTE) isInString = true;
        else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
        else if (depth > 1 && (code === CLOSE_OBJECT || code === CLOSE_ARRAY)) depth--;
      }
    }
    this.depth = depth;
    this.isInString = isInString;
    this.isItemBlank = isItemBlank;
    this.isEscaped = at > length;
    return bytes;
  }

  finish(): void {
    if (this.depth === 0) return;
    throw this.fault(
      'the JSON array is not closed. The file is cut short, or this row lacks a quote or a bracket.',
    );
  }

  fault(problem: string): Error {
    return fileError(this.file, this.items + 1, problem);
  }
}
