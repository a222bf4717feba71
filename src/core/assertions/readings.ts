/** Columns read as measurements: in a unit, as instants, or grouped by a key. */
import { createCells, isNumber, type Operand } from '../expression/cells.ts';
import { extendFingerprint } from '../fingerprint.ts';
import { LABEL, NULL, type RowBlock, type RowShape, TIME_TEXT } from '../rows.ts';
import { own } from './declarations.ts';
import type { Site } from './kind.ts';
import { conversion } from './units.ts';

/** The writer's schema comes first, since it describes the very row. */
export function unitOf(
  { table }: Site,
  column: string,
  shape: Pick<RowShape, 'units'> | undefined,
): string | undefined {
  return shape?.units?.get(column) ?? own(table.declared.units, column);
}

/** What turns a row's number into `unit`: undefined where the column has no unit, and NaN for a wrong one. */
export function scaleTo(
  site: Site,
  column: string,
  unit: string,
): (shape: RowShape | undefined) => number | undefined {
  let last: { units: RowShape['units']; scale: number | undefined } | undefined;
  return (shape) => {
    if (!last || last.units !== shape?.units) {
      const given = unitOf(site, column, shape);
      last = {
        units: shape?.units,
        scale: given === undefined ? undefined : (conversion(given, unit) ?? Number.NaN),
      };
    }
    return last.scale;
  };
}

/** A row's number in `unit`, which a column with no unit is taken to be in. NaN if it has none. */
export function measured(site: Site, column: string, unit: string): (block: RowBlock, row: number) => number {
  const vector = site.read(column, 'value');
  const scaleOf = scaleTo(site, column, unit);
  return ({ vectors, shapes }, row) => {
    const { kinds, numbers } = vectors[vector];
    return isNumber(kinds[row]) ? numbers[row] * (scaleOf(shapes[row]) ?? 1) : Number.NaN;
  };
}

/** Numbers as they are, and times written as text as TIME_TEXT. Other text stays a label. */
export function instants(site: Site, column: string): Operand {
  const values = site.cells(column, 'instant');
  if (column !== site.table.declared.time) return values;
  // The table's time column may be in any spelling that the scanners know.
  const times = site.cells(column, 'time');
  const out = createCells();
  return (selected) => {
    const cells = values(selected);
    if (cells.labels.length === 0) return cells;
    const { numbers: epochMs } = times(selected);
    for (let at = selected.from; at < selected.to; at++) {
      const row = selected.rows[at];
      const isTime = cells.kinds[row] === LABEL && !Number.isNaN(epochMs[row]);
      out.kinds[row] = isTime ? TIME_TEXT : cells.kinds[row];
      out.numbers[row] = isTime ? epochMs[row] : cells.numbers[row];
    }
    return out;
  };
}

const words = new Int32Array(2);

/**
 * Numbers the group that a row belongs to, from 53 bits of its key's fingerprint. NaN if a part is null.
 * `lane` keeps groups apart, such as those of two partitions.
 */
export function groupsBy(
  site: Site,
  columns: readonly string[],
): (block: RowBlock, row: number, lane: number) => number {
  const parts = columns.map((column) => site.read(column, 'key'));
  if (parts.length === 0) return (_block, _row, lane) => lane;
  return ({ vectors }, row, lane) => {
    words[0] = 0;
    words[1] = lane;
    for (const part of parts) {
      const { kinds, keys } = vectors[part];
      if (kinds[row] === NULL) return Number.NaN;
      extendFingerprint(words, 0, keys[row * 2], keys[row * 2 + 1]);
    }
    return (words[0] >>> 11) * 2 ** 32 + (words[1] >>> 0);
  };
}
