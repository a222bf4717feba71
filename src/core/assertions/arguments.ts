/** Hands out the arguments of a call as the types that an assertion wants, and refuses the rest. */
import { suggest } from '../contract/values.ts';
import { TextError } from '../expression/syntax.ts';
import { parseDuration } from '../time/duration.ts';
import { type Declarations, own } from './declarations.ts';
import { type Allowance, type Bound, relaxed, tidy } from './limits.ts';
import type { Argument, Call, Value } from './syntax.ts';
import { conversion } from './units.ts';

export class Arguments {
  private readonly left: Set<Argument>;
  private readonly asked = new Set<string>();

  /** `relax` loosens every limit by that factor. */
  constructor(
    private readonly call: Call,
    private readonly declared: Declarations,
    private readonly relax: number,
    private readonly example: string,
  ) {
    this.left = new Set(call.args);
  }

  fail(message: string, { at }: { at: number } = this.call): never {
    throw new TextError(message, at);
  }

  missing(what: string): never {
    // A misspelt name is the likelier mistake, but may be one that has not been asked for yet.
    const near = [...this.left].find(({ name }) => name && /^Did/.test(suggest(name, [...this.asked])));
    if (near) this.refuse(near);
    return this.fail(`${this.call.name} needs ${what}, as in ${this.example}.`);
  }

  /** The argument `name=value`. Later names are other spellings of it. */
  named(...names: string[]): Value | undefined {
    this.asked.add(names[0]);
    return this.take(({ name, operator }) => !operator && names.includes(name ?? ''), 1)[0]?.value;
  }

  /** By its name, or else the next that has none. */
  next(name: string): Value | undefined {
    return this.named(name) ?? this.take(isBare, 1)[0]?.value;
  }

  rest(): Value[] {
    return this.take(isBare).map(({ value }) => value);
  }

  column(): string {
    return this.text(this.next('column') ?? this.missing('a column'));
  }

  /** From the named argument, or else from the table's `bind`. */
  bound(...names: string[]): readonly string[] | undefined {
    const value = this.named(...names);
    return value ? this.texts(value) : own(this.declared.bind, names[0]);
  }

  /** As `bound`, but they may also be listed with no name. */
  columns(...names: string[]): readonly string[] | undefined {
    const listed = this.rest().flatMap((value) => this.texts(value));
    return listed.length > 0 ? listed : this.bound(...names);
  }

  text(value: Value): string {
    if ((value.kind === 'text' || value.kind === 'word') && value.text !== '') return value.text;
    return this.fail('expected a name, or text in quotes.', value);
  }

  texts(value: Value): string[] {
    return this.items(value).map((item) => this.text(item));
  }

  items(value: Value): readonly Value[] {
    if (value.kind !== 'list') return [value];
    return value.items.length > 0 ? value.items : this.fail('the list is empty. Fill it in.', value);
  }

  /** Words count as text. */
  literals(value: Value): (string | number)[] {
    return this.items(value).map((item) =>
      item.kind === 'number' ? this.number(item) : item.kind === 'text' ? item.text : this.text(item),
    );
  }

  /** Compiles quoted text, and moves an error's offset from that text to the assertion's. */
  compiled<Result>(value: Value, compile: (text: string) => Result): Result {
    if (value.kind !== 'text') this.fail('expected text in quotes.', value);
    try {
      return compile(value.text);
    } catch (error) {
      throw error instanceof TextError
        ? new TextError(error.message, value.places[error.offset] ?? value.at)
        : error;
    }
  }

  choice<Choice extends string>(value: Value | undefined, choices: readonly Choice[]): Choice | undefined {
    if (!value) return undefined;
    const text = this.text(value);
    const chosen = choices.find((choice) => choice.toLowerCase() === text.toLowerCase());
    return chosen ?? this.fail(`there is no "${text}" here. ${suggest(text, choices)}`, value);
  }

  flag(name: string): boolean | undefined {
    const chosen = this.choice(this.named(name), ['true', 'false']);
    return chosen && chosen === 'true';
  }

  /** A number or a constant. One that is written with a unit is converted to `unit`. */
  number(value: Value, unit?: string): number {
    if (value.kind === 'word') {
      const advice = `Define it under the table, as in "constants: { ${value.text}: 100 }".`;
      return (
        own(this.declared.constants, value.text) ??
        this.fail(`there is no constant ${value.text}. ${advice}`, value)
      );
    }
    if (value.kind !== 'number') this.fail('expected a number.', value);
    if (value.unit === undefined || value.unit === unit) return value.number;
    if (value.unit === '%' && unit === undefined) return tidy(value.number / 100);
    if (unit === undefined)
      this.fail(
        `there is no unit to convert ${value.unit} to. Remove it, or give the column one under "units".`,
        value,
      );
    return tidy(
      value.number *
        (conversion(value.unit, unit) ?? this.fail(`${value.unit} does not convert to ${unit}.`, value)),
    );
  }

  /** A named number that is above zero. */
  positive(name: string): number | undefined {
    const value = this.named(name);
    const number = value && this.number(value);
    return number === undefined || number > 0 ? number : this.fail('expected a number above 0.', value);
  }

  duration(name: string): number | undefined {
    const value = this.named(name);
    if (!value) return undefined;
    const text =
      value.kind === 'number'
        ? `${value.number}${value.unit ?? (value.number ? '' : 's')}`
        : this.text(value);
    return parseDuration(text) ?? this.fail('expected a duration such as 30s, 5m, 24h or 2d.', value);
  }

  /** Those with one of these names, where "=" means at most. With no names, the bare comparisons. */
  bounds(names: readonly string[], read: (value: Value) => number): Bound[] {
    if (names.length > 0) this.asked.add(names[0]);
    return this.take(({ name, operator }) =>
      name ? names.includes(name) : !!operator && names.length === 0,
    ).map(({ operator = '<=', value }) => relaxed({ operator, limit: read(value) }, this.relax));
  }

  /** Bare comparisons, of which there must be one, in the column's unit. */
  requiredBounds(column?: string): Bound[] {
    const bounds = this.bounds([], (value) => this.number(value, column && own(this.declared.units, column)));
    return bounds.length > 0 ? bounds : this.missing('a limit');
  }

  /** How many may fail. `counts` are further names for a limit on their number. */
  allowance(...counts: string[]): Allowance {
    const count = this.bounds([...counts, 'count'], (value) => this.number(value));
    const share = this.bounds([], (value) => {
      const limit = this.number(value);
      if (limit >= 0 && limit <= 1) return limit;
      return this.fail(
        `expected a share from 0 to 1. Write ${limit}% for a percentage, or count<=${limit}.`,
        value,
      );
    });
    return { share: share.length + count.length > 0 ? share : [{ operator: '<=', limit: 0 }], count };
  }

  finish(): void {
    for (const extra of this.left) this.refuse(extra);
  }

  private refuse(extra: Argument): never {
    const { name } = extra;
    if (name === undefined)
      this.fail(`${this.call.name} has no use for this. Write it as in ${this.example}.`, extra);
    if (this.asked.has(name)) this.fail(`give "${name}" once, as ${name}=value.`, extra);
    return this.fail(`${this.call.name} takes no "${name}". ${suggest(name, [...this.asked])}`, extra);
  }

  private take(wanted: (argument: Argument) => boolean, most = Infinity): Argument[] {
    const taken = [...this.left].filter(wanted).slice(0, most);
    for (const each of taken) this.left.delete(each);
    return taken;
  }
}

function isBare({ name, operator }: Argument): boolean {
  return !name && !operator;
}
