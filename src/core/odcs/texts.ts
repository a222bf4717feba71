/** Assertions that hold a file's own text. They are compiled first, so that one bad rule does not refuse the file. */
import { compileCondition, TextError } from '../expression/index.ts';
import { compilePattern } from '../expression/pattern.ts';
import { type Column, quoted } from './draft.ts';

/** An assertion, or why there is none. */
export type Made = string | { why: string };

export function patternOf(column: Column, pattern: string, limit: string): Made {
  return unlessRefused(
    () => compilePattern(pattern, 0),
    `PATTERN(${quoted(column)}, ${JSON.stringify(pattern)}${limit})`,
  );
}

export function expression({ name }: Column, text: string): Made {
  if (!/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(name)) return { why: 'an expression cannot name this column' };
  return unlessRefused(() => compileCondition(text, () => 0), `EXPR(${JSON.stringify(text)})`);
}

function unlessRefused(compile: () => unknown, that: string): Made {
  try {
    compile();
    return that;
  } catch (error) {
    if (error instanceof TextError) return { why: error.message.replace(/\.$/, '') };
    throw error;
  }
}
