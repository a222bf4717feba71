import { nameFields, typeNamer } from '../../src/codecs/files/avro-names.ts';
import { KIND, type Shape } from './shape.ts';

/** Avro JSON for a table's rows. Every field may be null. */
export function schemaOf(table: string, shape: Shape): unknown {
  const nameType = typeNamer();

  function record(name: string, fields: ReadonlyMap<string, Shape>): unknown {
    const parts = [...fields.values()];
    return {
      type: 'record',
      name: nameType(name),
      fields: nameFields([...fields.keys()]).map(({ name: legal, ...original }, at) => ({
        name: legal,
        type: union(`${name}_${legal}`, parts[at]),
        default: null,
        ...original,
      })),
    };
  }

  function union(name: string, { kinds, items, fields, values }: Shape): unknown[] {
    const branches = scalarTypes(kinds);
    if (items) branches.push({ type: 'array', items: union(name, items) });
    if (values) branches.push({ type: 'map', values: union(name, values) });
    if (fields) branches.push(record(name, fields));
    return ['null', ...(branches.length > 0 ? branches : ['string'])];
  }

  return record(table, shape.fields ?? new Map());
}

function scalarTypes(seen: number): unknown[] {
  let kinds = seen & KIND.verbatim ? KIND.string : seen;
  if (kinds & KIND.booleanText) kinds |= kinds === KIND.booleanText ? KIND.boolean : KIND.string;
  const types: unknown[] = [];
  if (kinds & KIND.boolean) types.push('boolean');
  if (kinds & KIND.timestamp) types.push({ type: 'long', logicalType: 'timestamp-millis' });
  if (kinds & KIND.bigLong || (kinds & KIND.long && !(kinds & KIND.double))) types.push('long');
  if (kinds & KIND.double) types.push('double');
  if (kinds & KIND.string) types.push('string');
  return types;
}
