/** Parses CEL. The library's evaluator sees constants only: rows are evaluated a column at a time. */
import type { ASTNode } from '@marcbachmann/cel-js';
import { cel } from './libraries.ts';

export type Syntax = ASTNode;

/** A mistake in a piece of contract text, `offset` characters into it. */
export class TextError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

const LIMITS = { maxAstNodes: 2000, maxDepth: 50 };
const SPELLING = 'CEL writes ==, !=, &&, || and !, and row["a name"] for a column that is no plain word.';

let parser: { parse(text: string): { ast: Syntax } } | undefined;

export function parseExpression(text: string): Syntax {
  const { Environment, ParseError } = cel();
  parser ??= new Environment({ unlistedVariablesAreDyn: true, limits: LIMITS });
  try {
    return parser.parse(text).ast;
  } catch (error) {
    if (error instanceof RangeError) throw new TextError('the expression nests too deeply. Split it.', 0);
    if (!(error instanceof ParseError)) throw error;
    const advice = error.code === 'limit_exceeded' ? 'Split the expression.' : SPELLING;
    throw new TextError(`${error.summary}. ${advice}`, error.range?.start ?? 0);
  }
}

/** The column that `a`, `a.b`, `a["b"]`, `row.a` or `row["a b"]` names. */
export function columnOf(node: Syntax): string | undefined {
  if (node.op === 'id') return node.args;
  if (node.op !== '.' && node.op !== '[]') return undefined;
  const [parent, step] = node.args;
  const name = typeof step === 'string' ? step : literalOf(step);
  if (typeof name !== 'string') return undefined;
  if (parent.op === 'id' && parent.args === 'row') return name;
  const above = columnOf(parent);
  return above === undefined ? undefined : `${above}.${name}`;
}

/** Undefined for what is no literal. Every number is a double. */
export function literalOf(node: Syntax): string | number | boolean | null | undefined {
  if (node.op === '-_') {
    const size = literalOf(node.args);
    return typeof size === 'number' ? -size : undefined;
  }
  if (node.op !== 'value' || node.args instanceof Uint8Array) return undefined;
  const { args } = node;
  if (args === null || typeof args === 'string' || typeof args === 'boolean') return args;
  return Number(args.valueOf());
}

/** `f(a, b)`, `a.f(b)` and `math.f(a, b)` are one call. */
export function callOf(node: Syntax): { name: string; args: readonly Syntax[] } | undefined {
  if (node.op === 'call') return { name: node.args[0], args: node.args[1] };
  if (node.op !== 'rcall') return undefined;
  const [name, receiver, args] = node.args;
  return { name, args: receiver.op === 'id' && receiver.args === 'math' ? args : [receiver, ...args] };
}

/** The milliseconds of `timestamp(text)` or `duration(text)`. */
export function constantMs(kind: 'timestamp' | 'duration', text: string, offset: number): number {
  const example = kind === 'timestamp' ? '2024-03-01T12:00:00Z' : '1h30m';
  const wrong = new TextError(`expected a ${kind} such as "${example}".`, offset);
  // Without a zone, the time would depend on the machine.
  if (kind === 'timestamp' && !/T.*(Z|[+-]\d\d:\d\d)$/.test(text)) throw wrong;
  try {
    const value = cel().evaluate(`${kind}(text)`, { text });
    return kind === 'timestamp' ? value.getTime() : Number(value.seconds) * 1000 + value.nanos / 1e6;
  } catch {
    throw wrong;
  }
}
