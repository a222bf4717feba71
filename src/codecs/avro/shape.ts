/** A schema as a flat list of leaves. */
import type { RowShape } from '../../core/rows.ts';
import { MAX_LISTED, MAX_LISTED_DEPTH } from './columns.ts';
import { type AvroType, branchesOf, UNITS_PER_MS } from './model.ts';

export interface Leaves {
  /** By dotted path: the types that a value may have there, apart from null and records that are opened. */
  readonly types: Map<string, AvroType[]>;
  /** By earlier path, the present one. */
  readonly aliases: Map<string, string>;
  /** The paths of fields with a default other than null. */
  readonly defaulted: Set<string>;
  readonly units: Map<string, string>;
}

/** A record that repeats inside itself, or lies past the limits on listing, is a leaf. */
export function leavesOf(root: AvroType): Leaves {
  const leaves: Leaves = { types: new Map(), aliases: new Map(), defaulted: new Set(), units: new Map() };
  const parents = new Set<AvroType>();
  let visits = 0;
  const visit = (type: AvroType, path: string, earlierPaths: readonly string[]): void => {
    const here: AvroType[] = [];
    let isOpened = false;
    for (const branch of branchesOf(type)) {
      const isFull = ++visits > MAX_LISTED || parents.size >= MAX_LISTED_DEPTH;
      if (branch.kind !== 'record' || branch.isDecimal || parents.has(branch) || isFull) {
        if (branch.kind !== 'null') here.push(branch);
        continue;
      }
      isOpened = true;
      parents.add(branch);
      for (const field of branch.fields) {
        if ((field.default ?? null) !== null) leaves.defaulted.add(join(path, field.column));
        const unit = field.unit ?? branchesOf(field.type).map(timeUnit).find(Boolean);
        if (unit !== undefined) leaves.units.set(join(path, field.column), unit);
        const renamed = field.aliases.map((alias) => join(path, alias));
        const moved = earlierPaths.map((earlier) => join(earlier, field.column));
        visit(field.type, join(path, field.column), [...renamed, ...moved].slice(0, MAX_ALIASES));
      }
      parents.delete(branch);
    }
    if (isOpened && here.length === 0) return;
    leaves.types.set(path, [...(leaves.types.get(path) ?? []), ...here]);
    for (const earlier of earlierPaths) leaves.aliases.set(earlier, path);
  };
  visit(root, '', []);
  return leaves;
}

const MAX_ALIASES = 16;

function join(parent: string, name: string): string {
  return parent === '' ? name : `${parent}.${name}`;
}

/** Of the fields whose paths start with `prefix`, which is cut off. */
export function shapeOf(
  version: string,
  writer: AvroType,
  declared: AvroType | undefined,
  prefix: string,
): RowShape {
  const inside = (path: string) => path.startsWith(prefix) && path !== '';
  const { types, aliases: own, units: written } = leavesOf(writer);
  const fields = new Map<string, string>();
  for (const [path, branches] of types) {
    if (inside(path))
      fields.set(path.slice(prefix.length), [...new Set(branches.map(typeName))].sort().join('|'));
  }
  const known = declared && leavesOf(declared);
  const renamed = [...own, ...(known?.aliases ?? [])].filter(([, present]) => types.has(present));
  const filledIn = [...(known?.defaulted ?? [])].filter((path) => !types.has(path));
  const aliases = [...renamed.map(([earlier]) => earlier), ...filledIn]
    .filter(inside)
    .map((path) => path.slice(prefix.length));
  const units = [...(known?.units ?? []), ...written]
    .filter(([path]) => inside(path))
    .map(([path, unit]) => [path.slice(prefix.length), unit] as const);
  return {
    version,
    fields,
    ...(aliases.length > 0 && { aliases: new Set(aliases) }),
    ...(units.length > 0 && { units: new Map(units) }),
  };
}

function timeUnit(type: AvroType): string | undefined {
  const logical = 'logical' in type ? type.logical : undefined;
  if (logical?.name === 'date') return 'd';
  return logical && 'unitsPerMs' in logical
    ? ['ms', 'us', 'ns'][Math.log10(logical.unitsPerMs) / 3]
    : undefined;
}

function typeName(type: AvroType): string {
  if (type.kind === 'record' && type.isDecimal) return 'decimal';
  const logical = 'logical' in type ? type.logical : undefined;
  if (!logical) return type.kind;
  if (!('unitsPerMs' in logical)) return logical.name;
  const [unit] = Object.entries(UNITS_PER_MS).find(([, units]) => units === logical.unitsPerMs) ?? [];
  if (logical.name === 'time-of-day') return `time-${unit}`;
  return `${logical.local ? 'local-' : ''}timestamp-${unit}`;
}
