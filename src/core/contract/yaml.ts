/** Reads a contract's text, and finds places in it again for error messages. */
import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  type Scalar,
  visit,
} from 'yaml';
import type { Path } from '../checks/check.ts';
import { SentinelError } from '../errors.ts';
import type { Locate } from './problems.ts';

const INDENT_OR_QUOTE = 'Check the indentation, and quote a value that has punctuation in it.';
const SECRET_KEY = /(password|passphrase|secret|token)"?:/i;
const SECRET_ADVICE = `check the indentation, and write a secret as "\${NAME}" or "\${file:PATH}", in quotes.`;
/** The parser's own words for these speak to programmers, or give no fix. */
const REWORDED: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'a tab is used to indent. Use spaces.',
  DUPLICATE_KEY: 'this key is given twice. Remove one, or merge the two.',
  MULTIPLE_DOCS: 'a second document starts here. Remove the "---".',
};

export function readYaml(text: string, file: string): { input: unknown; locate: Locate } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const place = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  // The parser's messages quote the text, which on such a line may be a secret.
  const invalidAt = (offset: number | undefined, why: string): SentinelError => {
    const line = text.split('\n')[lineCounter.linePos(offset ?? 0).line - 1] ?? '';
    return invalid(place(offset), SECRET_KEY.test(line) ? SECRET_ADVICE : why);
  };
  const invalid = (where: string, why: string): SentinelError =>
    new SentinelError('contract', `${where}: not valid YAML: ${why}`);

  const locate: Locate = (at, inText) => {
    const { offset, node } = find(document, at);
    if (inText === undefined || !isScalar(node)) return place(offset);
    const { line, col } = lineCounter.linePos(offsetInSource(text, node, inText));
    return `${file}:${line}:${col}`;
  };

  const [broken] = document.errors;
  if (broken)
    throw invalidAt(broken.pos[0], REWORDED[broken.code] ?? `${broken.message}. ${INDENT_OR_QUOTE}`);
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      throw invalidAt(alias.range?.[0], `there is no anchor &${alias.source} above this line.`);
    },
  });
  try {
    return { input: document.toJS(), locate };
  } catch (cause) {
    throw invalid(file, (cause as Error).message);
  }
}

/** Goes as deep as the path exists, so that a missing key points at its parent. */
function find(document: Document, at: Path): { offset: number; node: unknown } {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  const pairIn = (node: unknown, name: string): Pair | undefined => {
    if (isSeq(node)) return node.items.map((item) => pairIn(resolved(item), name)).find(Boolean);
    if (!isMap(node)) return undefined;
    const own = node.items.find(({ key }) => isScalar(key) && String(key.value) === name);
    const merged = node.items.find(({ key }) => isScalar(key) && key.source === '<<');
    return own ?? pairIn(resolved(merged?.value), name);
  };
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of at) {
    const pair = isMap(node) ? pairIn(node, String(step)) : undefined;
    const marker = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(marker)) return { offset, node: undefined };
    offset = marker.range?.[0] ?? offset;
    node = resolved(pair ? pair.value : marker);
  }
  return { offset, node };
}

/** Quotes, escapes and folded lines only add to a scalar's source, so its characters are found there in turn. */
function offsetInSource(text: string, { value, type, range }: Scalar, offset: number): number {
  const [start, end] = range ?? [0, 0];
  const own = String(value);
  let next = type?.startsWith('BLOCK') ? text.indexOf('\n', start) : start + +(type !== 'PLAIN');
  for (let at = 0; at <= offset && at < own.length; at++) {
    if (/\s/.test(own[at])) continue;
    const found = text.indexOf(own[at], next);
    if (found < 0 || found >= end) continue;
    if (at === offset) return found;
    const isDoubled = type === 'QUOTE_SINGLE' && own[at] === "'";
    next = found + 1 + +isDoubled;
  }
  return next;
}
