import { re2 } from './libraries.ts';
import { TextError } from './syntax.ts';

/** The work for each character of a value grows with the compiled pattern. */
const MAX_INSTRUCTIONS = 5000;

/** Whether RE2 finds the pattern in a text. It never backtracks, so its time is linear in the text. */
export function compilePattern(source: string, offset: number): (text: string) => boolean {
  const { RE2JS, RE2JSException } = re2();
  try {
    const pattern = RE2JS.compile(source);
    if (pattern.programSize() <= MAX_INSTRUCTIONS) return (text) => pattern.test(text);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new TextError(`${error.message}. Patterns are RE2: no lookaround or backreferences.`, offset);
  }
  throw new TextError('the pattern is too large. Use smaller repeat counts, or split it.', offset);
}
