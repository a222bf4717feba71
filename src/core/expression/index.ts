/** Conditions on a row, written in CEL. */
import type { Condition } from './cells.ts';
import { Compiler, type Read } from './compile.ts';
import { parseExpression } from './syntax.ts';

export { type Condition, FALSE, INVALID, type Rows, TRUE, UNKNOWN } from './cells.ts';
export { TextError } from './syntax.ts';

/** Throws a TextError. The condition's answers are good until it is called again. */
export function compileCondition(text: string, read: Read): Condition {
  return new Compiler(read).condition(parseExpression(text));
}
