/** What a sample shows of each column, to choose where an accident strikes and what its sizes mean. */
import type { Table } from '../contract/table.ts';
import {
  type ColumnRequest,
  DECODED,
  LABEL,
  NULL,
  type Reading,
  type RowBlock,
  type Vector,
} from '../rows.ts';

/** A column with more values than this does not divide a table into segments. */
const MOST_SEGMENTS = 200;

export type Cell = string | number;

export function cellAt({ kinds, numbers, labels }: Vector, row: number): Cell | undefined {
  return kinds[row] === NULL ? undefined : kinds[row] === LABEL ? labels[numbers[row]] : numbers[row];
}

export class ColumnSurvey {
  /** Complete while it has at most MOST_SEGMENTS entries. */
  readonly counts = new Map<Cell, number>();
  rows = 0;
  isWhole = true;
  private labels = 0;
  private numbers = 0;
  private mean = 0;
  private squares = 0;

  get isNumeric(): boolean {
    return this.numbers > this.labels;
  }

  get isCategory(): boolean {
    return !this.isNumeric && this.counts.size > 1 && this.counts.size <= MOST_SEGMENTS;
  }

  /** The standard deviation or, for a constant, its own size. */
  get spread(): number {
    return Math.sqrt(this.squares / this.numbers) || Math.abs(this.mean) || 1;
  }

  add({ count, states }: RowBlock, vector: Vector): void {
    for (let row = 0; row < count; row++) {
      if (states[row] !== DECODED) continue;
      this.rows++;
      const cell = cellAt(vector, row);
      if (cell === undefined) continue;
      if (this.counts.size <= MOST_SEGMENTS || this.counts.has(cell))
        this.counts.set(cell, (this.counts.get(cell) ?? 0) + 1);
      if (typeof cell === 'string') this.labels++;
      else if (Number.isFinite(cell)) {
        this.isWhole &&= Number.isInteger(cell);
        const step = cell - this.mean;
        this.mean += step / ++this.numbers;
        this.squares += step * (cell - this.mean);
      }
    }
  }
}

/** The columns that are read as values. */
export class Survey extends Map<string, ColumnSurvey> {
  add(columns: readonly ColumnRequest[], block: RowBlock): void {
    for (const [at, { column, as }] of columns.entries()) {
      if (as !== 'value') continue;
      const survey = this.get(column) ?? new ColumnSurvey();
      this.set(column, survey);
      survey.add(block, block.vectors[at]);
    }
  }
}

export function isRead({ reads }: Table, column: string, as: Reading): boolean {
  return reads.some((read) => read.column === column && read.as === as);
}

export function segmentColumns({ mentions }: Table): string[] {
  // A path starts with "tables" and the table's name, which may be "by".
  return [...new Set(mentions.filter(({ at }) => at.includes('by', 2)).map(({ column }) => column))];
}

/** The columns that the contract names, without those that are made from a record's key or envelope. */
export function namedColumns({ mentions }: Table): string[] {
  return [...new Set(mentions.map(({ column }) => column))].filter(
    (column) => column !== '' && !column.startsWith('$'),
  );
}

export function isMeasure(table: Table, column: string, survey: Survey): boolean {
  return (
    (survey.get(column)?.isNumeric ?? false) &&
    (isRead(table, column, 'value') || !isRead(table, column, 'key')) &&
    column !== table.rules.time &&
    !segmentColumns(table).includes(column)
  );
}

/** Where no check watches a number or a segment, the drill still strikes one, to show that it goes unseen. */
export function standIns(table: Table, sample: Survey): string[] {
  const variety = (column: string): number => sample.get(column)?.counts.size ?? 0;
  const columns = [...sample.keys()].filter((column) => column !== table.rules.time);
  const measures = columns.filter((column) => isMeasure(table, column, sample));
  const watched = measures.some((column) => isRead(table, column, 'value') || isRead(table, column, 'text'));
  const categories = columns.filter((column) => sample.get(column)?.isCategory);
  // A column with two values is more often a flag than a list of segments.
  const fineness = (column: string): number => (variety(column) > 2 ? variety(column) : MOST_SEGMENTS + 1);
  return [
    ...measures.filter((column) => isRead(table, column, 'text')),
    ...(watched ? [] : measures.sort((a, b) => variety(b) - variety(a)).slice(0, 1)),
    ...(segmentColumns(table).length > 0
      ? []
      : categories.sort((a, b) => fineness(a) - fineness(b)).slice(0, 1)),
  ];
}
