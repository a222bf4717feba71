/**
 * The shapes of JSON rows. Where many fields may be null, nearly every row has a shape of its own, so it is kept
 * as numbers and its map of fields is made only when asked for.
 */
import type { RowShape, ShapeCodes } from './rows.ts';

/** A step is the index of a path, shifted by this, plus the index of a type. */
export const TYPE_BITS = 3;
const TYPE_NAMES = ['', 'string', 'number', 'boolean', 'array'];

export function fieldOf({ paths }: ShapeCodes, step: number): [path: string, type: string] {
  return [paths[step >> TYPE_BITS], TYPE_NAMES[step & ((1 << TYPE_BITS) - 1)]];
}

export function codedShape(codes: ShapeCodes): RowShape {
  let fields: Map<string, string> | undefined;
  const shape = {
    version: null,
    get fields() {
      fields ??= new Map(Array.from(codes.steps, (step) => fieldOf(codes, step)));
      return fields;
    },
  };
  // Hidden from copies, which may change the fields.
  return Object.defineProperty(shape, 'codes', { value: codes });
}
