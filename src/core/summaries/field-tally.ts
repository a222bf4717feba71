/** Opens many shapes into their fields at once. */
import { fieldOf } from '../coded-shape.ts';
import type { ShapeCodes } from '../rows.ts';
import type { FieldSightings, Sighting, WindowFields } from './fields.ts';

interface Field {
  readonly types: Map<string, Sighting>;
  rows: number;
  /** How many sightings from the first have all had it, and the last one that did. */
  run: number;
  last: number;
}

interface TypedField {
  readonly field: Field;
  readonly type: string;
  sighting: Sighting | undefined;
}

export function tallyFields(unordered: Iterable<Sighting>): WindowFields {
  const sightings = [...unordered].sort((a, b) => a.partition - b.partition || a.offset - b.offset);
  const fields = new Map<string, Field>();
  const byStep = new Map<ShapeCodes['paths'], TypedField[]>();

  function find([path, type]: [string, string]): TypedField {
    const field = fields.get(path) ?? { types: new Map(), rows: 0, run: 0, last: -1 };
    fields.set(path, field);
    return { field, type, sighting: undefined };
  }

  function count(typed: TypedField, at: number): void {
    const { field, type } = typed;
    if (field.last === at) return;
    const { rows } = sightings[at];
    field.last = at;
    field.rows += rows;
    if (field.run === at) field.run++;
    if (!typed.sighting) {
      typed.sighting = field.types.get(type) ?? { ...sightings[at], rows: 0 };
      field.types.set(type, typed.sighting);
    }
    typed.sighting.rows += rows;
  }

  let total = 0;
  for (const [at, { rows, shape }] of sightings.entries()) {
    total += rows;
    const { codes } = shape;
    if (!codes) {
      for (const entry of shape.fields) count(find(entry), at);
      continue;
    }
    const known = byStep.get(codes.paths) ?? [];
    byStep.set(codes.paths, known);
    // Backwards, since the last of a repeated path counts.
    for (let index = codes.steps.length - 1; index >= 0; index--) {
      const step = codes.steps[index];
      known[step] ??= find(fieldOf(codes, step));
      count(known[step], at);
    }
  }

  const finish = ({ types, rows, run }: Field): FieldSightings => ({
    types,
    absent: rows < total ? { ...sightings[run], rows: total - rows } : undefined,
  });
  return {
    all: sightings[0] && { ...sightings[0], rows: total },
    fields: new Map([...fields].map(([path, field]) => [path, finish(field)])),
  };
}
