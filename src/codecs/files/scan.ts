/** Turns a file's rows into blocks. */
import { JSONStringify } from 'json-with-bigint';
import { fingerprintNumber, fingerprintText } from '../../core/fingerprint.ts';
import {
  BLOCK_ROWS,
  createBlock,
  DECODED,
  LABEL,
  NULL,
  NUMERIC_TEXT,
  PRESENT,
  type Reading,
  type RowBlock,
  type ScanPlan,
  UNDECODABLE,
  type Vector,
} from '../../core/rows.ts';
import { Zone } from '../../core/time/zone.ts';
import { plainDecimal } from '../plain-decimal.ts';
import type { Cell, FileOptions, RowCursor, RowSource } from './source.ts';
import { forEachRow, Spelling } from './spelling.ts';

/** Whether a cell is null or one of `file.nullValues`. */
export function nullTest({ nullValues = [] }: FileOptions): (cell: Cell) => boolean {
  if (nullValues.length === 0) return (cell) => cell === null;
  const texts = new Set(nullValues);
  return (cell) => cell === null || (typeof cell !== 'object' && texts.has(String(cell)));
}

export function cellText(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  // In full, as a fingerprint spells it.
  if (typeof cell === 'number' && Number.isInteger(cell) && !Number.isSafeInteger(cell))
    return String(BigInt(cell));
  return typeof cell === 'object' ? JSONStringify(cell) : String(cell);
}

/** Longer text is no plain decimal. */
const numeral = Buffer.alloc(512);

function numericText(text: string): number {
  // Nearly every category starts with a letter, and is spared the copy.
  return text.charCodeAt(0) > 0x39 ? Number.NaN : plainDecimal(numeral, 0, numeral.write(text));
}

class VectorWriter {
  private readonly labelIndexes = new Map<string, number>();

  constructor(
    readonly field: number,
    private readonly reading: Reading,
    private readonly vector: Vector,
    private readonly spelling: Spelling,
    private readonly isUntyped: boolean,
  ) {}

  write(cell: Cell, at: number, line: number): void {
    const { vector, reading } = this;
    vector.kinds[at] = cell === null ? NULL : PRESENT;
    if (reading === 'time') vector.numbers[at] = this.spelling.time(cell, line);
    else if (cell === null || reading === 'presence') return;
    else if (reading !== 'key') this.writeValue(cell, at, line);
    else if (typeof cell === 'number') fingerprintNumber(cell, vector.keys, at * 2);
    else fingerprintText(cellText(cell), vector.keys, at * 2);
  }

  reset(): void {
    this.labelIndexes.clear();
    this.vector.labels.length = 0;
  }

  private writeValue(cell: Cell, at: number, line: number): void {
    const { vector } = this;
    let number = typeof cell === 'number' || typeof cell === 'bigint' ? Number(cell) : Number.NaN;
    const mayBeNumber = typeof cell === 'string' && this.reading === 'value';
    if (this.isUntyped && mayBeNumber && !this.labelIndexes.has(cell)) {
      number = this.spelling.number(cell, line);
    }
    if (Number.isNaN(number) && mayBeNumber) {
      number = numericText(cell);
      if (!Number.isNaN(number)) vector.kinds[at] = NUMERIC_TEXT;
    }
    if (Number.isNaN(number)) {
      const label = cellText(cell);
      number = this.labelIndexes.get(label) ?? vector.labels.push(label) - 1;
      this.labelIndexes.set(label, number);
      vector.kinds[at] = LABEL;
    }
    vector.numbers[at] = number;
  }
}

export async function scanRows(
  source: RowSource,
  options: FileOptions,
  plan: ScanPlan,
  onBlock: (block: RowBlock) => void,
  onBytes?: (done: number) => void,
): Promise<void> {
  if (source.typed) return source.typed.scan(plan, onBlock, onBytes);
  const block = createBlock(plan);
  const zone = Zone.named(plan.timezone);
  const isNull = nullTest(options);
  const writers = plan.columns.map(({ column, as }, at) => {
    const spelling = new Spelling(source, column, options, zone);
    return new VectorWriter(source.locate(column), as, block.vectors[at], spelling, !!source.delimiter);
  });

  function flush(): void {
    block.timestamps.fill(Number.NaN);
    onBlock(block);
    block.count = 0;
    block.faults.clear();
    for (const writer of writers) writer.reset();
  }

  function add(row: RowCursor): void {
    const at = block.count;
    block.offsets[at] = row.line;
    block.states[at] = row.fault ? UNDECODABLE : DECODED;
    block.shapes[at] = row.fault ? undefined : row.shape?.();
    if (row.fault) block.faults.set(at, row.fault);
    else {
      for (const writer of writers) {
        const integer = row.plainInteger?.(writer.field) ?? Number.NaN;
        const cell = Number.isNaN(integer) ? row.cell(writer.field) : integer;
        writer.write(isNull(cell) ? null : cell, at, row.line);
      }
    }
    if (++block.count === BLOCK_ROWS) flush();
  }

  await forEachRow(source, add, { onBytes });
  if (block.count > 0) flush();
}
