/** Follows column paths down a writer's schema, one level at a time, with the declared schema alongside. */
import { type AvroType, branchesOf, type Field, type MapType, type RecordType } from './model.ts';

/** A column that lies at or below some type. */
export interface Want {
  /** Its index in the plan. */
  readonly column: number;
  /** The path still to follow; undefined once it has arrived. */
  readonly rest: string | undefined;
  /** The same place in the table's declared schema. */
  readonly declared: AvroType | undefined;
}

export interface RecordWants {
  readonly written: Map<Field, Want[]>;
  /** By declared field: those that the writer lacks and that have a default. */
  readonly defaulted: Map<Field, Want[]>;
}

export function wantsOfFields(record: RecordType, wants: readonly Want[]): RecordWants {
  const found: RecordWants = { written: new Map(), defaulted: new Map() };
  for (const { column, rest: path, declared } of wants) {
    if (path === undefined) continue;
    const declaredFields = declared && branchesOf(declared).find((type) => type.kind === 'record')?.fields;
    const own = stepOnPath(record.fields, path);
    const known = fieldOnPath(declaredFields ?? [], path);
    if (own && own.name.length >= (known?.column.length ?? 0)) {
      const same = own.name === known?.column ? known.type : undefined;
      add(found.written, own.field, { column, rest: after(path, own.name), declared: same });
    } else if (known) {
      const want = { column, rest: after(path, known.column), declared: known.type };
      const renamed = record.fields.find(({ name }) => known.aliases.includes(name));
      if (renamed) add(found.written, renamed, want);
      else if (known.default !== undefined) add(found.defaulted, known, want);
    }
  }
  return found;
}

/** A key is the next step of the path where the map's values have parts, and else all that is left. */
export function wantsOfKeys(map: MapType, wants: readonly Want[]): Map<string, Want[]> {
  const hasParts = branchesOf(map.values).some(({ kind }) => kind === 'record' || kind === 'map');
  const found = new Map<string, Want[]>();
  for (const { column, rest: path, declared } of wants) {
    if (path === undefined) continue;
    const key = hasParts ? path.split('.', 1)[0] : path;
    const values = declared && branchesOf(declared).find((type) => type.kind === 'map')?.values;
    add(found, key, { column, rest: after(path, key), declared: values });
  }
  return found;
}

/** Pairs a record with its declared namesake, or with the only candidate when neither side has another. */
export function wantsOfBranch(branch: AvroType, parent: AvroType, wants: readonly Want[]): readonly Want[] {
  if (branch.kind !== 'record') return wants;
  return wants.map((want) => {
    const candidates = want.declared ? recordsIn(want.declared) : [];
    const only = candidates.length === 1 && recordsIn(parent).length === 1 ? candidates[0] : undefined;
    const namesake =
      candidates.find(({ name }) => name === branch.name) ??
      candidates.find(({ name, aliases }) =>
        [name, ...aliases].map(shortName).includes(shortName(branch.name)),
      );
    return { ...want, declared: namesake ?? only };
  });
}

function recordsIn(type: AvroType): RecordType[] {
  return branchesOf(type).filter((branch) => branch.kind === 'record');
}

function shortName(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}

/** The longest name wins, so a field called `a.b` comes before `b` inside `a`. */
function fieldOnPath(fields: readonly Field[], path: string): Field | undefined {
  let best: Field | undefined;
  for (const field of fields) {
    const { column: name } = field;
    if (isAtOrBelow(path, name) && name.length > (best?.column.length ?? -1)) best = field;
  }
  return best;
}

/** A writer that has renamed a field still answers to the names in its `aliases`. */
function stepOnPath(fields: readonly Field[], path: string): { field: Field; name: string } | undefined {
  const named = fieldOnPath(fields, path);
  if (named) return { field: named, name: named.column };
  for (const field of fields) {
    const name = field.aliases.find((alias) => isAtOrBelow(path, alias));
    if (name !== undefined) return { field, name };
  }
  return undefined;
}

export function isAtOrBelow(path: string, parent: string): boolean {
  return path.startsWith(parent) && (path.length === parent.length || path[parent.length] === '.');
}

function after(path: string, step: string): string | undefined {
  return path.length === step.length ? undefined : path.slice(step.length + 1);
}

function add<Key>(groups: Map<Key, Want[]>, key: Key, want: Want): void {
  groups.set(key, [...(groups.get(key) ?? []), want]);
}
