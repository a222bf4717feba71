/** Parses the text of one assertion. Every `at` is an offset into that text. */
import type { Comparison } from '../expression/operators.ts';
import { TextError } from '../expression/syntax.ts';

export interface Call {
  readonly kind: 'call';
  readonly at: number;
  readonly name: string;
  readonly args: readonly Argument[];
}

export interface Conditional {
  readonly kind: 'if';
  readonly at: number;
  readonly tag: string;
  readonly body: Statement;
}

export type Statement = Call | Conditional;

export type Value =
  | Statement
  /** `places` has the offset of each character, and then that of the end. */
  | { readonly kind: 'text'; readonly at: number; readonly text: string; readonly places: readonly number[] }
  | { readonly kind: 'word'; readonly at: number; readonly text: string }
  | { readonly kind: 'number'; readonly at: number; readonly number: number; readonly unit?: string }
  | { readonly kind: 'list'; readonly at: number; readonly items: readonly Value[] }
  | { readonly kind: 'link'; readonly at: number; readonly from: Value; readonly to: Value };

/** `value`, `name=value`, `<=value` or `name<=value`. */
export interface Argument {
  readonly at: number;
  readonly name?: string;
  readonly operator?: Comparison;
  readonly value: Value;
}

const MAX_CHARACTERS = 100_000;
const MAX_DEPTH = 20;

const SPACE = /\s*/y;
const WORD = /[\p{L}_$](?:[\p{L}\p{N}_$.]|-(?!>))*/uy;
const NUMBER = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf\b)/iy;
const UNIT = /%|[\p{L}°][\p{L}\d°²³/*^-]*/uy;
const OPERATOR = /<=|>=|==|!=|<|>/y;
const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy;
/** Any other backslash stays, so that a pattern is written as it is. */
const ESCAPE_OR_CHARACTER = /\\(?:u[\da-fA-F]{4}|["'\\nrt])|./gs;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

export function parseAssertion(text: string): Statement {
  if (text.length > MAX_CHARACTERS)
    throw new TextError(
      `is over ${MAX_CHARACTERS} characters. For a long list, use FK and a static table.`,
      0,
    );
  return new Parser(text).whole();
}

class Parser {
  private at = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  whole(): Statement {
    const statement = this.statement();
    if (this.skip() < this.text.length)
      this.fail('the end', 'Put each assertion in a list entry of its own.');
    return statement;
  }

  private statement(): Statement {
    const at = this.skip();
    const value = this.value();
    if (value.kind === 'call' || value.kind === 'if') return value;
    if (value.kind === 'word') this.fail('"("');
    this.at = at;
    return this.fail('an assertion such as UNIQUE(id)');
  }

  private value(): Value {
    if (++this.depth > MAX_DEPTH) throw new TextError(`nests over ${MAX_DEPTH} deep. Flatten it.`, this.at);
    const value = this.string() ?? this.number() ?? this.list() ?? this.wordOrStatement();
    this.depth--;
    return value;
  }

  private string(): Value | undefined {
    const at = this.skip();
    const quoted = this.take(STRING);
    if (quoted === undefined) {
      if (/["']/.test(this.text.charAt(at))) throw new TextError('this quote is never closed.', at);
      return undefined;
    }
    const places: number[] = [];
    const text = quoted.slice(1, -1).replace(ESCAPE_OR_CHARACTER, (found, offset: number) => {
      places.push(at + 1 + offset);
      if (found.length === 6) return String.fromCharCode(Number.parseInt(found.slice(2), 16));
      return found.length === 2 ? (ESCAPED[found[1]] ?? found[1]) : found;
    });
    return { kind: 'text', at, text, places: [...places, this.at - 1] };
  }

  private number(): Value | undefined {
    const at = this.skip();
    const digits = this.take(NUMBER);
    if (digits === undefined) return undefined;
    return { kind: 'number', at, number: Number(digits.replace(/inf/i, 'Infinity')), unit: this.take(UNIT) };
  }

  private list(): Value | undefined {
    const at = this.skip();
    return this.take(/\[/y) ? { kind: 'list', at, items: this.items(']', () => this.value()) } : undefined;
  }

  private wordOrStatement(): Value {
    const at = this.skip();
    const word = this.take(WORD) ?? this.fail('a name, a number, text in quotes or a [list]');
    const name = word.toUpperCase();
    if (name === 'IF') {
      if (!this.take(/tag\s*\(/iy)) this.fail('tag("name")');
      const tag = this.string();
      if (tag?.kind !== 'text') return this.fail('a tag in quotes');
      if (!this.take(/\)/y)) this.fail('")"');
      if (!this.take(/THEN\b/iy)) this.fail('THEN');
      return { kind: 'if', at, tag: tag.text, body: this.statement() };
    }
    if (!this.take(/\(/y)) return { kind: 'word', at, text: word };
    const args = this.items(')', (index) => (name === 'EXPR' && index === 0 ? this.cel() : this.argument()));
    return { kind: 'call', at, name, args };
  }

  private items<Item>(close: string, item: (index: number) => Item): Item[] {
    const items: Item[] = [];
    while (this.text[this.skip()] !== close) {
      items.push(item(items.length));
      if (this.take(/,/y) || this.text[this.at] === close) continue;
      const isCut = this.at === this.text.length;
      this.fail(`"," or "${close}"`, isCut ? "In a YAML [list], put the whole assertion in 'quotes'." : '');
    }
    this.at++;
    return items;
  }

  private argument(): Argument {
    const at = this.skip();
    const word = this.take(WORD);
    const operator = this.take(OPERATOR) as Comparison | undefined;
    if (operator || (word && this.take(/=/y))) return { at, name: word, operator, value: this.value() };
    this.at = at;
    const from = this.value();
    return { at, value: this.take(/->/y) ? { kind: 'link', at, from, to: this.value() } : from };
  }

  /** CEL needs no quotes around it: it runs to the first comma or bracket that is not its own. */
  private cel(): Argument {
    const at = this.skip();
    const quoted = this.string();
    if (quoted && /[,)]/.test(this.text.charAt(this.skip()))) return { at, value: quoted };
    for (let open = 0; this.skip() < this.text.length; ) {
      if (this.string()) continue;
      const next = this.text[this.at];
      if (open === 0 && ',)'.includes(next)) break;
      open += +'([{'.includes(next) - +(open > 0 && ')]}'.includes(next));
      this.at++;
    }
    const text = this.text.slice(at, this.at);
    const places = Array.from({ length: text.length + 1 }, (_, offset) => at + offset);
    return { at, value: { kind: 'text', at, text, places } };
  }

  private skip(): number {
    SPACE.lastIndex = this.at;
    SPACE.test(this.text);
    this.at = SPACE.lastIndex;
    return this.at;
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.skip();
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private fail(expected: string, advice = ''): never {
    const at = this.skip();
    const found = this.take(WORD) ?? this.text[at];
    const seen = found === undefined ? 'the end' : JSON.stringify(found);
    throw new TextError(`expected ${expected}, but found ${seen}. ${advice}`.trimEnd(), at);
  }
}
