/** One schema object on its way to being a table. */
import type { Path } from '../checks/check.ts';
import type { Severity } from '../events.ts';
import type { Property, SchemaObject } from './document.ts';

/** A rule of the file that no check enforces, or enforces only in part. */
export interface Unenforced {
  /** Absent for a rule on the whole contract. */
  readonly table?: string;
  readonly column?: string;
  readonly rule: string;
  readonly why: string;
  /** The place in the file. */
  readonly at: Path;
}

export interface Column {
  /** As in the data, with dots for nested ones. */
  readonly name: string;
  /** By the standard's own names and ids, which references use. */
  readonly logicalPath: string;
  readonly idPath: string;
  readonly property: Property;
  readonly at: Path;
  /** Whether it and everything above it is required. */
  readonly required: boolean;
  readonly inArray: boolean;
}

export class Draft {
  readonly name: string;
  readonly columns: readonly Column[];
  /** Everything but `assert`. */
  readonly settings: Record<string, unknown> = {};
  readonly assertions: { that: string; severity: Severity; at: Path }[] = [];
  /** The columns that its assertions read. */
  readonly used = new Set<Column>();

  constructor(
    readonly object: SchemaObject,
    readonly at: Path,
    private readonly unenforced: Unenforced[],
  ) {
    this.name = object.name.replace(/[^\w.-]+/g, '_');
    this.columns = [...columnsOf(object.properties, [...at, 'properties'], undefined)];
  }

  find(path: string): Column | undefined {
    const usable = this.columns.filter(({ inArray }) => !inArray);
    return usable.find(({ logicalPath }) => logicalPath === path) ?? usable.find(({ name }) => name === path);
  }

  assert(that: string, columns: readonly Column[], at: Path, severity: Severity = 'S2'): void {
    for (const column of columns) this.used.add(column);
    const same = this.assertions.find((known) => known.that === that);
    if (!same) this.assertions.push({ that, severity, at });
    else if (severity > same.severity) same.severity = severity;
  }

  skip(rule: string, why: string, at: Path, column?: Column): undefined {
    this.unenforced.push({ table: this.name, ...(column && { column: column.name }), rule, why, at });
  }
}

export const quoted = (...columns: readonly Column[]): string =>
  columns.map(({ name }) => JSON.stringify(name)).join(', ');

function* columnsOf(
  properties: readonly Property[],
  at: Path,
  parent: Column | undefined,
): Generator<Column> {
  const below = (above: string | undefined, own: string): string =>
    above === undefined ? own : `${above}.${own}`;
  for (const [index, property] of properties.entries()) {
    const { name = '', physicalName = name, id = name, required = false } = property;
    yield* withChildren({
      name: below(parent?.name, physicalName),
      logicalPath: below(parent?.logicalPath, name),
      idPath: below(parent?.idPath, id),
      property,
      at: [...at, index],
      required: required && (parent?.required ?? true),
      inArray: parent?.inArray ?? false,
    });
  }
}

function* withChildren(column: Column): Generator<Column> {
  const { property, at, name } = column;
  yield column;
  yield* columnsOf(property.properties, [...at, 'properties'], column);
  if (property.items)
    yield* withChildren({
      ...column,
      name: `${name}[]`,
      property: property.items,
      at: [...at, 'items'],
      inArray: true,
    });
}
