/** Turns what is wrong with a contract into lines that name the file, the line and the fix. */
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type LineCounter } from 'yaml';
import type { z } from 'zod';
import type { Path } from '../checks/check.ts';
import { SentinelError } from '../errors.ts';

export interface Problem {
  readonly at: Path;
  readonly message: string;
}

/** "file:line" for a place in the contract. */
export type Locate = (at: Path) => string;

export function contractError(problems: readonly Problem[], locate: Locate): SentinelError {
  const lines = problems.map(
    ({ at, message }) => `${locate(at)}: ${at.length > 0 ? `${at.join('.')}: ` : ''}${message}`,
  );
  return new SentinelError('contract', [...new Set(lines)].join('\n'));
}

/** Goes as deep as the path exists, so that a missing key points at its parent. */
export function locateIn(file: string, document: Document, lines: LineCounter): Locate {
  return (at) => {
    let node: unknown = document.contents;
    let offset = 0;
    for (const step of at) {
      if (isAlias(node)) node = node.resolve(document);
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
        : undefined;
      const marker = pair ? pair.key : isSeq(node) ? node.items[Number(step)] : undefined;
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
      node = pair ? pair.value : marker;
    }
    return `${file}:${lines.linePos(offset).line}`;
  };
}

const TYPE_NAMES: Record<string, string> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  string: 'text',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

/** For zod's `error` option: says what was found, which zod's own messages leave out. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const found = `but found ${JSON.stringify(issue.input ?? undefined)?.slice(0, 60) ?? 'nothing'}.`;
  if (issue.code === 'invalid_type')
    return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}, ${found}`;
  if (issue.code === 'invalid_value')
    return `expected one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}, ${found}`;
  return issue.code === 'invalid_union' ? `expected a mapping or false, ${found}` : undefined;
}

export function problemsOf(issues: readonly z.core.$ZodIssue[], above: Path = []): Problem[] {
  return issues.flatMap((issue) => {
    const at = [...above, ...(issue.path as Path)];
    if (issue.code === 'unrecognized_keys') {
      return issue.message
        .split('\n')
        .map((message, which) => ({ at: [...at, issue.keys[which] ?? ''], message }));
    }
    const meant =
      issue.code === 'invalid_union' ? issue.errors.find((form) => !isOtherForm(form)) : undefined;
    return meant ? problemsOf(meant, at) : [{ at, message: issue.message }];
  });
}

/** Whether a form of a union failed only because the value is of another type altogether. */
function isOtherForm(issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.every(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_union'
        ? issue.errors.every(isOtherForm)
        : ['invalid_type', 'invalid_value'].includes(issue.code)),
  );
}
