/** The shapes of parsed JSON rows, as the reader of JSON topics finds them. */
import type { RowShape } from '../../core/rows.ts';
import { type Place, Places } from '../json/places.ts';
import { ARRAY, BOOLEAN, LIMITS, NULL_TOKEN, NUMBER, STRING } from '../json/syntax.ts';
import { type Cell, type CellRecord, DEEPEST_NESTING, isRecord } from './source.ts';

export class JsonShapes {
  private readonly places = new Places([], new Map(), '');
  private readonly steps = new Int32Array(LIMITS.shapeFields);
  private stepCount = 0;
  private fieldCount = 0;

  /** Undefined for a row with too many fields. */
  of(record: CellRecord): RowShape | undefined {
    this.places.trim();
    this.stepCount = this.fieldCount = 0;
    return this.visit(record, this.places.root, 0)
      ? this.places.shapeOf(this.steps, this.stepCount)
      : undefined;
  }

  private visit(record: CellRecord, parent: Place, depth: number): boolean {
    for (const name in record) {
      const place = this.places.child(parent, name, ++this.fieldCount > LIMITS.shapeFields);
      if (!place || this.fieldCount > LIMITS.shapeFields || depth > DEEPEST_NESTING) return false;
      const cell = record[name];
      if (!isRecord(cell)) this.steps[this.stepCount++] = place.code + tokenOf(cell);
      else if (!this.visit(cell, place, depth + 1)) return false;
    }
    return true;
  }
}

function tokenOf(cell: Cell): number {
  if (typeof cell === 'string') return STRING;
  if (typeof cell === 'object') return cell === null ? NULL_TOKEN : ARRAY;
  return typeof cell === 'boolean' ? BOOLEAN : NUMBER;
}
