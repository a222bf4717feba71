import { nullTest } from '../../src/codecs/files/cells.ts';
import { openRowSource } from '../../src/codecs/files/formats.ts';
import type { Cell, FileOptions, RowSource } from '../../src/codecs/files/source.ts';
import { DEEPEST_NESTING, fileError } from '../../src/codecs/files/source.ts';
import { Spelling } from '../../src/codecs/files/spelling.ts';
import type { Reading } from '../../src/core/rows.ts';
import { Zone } from '../../src/core/time/zone.ts';
import type { FileTable } from './table.ts';

export interface OpenFile {
  readonly source: RowSource;
  readonly options: FileOptions;
  readonly zone: Zone;
  readonly isNull: (cell: Cell) => boolean;
  /** Whether a declared schema asks for each conversion, so that a doubtful one is an error. */
  readonly isDeclared: boolean;
}

/** A position in one file's rows: the whole row, a column, or something nested in one. */
export class Place {
  isKey = false;
  isValue = false;
  isTime = false;
  /** The contract names something inside it. */
  hasParts = false;
  private readonly children = new Map<string, Place>();
  /** From a key in the file to the contract's spelling, and back, so that no two keys get one name. */
  private readonly swaps = new Map<string, string>();
  private ownSpelling: Spelling | undefined;

  constructor(
    readonly file: OpenFile,
    readonly column = '',
    private readonly depth = 0,
  ) {}

  get spelling(): Spelling {
    const { source, options, zone, isDeclared } = this.file;
    const doubtful = this.isValue || isDeclared ? 'refused' : 'text';
    this.ownSpelling ??= new Spelling(source, this.column, options, zone, doubtful);
    return this.ownSpelling;
  }

  /** The name in the schema for a key in the file, or the key for a name. */
  respell(name: string): string {
    return this.swaps.get(name) ?? name;
  }

  /** `line` is the row that leads there. */
  child(name: string, line: number): Place {
    let child = this.children.get(name);
    if (child) return child;
    if (this.depth >= DEEPEST_NESTING) {
      const problem = `values nest deeper than the limit of ${DEEPEST_NESTING}. Flatten them.`;
      throw fileError(this.file.source, line, problem);
    }
    child = new Place(this.file, this.depth > 0 ? `${this.column}.${name}` : name, this.depth + 1);
    this.children.set(name, child);
    return child;
  }

  /** Any item of an array, or any value of a map. */
  item(line: number): Place {
    return this.child('[]', line);
  }

  /** Notes a column that the contract or the schema names. */
  want(column: string, as: Reading): Place {
    const steps = column.split('.');
    let place: Place = this;
    for (const key of this.file.source.nesting?.keysOf(column) ?? [column]) {
      const name = steps.splice(0, key.split('.').length).join('.');
      if (name !== key && !place.swaps.has(key)) place.swaps.set(key, name).set(name, key);
      place.hasParts = true;
      place = place.child(place.respell(key), 1);
    }
    // Text must keep its spelling, as a key must.
    place.isKey ||= as === 'key' || as === 'text';
    place.isValue ||= as === 'value' || as === 'instant';
    place.isTime ||= as === 'time';
    return place;
  }
}

/** The place of a whole row. `declared` lists the columns of the table's schema file, if it has one. */
export async function openPlace(
  path: string,
  table: FileTable,
  declared?: readonly string[],
): Promise<Place> {
  const { plan, time, key = [] } = table;
  const read = plan.columns.map(({ column }) => column);
  const wanted = [
    ...new Set([...table.file.wanted, ...read, ...key, ...(time ? [time] : []), ...(declared ?? [])]),
  ];
  const source = await openRowSource(path, { ...table.file, wanted });
  const options: FileOptions = source.typed ? { wanted, decimal: '.' } : { ...table.file, wanted };
  const zone = Zone.named(plan.timezone);
  const root = new Place({ source, options, zone, isNull: nullTest(options), isDeclared: !!declared });
  for (const { column, as } of plan.columns) root.want(column, as);
  for (const column of key) root.want(column, 'key');
  if (time) root.want(time, 'time');
  for (const column of wanted) root.want(column, 'presence');
  return root;
}
