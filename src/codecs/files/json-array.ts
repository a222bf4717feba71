/** A JSON array, cut into its items as it streams by. Each item is then parsed like a line of JSON Lines. */
import type { OnBytes } from './input.ts';
import { fileError } from './source.ts';
import { Lines, LONGEST_ROW_CHARS, readText, type TextFile } from './text-file.ts';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Yields one item to a line, so that a line's number is the item's. */
export async function* readItems(file: TextFile, onBytes?: OnBytes): AsyncGenerator<Lines> {
  const lines = new Lines();
  const cutter = new ItemCutter(file);
  for await (const text of readText(file, () => cutter.items + 1, onBytes))
    yield lines.load(cutter.cut(text));
  cutter.finish();
}

class ItemCutter {
  items = 0;
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private partial = '';

  constructor(private readonly file: TextFile) {}

  /** The items that end in this piece of the text. */
  cut(piece: string): string {
    const text = piece.replaceAll('\n', '\r');
    const found: string[] = [];
    let { depth, isInString } = this;
    let start = 0;
    let at = this.isEscaped ? 1 : 0;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (isInString) {
        if (code === BACKSLASH) at++;
        else if (code === QUOTE) isInString = false;
      } else if (depth === 0) {
        // Files that were joined end to end hold one array after another.
        if (code === OPEN_ARRAY) depth = 1;
        else if (code > 0x20) throw this.fault('text follows the end of the JSON array. Correct the JSON.');
        start = at + 1;
      } else if (code === QUOTE) isInString = true;
      else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
      else if (depth > 1) {
        if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
      } else if (code === COMMA || code === CLOSE_ARRAY) {
        const item = (this.partial + text.slice(start, at)).trim();
        if (item !== '') {
          found.push(item);
          this.items++;
        }
        this.partial = '';
        start = at + 1;
        if (code === CLOSE_ARRAY) depth = 0;
      }
    }
    this.depth = depth;
    this.isInString = isInString;
    this.isEscaped = at > text.length;
    this.partial += text.slice(start);
    if (this.partial.length > LONGEST_ROW_CHARS) {
      throw this.fault(
        'the row is over the limit of 16 MB. Look for a quote or a bracket that is not closed.',
      );
    }
    return found.join('\n');
  }

  finish(): void {
    if (this.depth === 0) return;
    throw this.fault(
      'the JSON array is not closed. The file is cut short, or this row lacks a quote or a bracket.',
    );
  }

  private fault(problem: string): Error {
    return fileError(this.file, this.items + 1, problem);
  }
}
