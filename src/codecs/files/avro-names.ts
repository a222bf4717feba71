/** Names for schemas that are made from a file's own column names. */
import { COLUMN_PROPERTY, isJsonObject } from '../avro/model.ts';
import { foldName } from './source.ts';

const LEGAL_NAME = /^[A-Za-z_]\w*$/;
/** A record may not be named after a primitive type. */
const PRIMITIVE_NAME = /^(null|boolean|int|long|float|double|bytes|string)$/;

/** Returns a function that gives each type of one schema a legal name of its own. */
export function typeNamer(): (wish: string) => string {
  const taken = new Set<string>();
  return (wish) => claim(legalName(wish).replace(PRIMITIVE_NAME, '$1_row'), taken);
}

/** The naming attributes of a record's fields. A name that Avro forbids is respelled, and kept in a property. */
export function nameFields(columns: readonly string[]): { name: string; [COLUMN_PROPERTY]?: string }[] {
  const taken = new Set(columns.filter((column) => LEGAL_NAME.test(column)));
  return columns.map((column) =>
    LEGAL_NAME.test(column)
      ? { name: column }
      : { name: claim(legalName(column), taken), [COLUMN_PROPERTY]: column },
  );
}

/** What is left of each path that leads into the column; '' for one that ends at it. */
export function pathsInto(column: string, paths: readonly string[]): string[] {
  const steps = column.split('.').length;
  return paths
    .map((path) => path.split('.'))
    .filter((path) => foldName(path.slice(0, steps).join('.')) === foldName(column))
    .map((path) => path.slice(steps).join('.'));
}

/** The schema, with the contract's spelling on each field that differs from it only in letter case or spaces. */
export function respellFields(schema: unknown, wanted: readonly string[]): unknown {
  if (wanted.length === 0) return schema;
  if (Array.isArray(schema)) return schema.map((branch) => respellFields(branch, wanted));
  if (!isJsonObject(schema) || !Array.isArray(schema.fields)) return schema;
  const columns: string[] = schema.fields.map((field) => String(field[COLUMN_PROPERTY] ?? field.name));
  const fields = schema.fields.map((field, at) => {
    const own = columns[at];
    const spellings = wanted
      .filter((path) => pathsInto(own, [path]).length > 0)
      .map((path) => path.split('.', own.split('.').length).join('.'));
    const free = spellings.includes(own) ? undefined : spellings.find((name) => !columns.includes(name));
    if (free !== undefined) columns[at] = free;
    const type = respellFields(field.type, pathsInto(own, wanted).filter(Boolean));
    return { ...field, type, ...(free !== undefined && { [COLUMN_PROPERTY]: free }) };
  });
  return { ...schema, fields };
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
