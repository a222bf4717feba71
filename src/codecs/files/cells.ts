import { JSONStringify } from 'json-with-bigint';
import type { Cell, FileOptions } from './source.ts';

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
