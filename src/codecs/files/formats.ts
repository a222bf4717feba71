/** Chooses the reader for a file. A new format is a `RowSource` and a line here. */
import { SentinelError } from '../../core/errors.ts';
import { openCsv } from './csv.ts';
import { openJsonLines } from './json-lines.ts';
import type { FileOptions, RowSource } from './source.ts';
import { openTextFile, readLines, SUPPORTED, type TextFile } from './text-file.ts';

const HEAD_LINES = 100;
const HEAD_CHARS = 1024 * 1024;

export async function openRowSource(path: string, options: FileOptions): Promise<RowSource> {
  const file = await openTextFile(path, options.encoding);
  const head = await readHead(file);
  const first = head.find((line) => line.trim())?.trim();
  if (!first) throw new SentinelError('file', `${path} is empty. It needs a header row or a JSON object.`);
  if (/^<(\?xml|!doctype|html)/i.test(first)) {
    throw new SentinelError('file', `${path} is XML or HTML. ${SUPPORTED}`);
  }
  const isJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) || /^(\{\s*("|}|$)|\[\s*(\{|$))/.test(first);
  if (!isJson) return openCsv(file, head, options);
  // Read line by line, a document would pass for a few good rows among many bad ones.
  if (/^(\{$|\[\s*(\{|$))/.test(first)) {
    const advice = "Write one object on each line: jq -c '.[]' for an array, else jq -c .";
    throw new SentinelError('file', `${path} is a JSON document, not JSON Lines. ${advice}`);
  }
  return openJsonLines(file, options.wanted);
}

/** The first lines, with any blank ones among them. */
async function readHead(file: TextFile): Promise<string[]> {
  const head: string[] = [];
  let filled = 0;
  let chars = 0;
  for await (const lines of readLines(file)) {
    while (lines.next()) {
      head.push(lines.current());
      chars += lines.after - lines.start;
      if (lines.end > lines.start) filled++;
      if (filled >= HEAD_LINES || chars >= HEAD_CHARS) return head;
    }
  }
  return head;
}
