/** What accidents do to a take. Each may change the take that it is given, which is a copy. */
import type { Recording } from '../backtest/playback.ts';
import { pickRows, rowsWhere, type Span, type Take } from '../backtest/take.ts';
import { eventTimes } from '../engine/neighbours.ts';
import {
  BLOCK_ROWS,
  DECODED,
  LABEL,
  NULL,
  NUMERIC_TEXT,
  PRESENT,
  type Reading,
  type RowShape,
  type Vector,
} from '../rows.ts';
import type { Grid } from '../time/grid.ts';
import { type Cell, cellAt } from './survey.ts';

/** The table that is struck, and when. */
export interface Site extends Span {
  readonly recording: Recording;
}

export type Damage = (take: Take, site: Site) => Take[];

/** The readings under which a number keeps its value. */
const NUMERIC: readonly Reading[] = ['value', 'text', 'flag', 'instant'];

/** Its multiples spread evenly, so that even a few rows hold close to the share that is asked for. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** A smaller share strikes some of the rows that a larger one does, however the records are cut into takes. */
function strikes({ partition, block, places }: Take, { fromMs, toMs }: Span, share: number) {
  return (row: number): boolean => {
    const turns = block.offsets[row] * GOLDEN + partition * Math.SQRT2;
    return (
      turns - Math.floor(turns) < share &&
      places[row] >= fromMs &&
      places[row] < toMs &&
      block.states[row] === DECODED
    );
  };
}

function struckRows(take: Take, site: Site, share: number): number[] {
  return rowsWhere(take, strikes(take, site, share));
}

function without(take: Take, goes: (row: number) => boolean): Take[] {
  const kept = rowsWhere(take, (row) => !goes(row));
  return kept.length === 0 ? [] : [kept.length === take.block.count ? take : pickRows(take, kept)];
}

function vectorsOf({ block }: Take, { recording }: Site, column: string, ...readings: Reading[]): Vector[] {
  return block.vectors.filter((_, at) => {
    const read = recording.columns[at];
    return read.column === column && (readings.length === 0 || readings.includes(read.as));
  });
}

export function dropRows(share: number): Damage {
  return (take, site) => without(take, strikes(take, site, share));
}

/** A fraction of a window is taken from its end, since rows that bear only their day all lie at its start. */
export function stopFor(grid: Grid, windows: number): Damage {
  return (take, site) => {
    const toMs = grid.startOf(grid.indexOf(site.fromMs) + Math.ceil(windows));
    const fromMs = windows < 1 ? toMs - (toMs - site.fromMs) * windows : site.fromMs;
    return without(take, (row) => take.places[row] >= fromMs && take.places[row] < toMs);
  };
}

export function dropSegment(column: string, segment: Cell): Damage {
  return (take, site) => {
    const [vector] = vectorsOf(take, site, column, 'value');
    const struck = strikes(take, site, 1);
    return vector ? without(take, (row) => struck(row) && cellAt(vector, row) === segment) : [take];
  };
}

/** The rows come just after their window has closed. */
export function delayRows(share: number): Damage {
  return (take, site) => {
    const { table, timeVector } = site.recording;
    const { grid, rules } = table;
    const arrivals = eventTimes(take.block, timeVector);
    for (const row of struckRows(take, site, share)) {
      take.places[row] = grid.startOf(grid.indexOf(take.places[row]) + 1);
      // Booking is over, so this time now only tells a child from when the row's key counts.
      arrivals[row] = take.places[row] + rules.graceMs;
    }
    return [take];
  };
}

export function repeatRows(share: number): Damage {
  return (take, site) => {
    const struck = strikes(take, site, share);
    const rows: number[] = [];
    for (let row = 0; row < take.block.count; row++) {
      rows.push(row);
      if (struck(row)) rows.push(row);
    }
    const parts = [rows.slice(0, BLOCK_ROWS), rows.slice(BLOCK_ROWS)];
    return parts.filter((part) => part.length > 0).map((part) => pickRows(take, part));
  };
}

export function nullColumn(column: string, share: number): Damage {
  return (take, site) => {
    const rows = struckRows(take, site, share);
    for (const { kinds, numbers } of vectorsOf(take, site, column)) {
      for (const row of rows) kinds[row] = NULL;
      if (numbers.length > 0) for (const row of rows) numbers[row] = Number.NaN;
    }
    if (column === site.recording.table.rules.time) for (const row of rows) take.times[row] = Number.NaN;
    return [take];
  };
}

type Field = [path: string, type: string];

/** Like a scanner, it hands out one object for rows that are alike. */
function reshaper(
  column: string,
  change: (field: Field) => Field,
): (take: Take, rows: readonly number[]) => void {
  const changed = new Map<RowShape, RowShape>();
  return ({ block: { shapes } }, rows) => {
    for (const row of rows) {
      const shape = shapes[row];
      if (!shape?.fields.has(column)) continue;
      if (!changed.has(shape)) {
        const fields = new Map(
          [...shape.fields].map((field) => (field[0] === column ? change(field) : field)),
        );
        changed.set(shape, {
          ...shape,
          fields,
          version: shape.version === null ? null : "the drill's version",
        });
      }
      shapes[row] = changed.get(shape);
    }
  };
}

export function renameField(column: string, share: number): Damage {
  const reshape = reshaper(column, ([path, type]) => [`${path}_v2`, type]);
  const blank = nullColumn(column, share);
  return (take, site) => {
    reshape(take, struckRows(take, site, share));
    return blank(take, site);
  };
}

/** Where rows have types, 12 becomes "12". CSV has none, so there it becomes '12, which is no number. */
export function spellNumbers(column: string, share: number): Damage {
  const reshape = reshaper(column, ([path, type]) => [path, type && 'string']);
  return (take, site) => {
    const rows = struckRows(take, site, share);
    const exact = vectorsOf(take, site, column, 'text');
    for (const vector of vectorsOf(take, site, column, ...NUMERIC)) {
      const { kinds, numbers, labels } = vector;
      const known = new Map<string, number>();
      for (const row of rows) {
        if (kinds[row] !== PRESENT) continue;
        const untyped = take.block.shapes[row]?.fields.get(column) === '';
        kinds[row] = untyped || exact.includes(vector) ? LABEL : NUMERIC_TEXT;
        if (kinds[row] !== LABEL) continue;
        const label = untyped ? `'${numbers[row]}` : String(numbers[row]);
        numbers[row] = known.get(label) ?? labels.push(label) - 1;
        known.set(label, numbers[row]);
      }
    }
    reshape(take, rows);
    return [take];
  };
}

/** Whole numbers stay whole, or a check on their type would seem to have caught the change. */
export function changeNumbers(column: string, factor: number, offset: number, isWhole = false): Damage {
  return (take, site) => {
    const rows = struckRows(take, site, 1);
    for (const { kinds, numbers } of vectorsOf(take, site, column, ...NUMERIC)) {
      for (const row of rows) {
        if (kinds[row] !== PRESENT && kinds[row] !== NUMERIC_TEXT) continue;
        const changed = numbers[row] * factor + offset;
        numbers[row] = isWhole ? Math.round(changed) : changed;
      }
    }
    return [take];
  };
}

/** The rows refer to keys that no table has. */
export function strayKeys(column: string, share: number): Damage {
  return (take, site) => {
    const rows = struckRows(take, site, share);
    for (const { keys } of vectorsOf(take, site, column, 'key'))
      for (const row of rows) keys[row * 2] ^= 0x2545f491;
    return [take];
  };
}
