/** Writes one file's rows as Avro, straight from their cells, under an inferred or a declared schema. */
import { encodeDefault } from '../../src/codecs/avro/defaults.ts';
import { type AvroType, branchesOf, type RecordType, type UnionType } from '../../src/codecs/avro/model.ts';
import type { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { cellText } from '../../src/codecs/files/cells.ts';
import {
  type Cell,
  type CellRecord,
  fileError,
  isRecord,
  type RowCursor,
  type RowSource,
} from '../../src/codecs/files/source.ts';
import type { Place } from './place.ts';
import { scalarWriter, type WriteCell } from './scalars.ts';
import { SpanWriter } from './span-writer.ts';

const QUOTED_CHARS = 60;

type WriteRow = (row: RowCursor) => boolean;

export class RowEncoder {
  /** About the innermost value that did not fit. */
  private misfit: (() => string) | undefined;
  private readonly writeRow: WriteRow;

  constructor(
    type: RecordType,
    private readonly root: Place,
    private readonly out: ByteWriter,
  ) {
    const { nesting } = root.file.source;
    this.writeRow = nesting ? this.nestedRow(type, nesting) : this.flatRow(type);
  }

  /** `schemaName` is for the message when the row does not fit. */
  encode(row: RowCursor, schemaName: string): void {
    if (this.writeRow(row)) return;
    const problem = `${this.misfit?.()} in ${schemaName}. Correct the file or the schema.`;
    throw fileError(this.root.file.source, row.line, problem);
  }

  private flatRow(type: RecordType): WriteRow {
    const { source, isNull } = this.root.file;
    const fields = type.fields.map(({ column }) => source.locate(column));
    const writeFields = this.rowFields(type, fields);
    const strangers = source.columns.filter((name) => !fields.includes(source.locate(name)));
    return (row) => {
      for (const name of strangers) {
        const cell = row.cell(source.locate(name));
        if (!isNull(cell)) return this.unlisted(cell, name);
      }
      return writeFields(row);
    };
  }

  private nestedRow(type: RecordType, { root, member }: NonNullable<RowSource['nesting']>): WriteRow {
    const writeRecord = this.record(type, this.root);
    const writeWhole: WriteRow = (row) => writeRecord(row.cell(root), row.line);
    if (!member) return writeWhole;
    const fields = type.fields.map(({ column }) => member(this.root.respell(column)).field);
    const isListed: boolean[] = [];
    for (const field of fields) isListed[field] = true;
    const writeFields = this.rowFields(type, fields);
    return (row) =>
      row.members?.()?.every(({ field }) => isListed[field]) ? writeFields(row) : writeWhole(row);
  }

  /** `fields` says where in the row each of the type's fields is. */
  private rowFields(type: RecordType, fields: readonly number[]): WriteRow {
    const writers = this.fields(type, this.root, 1);
    const shortcuts = type.fields.map(
      (field) => new SpanWriter(field.type, this.root.child(field.column, 1), this.out),
    );
    return (row) => {
      for (let at = 0; at < fields.length; at++) {
        if (shortcuts[at].write(row.find(fields[at]), row.span)) continue;
        if (!writers[at](row.cell(fields[at]), row.line)) return false;
      }
      return true;
    };
  }

  private record(type: RecordType, place: Place): WriteCell {
    const keys = type.fields.map(({ column }) => place.respell(column));
    const known = new Set(keys);
    // Compiled on first use, since a type may contain itself.
    let writers: WriteCell[] | undefined;
    return (cell, line) => {
      if (!isRecord(cell)) return false;
      for (const key of Object.keys(cell)) {
        if (known.has(key) || place.file.isNull(cell[key])) continue;
        return this.unlisted(cell[key], place.child(key, line).column);
      }
      writers ??= this.fields(type, place, line);
      return writers.every((write, at) => write(Object.hasOwn(cell, keys[at]) ? cell[keys[at]] : null, line));
    };
  }

  private unlisted(cell: Cell, column: string): false {
    this.misfit = () => `${describe(cell)} would be lost, as column ${column} has no field`;
    return false;
  }

  private fields(type: RecordType, parent: Place, line: number): WriteCell[] {
    return type.fields.map((field) => {
      const place = parent.child(field.column, line);
      const fallback = field.default === undefined ? undefined : encodeDefault(field);
      return this.slot(field.type, place, fallback);
    });
  }

  /** A field, an item or a map's value. A null is written as null where it can be, else as the default. */
  private slot(type: AvroType, place: Place, fallback?: Buffer): WriteCell {
    const { out } = this;
    const { isNull } = place.file;
    const nullIndex = branchesOf(type).findIndex(({ kind }) => kind === 'null');
    // Nearly every union is null or one type, which needs no search.
    const sole = type.kind === 'union' && type.branches.length === 2 && nullIndex >= 0 ? 1 - nullIndex : -1;
    const write = this.value(sole < 0 ? type : branchesOf(type)[sole], place);
    return (cell, line) => {
      if (!isNull(cell)) {
        if (sole >= 0) out.byte(sole * 2);
        if (write(cell, line)) return true;
      } else if (nullIndex >= 0 || fallback) {
        if (nullIndex < 0 && fallback) out.copy(fallback);
        else if (type.kind === 'union') out.long(nullIndex);
        return true;
      }
      this.misfit ??= () =>
        `${describe(cell)} in column ${place.column} does not fit its type, ${nameOf(type)},`;
      return false;
    };
  }

  private value(type: AvroType, place: Place): WriteCell {
    switch (type.kind) {
      case 'union':
        return this.union(type, place);
      case 'record':
        return this.record(type, place);
      case 'array':
      case 'map':
        return this.collection(type.kind === 'map', type.kind === 'map' ? type.values : type.items, place);
      default:
        return scalarWriter(type, place, this.out);
    }
  }

  private collection(isMap: boolean, itemType: AvroType, place: Place): WriteCell {
    const { out } = this;
    let writeItem: WriteCell | undefined;
    return (cell, line) => {
      if (isMap ? !isRecord(cell) : !Array.isArray(cell)) return false;
      const entries = Object.entries(cell as CellRecord);
      if (entries.length > 0) out.long(entries.length);
      for (const [key, item] of entries) {
        if (isMap) out.string(place.respell(key));
        writeItem ??= this.slot(itemType, place.item(line));
        if (!writeItem(item, line)) return false;
      }
      out.long(0);
      return true;
    };
  }

  /** Takes the first branch that fits, beginning with those of the cell's own kind. */
  private union({ branches }: UnionType, place: Place): WriteCell {
    const { out } = this;
    const options = branches.flatMap((type, index) =>
      type.kind === 'null' ? [] : [{ type, index, write: this.value(type, place) }],
    );
    const orders = new Map<string, typeof options>();
    const orderFor = (kind: string) => {
      const order =
        orders.get(kind) ?? options.toSorted((a, b) => rank(a.type, kind, place) - rank(b.type, kind, place));
      orders.set(kind, order);
      return order;
    };
    return (cell, line) => {
      const start = out.at;
      for (const { index, write } of orderFor(typeof cell)) {
        out.at = start;
        out.long(index);
        if (!write(cell, line)) continue;
        this.misfit = undefined;
        return true;
      }
      return false;
    };
  }
}

/** How readily a branch takes a cell of this `typeof`. Lower comes first. */
function rank(type: AvroType, cellKind: string, place: Place): number {
  const isText = type.kind === 'string' || type.kind === 'bytes' || type.kind === 'enum';
  const isWhole = type.kind === 'int' || type.kind === 'long';
  const isFraction = type.kind === 'float' || type.kind === 'double';
  if (place.isTime && isWhole) return -1;
  if (cellKind === 'string') {
    const maySpellNumber = place.isValue && !place.file.source.nesting;
    return maySpellNumber && (isWhole || isFraction) ? 0 : isText ? 1 : 2;
  }
  if (cellKind === 'boolean') return type.kind === 'boolean' ? 0 : 1;
  if (cellKind === 'object') return isText ? 1 : 0;
  if (isWhole) return 0;
  // A fraction would round a long id, which matters more than its size unless the checks measure it.
  return isFraction && (cellKind === 'number' || place.isValue) ? 1 : isText ? 2 : 3;
}

function describe(cell: Cell): string {
  if (cell === null) return 'a missing value';
  const text = typeof cell === 'string' ? JSON.stringify(cell) : cellText(cell);
  return text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS)}...` : text;
}

function nameOf(type: AvroType): string {
  if (type.kind === 'union') return type.branches.map(nameOf).join(' or ');
  if (type.kind === 'enum') return `one of ${type.symbols.slice(0, 20).join(', ')}`;
  const logical = 'logical' in type ? type.logical : undefined;
  return logical?.name === 'decimal' ? `decimal with ${logical.scale} places` : (logical?.name ?? type.kind);
}
