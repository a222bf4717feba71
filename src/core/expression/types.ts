/** The type of each part of an expression, which decides how its columns are read. */
import { suggest } from '../contract/values.ts';
import { callOf, columnOf, literalOf, type Syntax, TextError } from './syntax.ts';

/** A column is `any` until its use tells more. */
export type Type = 'boolean' | 'number' | 'text' | 'timestamp' | 'duration' | 'null' | 'any';

/** Each function's result, and how many arguments it takes. */
const FUNCTIONS = new Map(
  Object.entries<[Type, number]>({
    has: ['boolean', 1],
    matches: ['boolean', 2],
    startsWith: ['boolean', 2],
    endsWith: ['boolean', 2],
    contains: ['boolean', 2],
    size: ['number', 1],
    abs: ['number', 1],
    ceil: ['number', 1],
    floor: ['number', 1],
    round: ['number', 1],
    sqrt: ['number', 1],
    int: ['number', 1],
    double: ['number', 1],
    string: ['text', 1],
    lowerAscii: ['text', 1],
    upperAscii: ['text', 1],
    trim: ['text', 1],
    timestamp: ['timestamp', 1],
    duration: ['duration', 1],
  }),
);

const CONDITIONS = ['&&', '||', '!_', '==', '!=', '<', '<=', '>', '>=', 'in'];
const known = new WeakMap<Syntax, Type>();

export function typeOf(node: Syntax): Type {
  const type = known.get(node) ?? inferType(node);
  known.set(node, type);
  return type;
}

/** The type that several parts share, as those of a comparison must. */
export function commonType(nodes: readonly Syntax[]): Type {
  return nodes.map(typeOf).find((type) => type !== 'any' && type !== 'null') ?? 'any';
}

function inferType(node: Syntax): Type {
  if (columnOf(node) !== undefined) return 'any';
  if (CONDITIONS.includes(node.op)) return 'boolean';
  const literal = literalOf(node);
  if (literal === null) return 'null';
  if (literal !== undefined)
    return typeof literal === 'string' ? 'text' : typeof literal === 'number' ? 'number' : 'boolean';
  if (node.op === '?:') return commonType(node.args.slice(1));
  if (node.op === '*' || node.op === '/' || node.op === '%' || node.op === '-_') return 'number';
  if (node.op === '+' || node.op === '-') {
    const [left, right] = node.args.map(typeOf);
    if (left === 'duration' || right === 'duration') return left === right ? 'duration' : 'timestamp';
    if (left === 'timestamp' || right === 'timestamp') return node.op === '-' ? 'duration' : 'timestamp';
    // The difference of two columns is a number or a duration, whichever it is compared with.
    return node.op === '-' && left === 'any' && right === 'any' ? 'any' : 'number';
  }
  const call = callOf(node);
  if (!call)
    throw new TextError(
      'this part of CEL is not supported. Use columns, literals and functions.',
      node.start,
    );
  const [type, arity] = FUNCTIONS.get(call.name) ?? [];
  if (!type)
    throw new TextError(
      `there is no function ${call.name}. ${suggest(call.name, [...FUNCTIONS.keys()])}`,
      node.start,
    );
  if (call.args.length !== arity)
    throw new TextError(`${call.name} takes ${arity === 1 ? 'one value' : 'two values'}.`, node.start);
  return type;
}
