/** Sorts a selection's rows into segments. All the checks that share a `by` share the work. */
import type { RecordCounts } from '../events.ts';
import { BLOCK_ROWS, LABEL, NULL, type RowBlock } from '../rows.ts';
import type { Selection } from '../summaries/summary.ts';
import { joinNames, nameOfValue } from './names.ts';

export interface Piece {
  readonly name: string;
  readonly selection: Selection;
  readonly counts: RecordCounts;
}

type Rows = Pick<Selection, 'block' | 'rows' | 'from' | 'to'>;

const NO_TOMBSTONES: readonly number[] = [];
const groupAt = new Int32Array(BLOCK_ROWS);
const valueAt = new Int32Array(BLOCK_ROWS);
/** By a label's index in its block: its code plus one. All zero between calls. */
let codeOfLabel = new Int32Array(BLOCK_ROWS);

export function countsOf({ rows, from, to, times, startMs }: Selection): RecordCounts {
  let onTime = 0;
  let late = 0;
  for (let at = from; at < to; at++) {
    const time = times[rows[at]];
    if (time >= startMs) onTime++;
    else if (time < startMs) late++;
  }
  return { rows: onTime, late, badTime: to - from - onTime - late, undecodable: 0, tombstones: 0 };
}

export class Splitter {
  private readonly sorted = new Int32Array(BLOCK_ROWS);
  private last: { selection: Selection; pieces: Piece[] } | undefined;

  constructor(
    readonly by: readonly string[],
    private readonly vectors: readonly number[],
  ) {}

  /** The pieces are good until another selection is split. Rows ascend within each. */
  split(selection: Selection): readonly Piece[] {
    if (this.last?.selection !== selection) this.last = { selection, pieces: this.piecesOf(selection) };
    return this.last.pieces;
  }

  /** The segments of these rows, and each row's index among them. Good until the next call on any splitter. */
  nameRows(block: RowBlock, rows: Int32Array): { names: readonly string[]; indices: Int32Array } {
    return { names: this.group({ block, rows, from: 0, to: rows.length }), indices: groupAt };
  }

  private piecesOf(selection: Selection): Piece[] {
    const { partition, block, rows, from, to, times, startMs, grid } = selection;
    const { sorted } = this;
    const names = this.group(selection);
    // A counting sort: each entry goes from its group's size to its start, then on to its end.
    const ends = names.map(() => 0);
    for (let at = 0; at < to - from; at++) ends[groupAt[at]]++;
    for (let at = 0, start = 0; at < ends.length; at++) [ends[at], start] = [start, start + ends[at]];
    for (let at = 0; at < to - from; at++) sorted[ends[groupAt[at]]++] = rows[from + at];
    return names.map((name, at) => {
      const piece: Selection = {
        partition,
        block,
        rows: sorted,
        from: at === 0 ? 0 : ends[at - 1],
        to: ends[at],
        tombstones: NO_TOMBSTONES,
        times,
        startMs,
        grid,
      };
      return { name, selection: piece, counts: countsOf(piece) };
    });
  }

  /** Fills `groupAt`, and returns each group's name. */
  private group(selection: Rows): string[] {
    let names = encode(selection, this.by[0], this.vectors[0], groupAt);
    for (let column = 1; column < this.by.length; column++) {
      const values = encode(selection, this.by[column], this.vectors[column], valueAt);
      const groupOfPair = new Map<number, number>();
      const joined: string[] = [];
      for (let at = 0; at < selection.to - selection.from; at++) {
        const pair = groupAt[at] * values.length + valueAt[at];
        let group = groupOfPair.get(pair);
        if (group === undefined) {
          group = joined.push(joinNames(names[groupAt[at]], values[valueAt[at]])) - 1;
          groupOfPair.set(pair, group);
        }
        groupAt[at] = group;
      }
      names = joined;
    }
    return names;
  }
}

/** Numbers the column's distinct values into `codes`, and returns their names. */
function encode({ block, rows, from, to }: Rows, column: string, vector: number, codes: Int32Array) {
  const { kinds, numbers, labels } = block.vectors[vector];
  if (codeOfLabel.length < labels.length) codeOfLabel = new Int32Array(labels.length * 2);
  const names: string[] = [];
  const met: number[] = [];
  let others: Map<number | null, number> | undefined;
  for (let at = from; at < to; at++) {
    const row = rows[at];
    if (kinds[row] === LABEL) {
      const label = numbers[row] | 0;
      if (codeOfLabel[label] === 0) {
        codeOfLabel[label] = names.push(nameOfValue(column, labels[label]));
        met.push(label);
      }
      codes[at - from] = codeOfLabel[label] - 1;
      continue;
    }
    const value = kinds[row] === NULL ? null : numbers[row];
    others ??= new Map();
    let code = others.get(value);
    if (code === undefined) {
      code = names.push(nameOfValue(column, value)) - 1;
      others.set(value, code);
    }
    codes[at - from] = code;
  }
  for (const label of met) codeOfLabel[label] = 0;
  return names;
}
