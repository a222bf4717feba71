import { COLUMN_PROPERTY } from '../../src/codecs/avro/model.ts';
import { KIND, type Shape } from './shape.ts';

const LEGAL_NAME = /^[A-Za-z_]\w*$/;
/** A record may not be named after a primitive type. */
const PRIMITIVE_NAME = /^(null|boolean|int|long|float|double|bytes|string)$/;

/** Avro JSON for a table's rows. Every field may be null. */
export function schemaOf(table: string, shape: Shape): unknown {
  const typeNames = new Set<string>();

  function record(name: string, fields: ReadonlyMap<string, Shape>): unknown {
    const fieldNames = new Set([...fields.keys()].filter((column) => LEGAL_NAME.test(column)));
    return {
      type: 'record',
      name: claim(name.replace(PRIMITIVE_NAME, '$1_row'), typeNames),
      fields: [...fields].map(([column, part]) => {
        const legal = LEGAL_NAME.test(column) ? column : claim(legalName(column), fieldNames);
        const original = legal === column ? {} : { [COLUMN_PROPERTY]: column };
        return { name: legal, type: union(`${name}_${legal}`, part), default: null, ...original };
      }),
    };
  }

  function union(name: string, { kinds, items, fields, values }: Shape): unknown[] {
    const branches = scalarTypes(kinds);
    if (items) branches.push({ type: 'array', items: union(name, items) });
    if (values) branches.push({ type: 'map', values: union(name, values) });
    if (fields) branches.push(record(name, fields));
    return ['null', ...(branches.length > 0 ? branches : ['string'])];
  }

  return record(legalName(table), shape.fields ?? new Map());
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

function legalName(text: string): string {
  const name = text.normalize('NFKD').replace(/\p{M}/gu, '').replace(/\W+/g, '_');
  return LEGAL_NAME.test(name) ? name : `_${name}`;
}

function claim(name: string, taken: Set<string>): string {
  let free = name;
  for (let copy = 2; taken.has(free); copy++) free = `${name}_${copy}`;
  taken.add(free);
  return free;
}
