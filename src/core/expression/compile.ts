/** Turns CEL into closures over a block's vectors. No code is generated, and nothing loops but over rows. */
import type { Reading } from '../rows.ts';
import {
  type Condition,
  constant,
  FALSE,
  flagOf,
  lengthOf,
  mapText,
  type Operand,
  TRUE,
  testText,
  truthOf,
} from './cells.ts';
import * as operators from './operators.ts';
import { compilePattern } from './pattern.ts';
import { callOf, columnOf, constantMs, literalOf, type Syntax, TextError } from './syntax.ts';
import { commonType, type Type, typeOf } from './types.ts';

/** Has the scanner read a column, and returns the index of its vector. */
export type Read = (column: string, as: Reading) => number;

const NUMBER_FUNCTIONS: Record<string, (value: number) => number> = {
  abs: Math.abs,
  ceil: Math.ceil,
  floor: Math.floor,
  round: (value) => Math.sign(value) * Math.round(Math.abs(value)),
  sqrt: Math.sqrt,
  int: Math.trunc,
  double: (value) => value,
};
const TEXT_FUNCTIONS: Record<string, (text: string) => string | number> = {
  size: lengthOf,
  string: (text) => text,
  lowerAscii: (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
  upperAscii: (text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  trim: (text) => text.trim(),
};
const TEXT_TESTS: Record<string, (text: string, part: string) => boolean> = {
  startsWith: (text, part) => text.startsWith(part),
  endsWith: (text, part) => text.endsWith(part),
  contains: (text, part) => text.includes(part),
};

export class Compiler {
  constructor(private readonly read: Read) {}

  condition(node: Syntax): Condition {
    requireType(node, 'boolean');
    switch (node.op) {
      case 'value':
        return truthOf(constant(node.args ? TRUE : FALSE));
      case '!_':
        return operators.not(this.condition(node.args));
      case '&&':
      case '||': {
        const rule = node.op === '&&' ? operators.and : operators.or;
        return operators.connective(this.condition(node.args[0]), this.condition(node.args[1]), rule);
      }
      case '?:': {
        const [test, yes, no] = node.args.map((each) => this.condition(each));
        return operators.chooseCondition(test, yes, no);
      }
      case '==':
        return this.equality(...node.args);
      case '!=':
        return operators.not(this.equality(...node.args));
      case '<':
      case '<=':
      case '>':
      case '>=':
        return this.comparison(node.op, ...node.args);
      case 'in':
        return this.membership(...node.args);
    }
    const call = callOf(node);
    if (!call) return truthOf(mapText(this.operand(node, 'any'), flagOf));
    const [subject, other] = call.args;
    if (call.name === 'has') return operators.not(this.isNull(subject));
    const text = this.operand(subject, 'text');
    const part = literalOf(other);
    if (call.name === 'matches') {
      if (typeof part !== 'string') throw new TextError('expected a pattern in quotes.', other.start);
      return testText(text, compilePattern(part, other.start));
    }
    const test = TEXT_TESTS[call.name];
    if (typeof part === 'string') return testText(text, (each) => test(each, part));
    return operators.relateTexts(text, this.operand(other, 'text'), test);
  }

  operand(node: Syntax, type: Type): Operand {
    requireType(node, type);
    const column = columnOf(node);
    if (column !== undefined) {
      if (type === 'duration')
        throw new TextError('a column is no duration. Compare it with a number.', node.start);
      return this.column(column, type === 'text' ? 'text' : type === 'timestamp' ? 'time' : 'value');
    }
    if (typeOf(node) === 'boolean')
      throw new TextError('expected a value, but found a condition.', node.start);
    const literal = literalOf(node);
    if (literal !== undefined && typeof literal !== 'boolean') return constant(literal);
    switch (node.op) {
      case '?:': {
        const [test, yes, no] = node.args;
        return operators.choose(this.condition(test), this.operand(yes, type), this.operand(no, type));
      }
      case '-_':
        return operators.mapNumber(this.operand(node.args, 'number'), (value) => -value);
      case '+':
      case '-':
      case '*':
      case '/':
      case '%': {
        const [left, right] = node.args.map((side) => this.operand(side, sideType(side, type)));
        return operators.arithmetic(node.op, left, right);
      }
    }
    return this.call(node);
  }

  private call(node: Syntax): Operand {
    const { name, args } = callOf(node) as NonNullable<ReturnType<typeof callOf>>;
    const [subject] = args;
    if (name === 'timestamp' || name === 'duration') {
      const text = literalOf(subject);
      return typeof text === 'string'
        ? constant(constantMs(name, text, subject.start))
        : this.operand(subject, name);
    }
    if (name in NUMBER_FUNCTIONS)
      return operators.mapNumber(this.operand(subject, 'number'), NUMBER_FUNCTIONS[name]);
    const type = name === 'string' && typeOf(subject) === 'number' ? 'number' : 'text';
    return mapText(this.operand(subject, type), TEXT_FUNCTIONS[name]);
  }

  private column(name: string, as: Reading): Operand {
    const vector = this.read(name, as);
    return ({ block }) => block.vectors[vector];
  }

  private isNull(node: Syntax): Condition {
    const column = columnOf(node);
    return operators.isNull(
      column === undefined ? this.operand(node, typeOf(node)) : this.column(column, 'presence'),
    );
  }

  private equality(left: Syntax, right: Syntax): Condition {
    if (typeOf(right) === 'null') return this.isNull(left);
    if (typeOf(left) === 'null') return this.isNull(right);
    const type = commonType([left, right]);
    if (type === 'text' && typeof literalOf(right) === 'string') return this.among(left, [right]);
    if (type !== 'boolean') return this.comparison('==', left, right);
    const same = operators.connective(this.condition(left), this.condition(right), (a, b) =>
      a > TRUE || b > TRUE ? Math.max(a, b) : +(a === b),
    );
    return this.unlessNull(left, this.unlessNull(right, same));
  }

  private comparison(operator: operators.Comparison, left: Syntax, right: Syntax): Condition {
    const type = commonType([left, right]);
    return operators.comparison(operator, this.operand(left, type), this.operand(right, type));
  }

  private membership(subject: Syntax, list: Syntax): Condition {
    if (list.op !== 'list' || list.args.length === 0)
      throw new TextError('expected a list such as ["a", "b"].', list.start);
    const isPlain = list.args.every((item) => ['string', 'number'].includes(typeof literalOf(item)));
    if (isPlain) return this.among(subject, list.args);
    return list.args
      .map((item) => this.equality(subject, item))
      .reduce((any, each) => operators.connective(any, each, operators.or));
  }

  private among(subject: Syntax, literals: readonly Syntax[]): Condition {
    const type = commonType(literals);
    for (const each of literals) requireType(each, type);
    const texts = new Set(literals.map((each) => String(literalOf(each))));
    return this.unlessNull(
      subject,
      testText(this.operand(subject, type), (text) => texts.has(text)),
      type === 'text' ? 'text' : 'value',
    );
  }

  /** A null column equals nothing but null, so the answer for it is FALSE, not UNKNOWN. */
  private unlessNull(node: Syntax, equal: Condition, as: Reading = 'value'): Condition {
    const column = columnOf(node);
    if (column === undefined) return equal;
    return operators.connective(operators.isNull(this.column(column, as)), equal, (isNull, truth) =>
      isNull === TRUE ? FALSE : truth,
    );
  }
}

/** In arithmetic on times, a column is a timestamp. */
function sideType(side: Syntax, result: Type): Type {
  if (result !== 'timestamp' && result !== 'duration') return 'number';
  return typeOf(side) === 'duration' ? 'duration' : 'timestamp';
}

const NAMES: Partial<Record<Type, string>> = { boolean: 'a condition', text: 'text', null: 'null' };

function requireType(node: Syntax, wanted: Type): void {
  const type = typeOf(node);
  const isDifference = node.op === '-' && type === 'any';
  const found = isDifference ? (wanted === 'duration' ? wanted : 'number') : type;
  if (found === wanted || found === 'any' || wanted === 'any') return;
  if (found === 'null' && wanted !== 'boolean') return;
  const name = (each: Type): string => NAMES[each] ?? `a ${each}`;
  throw new TextError(`expected ${name(wanted)}, but found ${name(found)}.`, node.start);
}
