/** Chooses the reader for a file by its content. A new format is a `RowSource` and a line here. */
import { SentinelError } from '../../core/errors.ts';
import { openCsv } from './csv.ts';
import { openInput, readStart } from './input.ts';
import { readItems } from './json-array.ts';
import { openJson } from './json-rows.ts';
import type { FileOptions, RowSource } from './source.ts';
import { readLines, readText, type TextFile } from './text-file.ts';

const SUPPORTED =
  'Sentinel reads CSV, TSV, JSON Lines, JSON arrays, Avro containers and Parquet, gzipped or not.';
const SIGNATURE_BYTES = 64;
const HEAD_LINES = 100;
const HEAD_CHARS = 1024 * 1024;

/** By their first bytes, in hex. After PAR1 comes a page or, with no rows, the footer; both begin with 15. */
const PARQUET = /^50415231(15|$)/;
const AVRO_CONTAINER = /^4f626a01/;
const OTHER_FORMATS: readonly (readonly [RegExp, string])[] = [
  [/^50415245[01]/, 'an encrypted Parquet file'],
  [/^4152524f573100/, 'an Arrow or Feather file'],
  [/^4f5243[01][0-8]/, 'an ORC file'],
  [/^504b0304/, 'a zip archive or an Excel workbook'],
  [/^d0cf11e0/, 'an Excel workbook'],
  [/^1f8b/, 'gzipped twice'],
  [/^28b52ffd/, 'compressed with zstd'],
  [/^425a683.314159/, 'compressed with bzip2'],
  [/^fd377a58/, 'compressed with xz'],
  [/^255044462d/, 'a PDF document'],
];

export async function openRowSource(given: string, options: FileOptions): Promise<RowSource> {
  const { wanted, encoding = 'utf-8' } = options;
  const input = await openInput(given);
  const { path } = input;
  const start = await readStart(input, SIGNATURE_BYTES);
  const hex = start.toString('hex');
  if (PARQUET.test(hex)) return (await import('./parquet/index.ts')).openParquet(input, wanted);
  if (AVRO_CONTAINER.test(hex)) return (await import('./avro-container.ts')).openAvroContainer(input, wanted);
  const format = OTHER_FORMATS.find(([signature]) => signature.test(hex))?.[1];
  if (format) throw new SentinelError('file', `${path} is ${format}. ${SUPPORTED}`);
  if (!/16|ucs|unicode/i.test(encoding) && start.includes(0)) {
    const advice = 'If it is UTF-16 text, set file.encoding to utf-16le or utf-16be.';
    throw new SentinelError('file', `${path} looks binary. ${SUPPORTED} ${advice}`);
  }
  return openText({ ...input, encoding }, options);
}

async function openText(file: TextFile, options: FileOptions): Promise<RowSource> {
  const { path } = file;
  const start = await readOpening(file);
  if (start === '')
    throw new SentinelError('file', `${path} is empty. It needs a header row or a JSON object.`);
  if (/^<(\?xml|!doctype|html)/i.test(start))
    throw new SentinelError('file', `${path} is XML or HTML. ${SUPPORTED}`);
  if (/^\[\s*(\{|\]\s*$|null\s*,|$)/.test(start))
    return openJson({ ...file, unit: 'row' }, readItems, options);
  // Read line by line, a document would pass for a few good rows among many bad ones.
  if (/^\{[ \t]*([\r\n]|$)/.test(start)) {
    const advice = "Write one object on each line: jq -c '.rows[]' for an array under a key, else jq -c .";
    throw new SentinelError('file', `${path} is a JSON document, not JSON Lines or an array. ${advice}`);
  }
  if (/^(\/\/|```).*\s+[[{]\s*[{"]/.test(start)) {
    throw new SentinelError('file', `${path}, line 1: JSON has no comments or fences. Remove them.`);
  }
  const isJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) || /^\{\s*["}]/.test(start);
  return isJson ? openJson(file, readLines, options) : openCsv(file, await readHead(file), options);
}

/** The first text that is not blank. It need not end a line, as a whole array may be on one. */
async function readOpening(file: TextFile): Promise<string> {
  let start = '';
  for await (const bytes of readText(file, () => 1)) {
    start = (start + bytes.toString()).trimStart();
    if (start.length >= SIGNATURE_BYTES) break;
  }
  return start;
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
