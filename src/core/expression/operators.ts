/** CEL's operators over many rows at once. */
import { BLOCK_ROWS, LABEL, NULL, PRESENT } from '../rows.ts';
import {
  type Cells,
  type Condition,
  createCells,
  FALSE,
  failure,
  INVALID,
  isNumber,
  isValue,
  type Operand,
  TRUE,
  textAt,
} from './cells.ts';

export type Arithmetic = '+' | '-' | '*' | '/' | '%';
export type Comparison = '<' | '<=' | '==' | '!=' | '>=' | '>';

const ARITHMETIC: readonly Arithmetic[] = ['+', '-', '*', '/', '%'];

export function arithmetic(operator: Arithmetic, left: Operand, right: Operand): Operand {
  const out = createCells();
  const code = ARITHMETIC.indexOf(operator);
  return (selected) => {
    const { rows, from, to } = selected;
    const { kinds: leftKinds, numbers: lefts } = left(selected);
    const { kinds: rightKinds, numbers: rights } = right(selected);
    const { kinds, numbers } = out;
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const a = lefts[row];
      const b = rights[row];
      kinds[row] = isNumber(leftKinds[row] & rightKinds[row])
        ? PRESENT
        : failure(leftKinds[row], rightKinds[row]);
      numbers[row] =
        code === 0 ? a + b : code === 1 ? a - b : code === 2 ? a * b : code === 3 ? a / b : a % b;
    }
    return out;
  };
}

export function mapNumber(input: Operand, map: (value: number) => number): Operand {
  const out = createCells();
  return (selected) => {
    const { rows, from, to } = selected;
    const { kinds, numbers } = input(selected);
    for (let at = from; at < to; at++) {
      const row = rows[at];
      out.kinds[row] = isNumber(kinds[row]) ? PRESENT : failure(kinds[row], kinds[row]);
      out.numbers[row] = map(numbers[row]);
    }
    return out;
  };
}

/** A bit each for less, equal and greater. */
const ACCEPTS: Record<Comparison, number> = { '<': 1, '<=': 3, '==': 2, '!=': 5, '>=': 6, '>': 4 };

export function comparison(operator: Comparison, left: Operand, right: Operand): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  const accepts = ACCEPTS[operator];
  return (selected) => {
    const { rows, from, to } = selected;
    const a = left(selected);
    const b = right(selected);
    const { kinds: leftKinds, numbers: lefts } = a;
    const { kinds: rightKinds, numbers: rights } = b;
    for (let at = from; at < to; at++) {
      const row = rows[at];
      if (isNumber(leftKinds[row] & rightKinds[row])) {
        const x = lefts[row];
        const y = rights[row];
        const order = +(x < y) | (+(x === y) << 1) | (+(x > y) << 2);
        out[row] = order === 0 ? INVALID : +((order & accepts) !== 0);
      } else out[row] = compareOthers(operator, a, b, row);
    }
    return out;
  };
}

function compareOthers(operator: Comparison, a: Cells, b: Cells, row: number): number {
  const left = a.kinds[row];
  const right = b.kinds[row];
  if (left === LABEL && right === LABEL) {
    const x = textAt(a, row);
    const y = textAt(b, row);
    return +(((x === y ? 2 : x < y ? 1 : 4) & ACCEPTS[operator]) !== 0);
  }
  const isKnown = (kind: number): boolean => kind === NULL || isValue(kind);
  if ((operator !== '==' && operator !== '!=') || !isKnown(left) || !isKnown(right))
    return failure(left, right);
  return +((left === right) === (operator === '=='));
}

/** Both sides as text, for functions such as `startsWith`. */
export function relateTexts(
  left: Operand,
  right: Operand,
  test: (a: string, b: string) => boolean,
): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  return (selected) => {
    const { rows, from, to } = selected;
    const a = left(selected);
    const b = right(selected);
    for (let at = from; at < to; at++) {
      const row = rows[at];
      out[row] =
        isValue(a.kinds[row]) && isValue(b.kinds[row])
          ? +test(textAt(a, row), textAt(b, row))
          : failure(a.kinds[row], b.kinds[row]);
    }
    return out;
  };
}

export function isNull(input: Operand): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  return (selected) => {
    const { rows, from, to } = selected;
    const { kinds } = input(selected);
    for (let at = from; at < to; at++) out[rows[at]] = +!isValue(kinds[rows[at]]);
    return out;
  };
}

/** Combines two conditions by a table of `rule`'s answers, which spares each row a branch. */
export function connective(
  left: Condition,
  right: Condition,
  rule: (a: number, b: number) => number,
): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  const table = Uint8Array.from({ length: 64 }, (_, pair) => rule(pair >> 3, pair & 7));
  return (selected) => {
    const { rows, from, to } = selected;
    const a = left(selected);
    const b = right === left ? a : right(selected);
    for (let at = from; at < to; at++) out[rows[at]] = table[(a[rows[at]] << 3) | b[rows[at]]];
    return out;
  };
}

/** As in CEL, a side that decides the answer hides the other's failure. */
export const and = (a: number, b: number): number => (a === FALSE || b === FALSE ? FALSE : Math.max(a, b));
export const or = (a: number, b: number): number => (a === TRUE || b === TRUE ? TRUE : Math.max(a, b));

export function not(input: Condition): Condition {
  return connective(input, input, (a) => (a > TRUE ? a : 1 - a));
}

export function chooseCondition(test: Condition, yes: Condition, no: Condition): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  return (selected) => {
    const { rows, from, to } = selected;
    const truths = test(selected);
    const sides = [no(selected), yes(selected)];
    for (let at = from; at < to; at++) {
      const row = rows[at];
      out[row] = truths[row] > TRUE ? truths[row] : sides[truths[row]][row];
    }
    return out;
  };
}

export function choose(test: Condition, yes: Operand, no: Operand): Operand {
  const out = createCells();
  return (selected) => {
    const { rows, from, to } = selected;
    const truths = test(selected);
    const sides = [no(selected), yes(selected)];
    out.labels.length = 0;
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const side = sides[truths[row] & 1];
      const kind = truths[row] > TRUE ? truths[row] : side.kinds[row];
      out.kinds[row] = kind;
      out.numbers[row] = kind === LABEL ? out.labels.push(textAt(side, row)) - 1 : side.numbers[row];
    }
    return out;
  };
}
