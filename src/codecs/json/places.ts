/** The places that fields have been met in, as a tree that grows with the records, and the shapes of rows. */
import { codedShape, TYPE_BITS } from '../../core/coded-shape.ts';
import type { RowShape } from '../../core/rows.ts';
import type { Column } from '../avro/block-writer.ts';
import type { AvroType } from '../avro/model.ts';
import { isAtOrBelow } from '../avro/paths.ts';
import type { Store } from '../avro/readings.ts';
import { storesFor } from './readings.ts';
import { LIMITS } from './syntax.ts';

/** Past these, what has been learned is dropped, so that names made of data cannot fill the memory. */
const KEPT_PLACES = 20_000;
const KEPT_SHAPE_FIELDS = 200_000;
const NO_SPELLING = new Int32Array(0);

export class Place {
  children: Map<string, Place> | undefined = undefined;
  /** Its name, from the opening quote to the colon, in words of four bytes. The last may overlap the others. */
  spelling = NO_SPELLING;
  spellingBytes = 0;
  /** The field that last followed it, and the one that did before that. */
  next: Place | undefined = undefined;
  otherNext: Place | undefined = undefined;
  /** Stands before the first field of an object here. */
  start: Place | undefined = undefined;
  /** The last record that had it. */
  metIn = 0;
  /** Where its value lay in that record, and what `irregular` said of it. */
  from = 0;
  to = 0;
  irregular = 0;

  constructor(
    readonly name: string,
    readonly path: string,
    /** Plus a token, a step of a shape. Negative where shapes do not reach. */
    readonly code: number,
    /** The columns at or below it. */
    readonly columns: readonly Column[],
    /** For each column that ends here, a store by token. */
    readonly stores: readonly (readonly Store[])[],
  ) {}
}

export function startPlace(): Place {
  return new Place('', '', -1, [], []);
}

export class Places {
  root: Place;
  private paths: string[] = [];
  private shapeFields = 0;
  private readonly shapes = new Map<number, { steps: Int32Array; shape: RowShape }>();
  private readonly stores: ReadonlyMap<Column, readonly Store[]>;

  constructor(
    private readonly columns: readonly Column[],
    types: ReadonlyMap<string, readonly AvroType[]>,
    /** Shapes list the paths that start with this, and cut it off. */
    private readonly shapePrefix: string,
  ) {
    this.stores = new Map(columns.map((column) => [column, storesFor(column, types.get(column.path)?.[0])]));
    this.root = this.create('', columns);
  }

  /** Call between records. */
  trim(): void {
    if (this.paths.length <= KEPT_PLACES) return;
    this.paths = [];
    this.shapes.clear();
    this.root = this.create('', this.columns);
  }

  /** Undefined for a field that is not worth a place: no column needs it, and its row can have no shape. */
  child(parent: Place, name: string, isShapeless: boolean): Place | undefined {
    const known = parent.children?.get(name);
    if (known) return known;
    const path = parent === this.root ? name : `${parent.path}.${name}`;
    const columns = parent.columns.filter((column) => column.path !== '' && isAtOrBelow(column.path, path));
    if (columns.length === 0 && (isShapeless || path.length > LIMITS.pathChars)) return undefined;
    const place = this.create(path, columns, name);
    parent.children = (parent.children ?? new Map()).set(name, place);
    return place;
  }

  /** One object for rows with the same steps. */
  shapeOf(steps: Int32Array, count: number): RowShape {
    let hash = count;
    for (let at = 0; at < count; at++) hash = Math.imul(hash ^ steps[at], 0x2c1b3c6d) ^ (hash >>> 15);
    hash >>= 2;
    const known = this.shapes.get(hash);
    if (known?.steps.length === count) {
      let at = 0;
      while (at < count && known.steps[at] === steps[at]) at++;
      if (at === count) return known.shape;
    }
    this.shapeFields += count;
    if (this.shapeFields > KEPT_SHAPE_FIELDS) {
      this.shapes.clear();
      this.shapeFields = count;
    }
    const own = steps.slice(0, count);
    const shape = codedShape({ steps: own, paths: this.paths });
    this.shapes.set(hash, { steps: own, shape });
    return shape;
  }

  private create(path: string, columns: readonly Column[], name = ''): Place {
    const index = this.paths.push(path.slice(this.shapePrefix.length)) - 1;
    const stores = columns
      .filter((column) => column.path === path)
      .map((column) => this.stores.get(column) ?? []);
    return new Place(
      name,
      path,
      path.startsWith(this.shapePrefix) ? index << TYPE_BITS : -1,
      columns,
      stores,
    );
  }
}
