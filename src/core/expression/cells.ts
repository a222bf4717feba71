/** What the parts of an expression yield for some rows of a block. Arrays are by row, and are reused. */
import { BLOCK_ROWS, LABEL, NULL, PRESENT, type RowBlock, type Vector } from '../rows.ts';

/** `rows[from]` up to `rows[to]`. A summary's `Selection` is one. */
export interface Rows {
  readonly block: RowBlock;
  readonly rows: Int32Array;
  readonly from: number;
  readonly to: number;
}

export const FALSE = 0;
export const TRUE = 1;
/** It needed a value that is null. Also a kind of cell. */
export const UNKNOWN = 4;
/** A value was of the wrong type, as in "abc" > 0. Also a kind of cell. */
export const INVALID = 6;

export type Cells = Pick<Vector, 'kinds' | 'numbers' | 'labels'>;
export type Operand = (rows: Rows) => Cells;
/** FALSE, TRUE, UNKNOWN or INVALID by row. */
export type Condition = (rows: Rows) => Uint8Array;

export function createCells(): Cells {
  return { kinds: new Uint8Array(BLOCK_ROWS), numbers: new Float64Array(BLOCK_ROWS), labels: [] };
}

/** PRESENT, NUMERIC_TEXT and TIME_TEXT are the odd kinds. */
export function isNumber(kind: number): boolean {
  return (kind & 1) === 1;
}

export function isValue(kind: number): boolean {
  return kind !== NULL && kind < UNKNOWN;
}

/** Why two cells cannot be worked with. */
export function failure(left: number, right: number): number {
  if (left === INVALID || right === INVALID) return INVALID;
  return isValue(left) && isValue(right) ? INVALID : UNKNOWN;
}

export function textAt({ kinds, numbers, labels }: Cells, row: number): string {
  return kinds[row] === LABEL ? labels[numbers[row]] : String(numbers[row]);
}

export function constant(value: string | number | null): Operand {
  const cells = createCells();
  if (typeof value === 'string') cells.labels.push(value);
  else cells.numbers.fill(value ?? 0);
  cells.kinds.fill(value === null ? NULL : typeof value === 'string' ? LABEL : PRESENT);
  return () => cells;
}

/** A function of a cell's text, which is worked out once for each of a block's labels. NaN is INVALID. */
export function mapText(input: Operand, map: (text: string) => number | string): Operand {
  const out = createCells();
  let firstRows = new Int32Array(0);
  let turns = new Float64Array(0);
  let turn = 0;
  return (selected) => {
    const { rows, from, to } = selected;
    const cells = input(selected);
    const { kinds, numbers, labels } = cells;
    if (turns.length < labels.length) {
      turns = new Float64Array(labels.length * 2);
      firstRows = new Int32Array(labels.length * 2);
    }
    turn++;
    out.labels.length = 0;
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const kind = kinds[row];
      if (kind === LABEL) {
        const label = numbers[row] | 0;
        if (turns[label] === turn) {
          out.kinds[row] = out.kinds[firstRows[label]];
          out.numbers[row] = out.numbers[firstRows[label]];
          continue;
        }
        turns[label] = turn;
        firstRows[label] = row;
      }
      if (isValue(kind)) store(out, row, map(textAt(cells, row)));
      else out.kinds[row] = failure(kind, kind);
    }
    return out;
  };
}

function store(out: Cells, row: number, value: number | string): void {
  out.kinds[row] = typeof value === 'string' ? LABEL : Number.isNaN(value) ? INVALID : PRESENT;
  out.numbers[row] = typeof value === 'string' ? out.labels.push(value) - 1 : value;
}

/** Takes 1 as true and 0 as false. */
export function truthOf(input: Operand): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  return (selected) => {
    const { rows, from, to } = selected;
    const { kinds, numbers } = input(selected);
    for (let at = from; at < to; at++) {
      const row = rows[at];
      out[row] = kinds[row] === PRESENT ? numbers[row] : kinds[row];
    }
    return out;
  };
}

export function testText(input: Operand, test: (text: string) => boolean): Condition {
  return truthOf(mapText(input, (text) => +test(text)));
}

const FLAGS = new Map(Object.entries({ true: 1, false: 0, t: 1, f: 0, yes: 1, no: 0, 1: 1, 0: 0 }));

/** 1 or 0 for a boolean as files and databases spell it, else NaN. */
export function flagOf(text: string): number {
  return FLAGS.get(text.toLowerCase()) ?? Number.NaN;
}

/** In code points, as CEL and SQL count. */
export function lengthOf(text: string): number {
  let length = text.length;
  for (let at = 0; at < text.length; at++) length -= +((text.charCodeAt(at) & 0xfc00) === 0xdc00);
  return length;
}
