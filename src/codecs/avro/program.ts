/**
 * Generated source and the values that it refers to. Source is built only with the `js` tag, which takes
 * numbers and other source but no strings, so text from a schema or contract cannot become code.
 */
export class Code {
  private constructor(readonly source: string) {}

  static tag(literals: TemplateStringsArray, ...parts: readonly (number | Code | readonly Code[])[]): Code {
    const sources = parts.map((part) => {
      if (typeof part === 'number') return String(part);
      return [part]
        .flat()
        .map((code) => code.#checked())
        .join('\n');
    });
    return new Code(String.raw(literals, ...sources));
  }

  /** Being private, this throws for any look-alike that the types let through. */
  #checked(): string {
    return this.source;
  }
}

export const js = Code.tag;

let programs = 0;

export class Program {
  private readonly constants = new Map<unknown, Code>();
  private readonly declarations: Code[] = [];
  private functions = 0;

  /** A name by which generated code reaches a value. */
  constant(value: object): Code {
    let name = this.constants.get(value);
    if (!name) {
      name = js`c${this.constants.size}`;
      this.declarations.push(js`const ${name} = constants[${this.constants.size}];`);
      this.constants.set(value, name);
    }
    return name;
  }

  functionName(): Code {
    return js`f${this.functions++}`;
  }

  declare(declaration: Code): void {
    this.declarations.push(declaration);
  }

  evaluate(result: Code): unknown {
    // V8 shares compiled code between equal sources, and then no longer treats the constants as constant.
    const body = js`'use strict'; /* ${programs++} */ ${this.declarations} return ${result};`;
    return new Function('constants', body.source)([...this.constants.keys()]);
  }
}
