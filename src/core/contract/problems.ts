/** Turns what is wrong with a contract into lines that name the file, the line and the fix. */
import type { z } from 'zod';
import type { Path } from '../checks/check.ts';
import { SentinelError } from '../errors.ts';
import { butFound } from './values.ts';

export interface Problem {
  readonly at: Path;
  readonly message: string;
  /** Where in the text at that place the problem is. */
  readonly offset?: number;
}

/** "file:line" for a place in the contract, and "file:line:column" with an offset into its text. */
export type Locate = (at: Path, offset?: number) => string;

export function contractError(problems: readonly Problem[], locate: Locate): SentinelError {
  const lines = problems
    .map(withoutSecrets)
    .map(
      ({ at, message, offset }) =>
        `${locate(at, offset)}: ${at.length > 0 ? `${at.join('.')}: ` : ''}${message}`,
    );
  return new SentinelError('contract', [...new Set(lines)].join('\n'));
}

/** Under a login, any value may be a secret in the wrong place, and so may a key such as "password:x". */
function withoutSecrets(problem: Problem): Problem {
  const { at, message } = problem;
  if (
    !['kafka', 'registry', 'notify'].includes(String(at[0])) ||
    (at.length > 1 && ['brokers', 'replicationFactor', 'sessionTimeout'].includes(String(at[1])))
  )
    return problem;
  if (message.startsWith('unknown key') && !/^[a-z._-]+$/i.test(String(at.at(-1))))
    return {
      at: at.slice(0, -1),
      message: 'has a line that is not "key: value". Put a space after the colon.',
    };
  return { at, message: message.replace(/,? but found .*$/s, '.') };
}

const TYPE_NAMES: Record<string, string> = {
  object: '"key: value" lines',
  record: '"key: value" lines',
  array: 'a list in [brackets] or "- " lines',
  string: 'text',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

/** For zod's `error` option: says what was found, which zod's own messages leave out. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const found = butFound(issue.input);
  switch (issue.code) {
    case 'invalid_type':
      return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}, ${found}`;
    case 'invalid_value':
      return `expected one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}, ${found}`;
    case 'too_small':
      return typeof issue.input === 'number'
        ? `expected ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}, ${found}`
        : 'is empty. Fill it in, or remove it.';
    case 'too_big':
      return `expected at most ${issue.maximum}, ${found}`;
    case 'invalid_union':
      // A check that is on by default takes false, or its settings.
      return issue.errors.at(-1)?.[0]?.message.replace('expected', 'expected false, or');
    default:
      return undefined;
  }
}

/** The issues must carry their input. */
export function problemsOf(issues: readonly z.core.$ZodIssue[], above: Path = []): Problem[] {
  // A misspelt key comes first, since it is often why another is missing.
  const isUnknown = ({ code }: z.core.$ZodIssue): number => +(code === 'unrecognized_keys');
  return issues
    .toSorted((a, b) => isUnknown(b) - isUnknown(a))
    .flatMap((issue) => {
      const at = [...above, ...(issue.path as Path)];
      if (issue.code === 'unrecognized_keys') {
        const messages = issue.message.split('\n');
        return issue.keys.map((key, which) => ({ at: [...at, key], message: messages[which] }));
      }
      if (issue.input === undefined && issue.code !== 'custom' && at.length > 0)
        return [{ at, message: 'is missing. Add it.' }];
      if (issue.code !== 'invalid_union') return [{ at, message: issue.message }];
      const meant = issue.errors.find((form) => !isOtherForm(form));
      return meant ? problemsOf(meant, at) : [{ at, message: wordUnion(issue) }];
    });
}

function wordUnion({ message, input, errors }: z.core.$ZodIssueInvalidUnion): string {
  const found = butFound(input);
  const worded = message.endsWith(found) ? message : message.replace(/\.$/, () => `, ${found}`);
  const takesList = errors.flat().some((form) => form.code === 'invalid_type' && form.expected === 'array');
  return takesList && typeof input === 'string' && message.startsWith('expected a list')
    ? `${worded} Write [${input}].`
    : worded;
}

/** What zod would drop in silence, or follow for ever. */
export function* structuralProblems(
  value: unknown,
  at: Path = [],
  above: unknown[] = [],
): Generator<Problem> {
  if (typeof value !== 'object' || value === null) return;
  if (above.includes(value)) {
    yield { at, message: 'contains itself. Point the alias at an anchor outside it.' };
    return;
  }
  for (const [key, inner] of Object.entries(value)) {
    if (key === '__proto__') {
      const message =
        'cannot be a key. For a table, choose another name and set "topic"; for a column, use the list form.';
      yield { at: [...at, key], message };
    }
    yield* structuralProblems(inner, [...at, key], [...above, value]);
  }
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
