import { NUMERIC_TEXT, type RowShape } from '../rows.ts';
import { tallyFields } from './field-tally.ts';
import type { SummaryKind } from './summary.ts';

/** Fields past this are not followed, as happens when a JSON object is used as a map. */
export const MAX_FIELDS = 2000;

/** Rows that have something in common, and the first of them by partition, then offset. */
export interface Sighting {
  rows: number;
  partition: number;
  offset: number;
  shape: RowShape;
}

export interface FieldSightings {
  readonly types: Map<string, Sighting>;
  /** The rows that lack it. */
  absent: Sighting | undefined;
}

export interface WindowFields {
  all: Sighting | undefined;
  /** Complete while it has at most MAX_FIELDS entries. */
  readonly fields: Map<string, FieldSightings>;
}

export function together(a: Sighting | undefined, b: Sighting): Sighting;
export function together(a: Sighting | undefined, b: Sighting | undefined): Sighting | undefined;
export function together(a: Sighting | undefined, b: Sighting | undefined): Sighting | undefined {
  if (!a || !b) return a ?? b;
  const first = (a.partition - b.partition || a.offset - b.offset) < 0 ? a : b;
  return { rows: a.rows + b.rows, partition: first.partition, offset: first.offset, shape: first.shape };
}

/** The fields and types of a window's rows. `valueVectors` is asked once rows come, when the plan is complete. */
export function windowFields(valueVectors: () => readonly number[]): SummaryKind<WindowShapes> {
  let vectors: readonly number[] | undefined;
  return {
    create: () => new WindowShapes(),
    add(summary, { partition, block, rows, from, to }) {
      const { shapes, offsets } = block;
      for (let start = from, at = from; start < to; start = at) {
        const shape = shapes[rows[start]];
        while (at < to && shapes[rows[at]] === shape) at++;
        if (shape) summary.add(shape, at - start, partition, offsets[rows[start]]);
      }
      vectors ??= valueVectors();
      for (const vector of vectors) {
        const { kinds } = block.vectors[vector];
        let converted = 0;
        for (let at = from; at < to; at++) converted += +(kinds[rows[at]] === NUMERIC_TEXT);
        summary.conversions += converted;
      }
    },
    merge: (into, other) => into.merge(other),
  };
}

const WAITING_SHAPES = 256;

/** Counts rows by shape, and opens shapes into fields only when there are many: most windows have one. */
export class WindowShapes {
  /** Values that were used as numbers although they were typed as text. */
  conversions = 0;
  private readonly waiting = new Map<RowShape, Sighting>();
  private opened: WindowFields | undefined;

  add(shape: RowShape, rows: number, partition: number, offset: number): void {
    const known = this.waiting.get(shape);
    if (known && (known.partition - partition || known.offset - offset) < 0) known.rows += rows;
    else this.waiting.set(shape, { rows: rows + (known?.rows ?? 0), partition, offset, shape });
    if (this.waiting.size >= WAITING_SHAPES) this.open();
  }

  merge(other: WindowShapes): void {
    this.conversions += other.conversions;
    for (const { shape, rows, partition, offset } of other.waiting.values())
      this.add(shape, rows, partition, offset);
    if (other.opened) this.absorb(other.opened);
  }

  open(): WindowFields {
    if (this.waiting.size > 0) this.absorb(tallyFields(this.waiting.values()));
    this.waiting.clear();
    return this.opened ?? { all: undefined, fields: new Map() };
  }

  private absorb(other: WindowFields): void {
    this.opened ??= { all: undefined, fields: new Map() };
    const { fields, all } = this.opened;
    for (const [path, field] of fields) {
      if (!other.fields.has(path)) field.absent = together(field.absent, other.all);
    }
    for (const [path, { types, absent }] of other.fields) {
      const field = fields.get(path) ?? { types: new Map<string, Sighting>(), absent: all };
      if (fields.size <= MAX_FIELDS) fields.set(path, field);
      field.absent = together(field.absent, absent);
      for (const [type, sighting] of types) field.types.set(type, together(field.types.get(type), sighting));
    }
    this.opened.all = together(all, other.all);
  }
}
