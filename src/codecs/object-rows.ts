/** A program's own objects as blocks. Each value is stored as the like Avro value is. */
import { fingerprintText } from '../core/fingerprint.ts';
import { BLOCK_ROWS, NULL, PRESENT, type RowBlock, type RowShape, type ScanPlan } from '../core/rows.ts';
import { BlockWriter, type Column } from './avro/block-writer.ts';
import { numberStore, storeFor } from './avro/readings.ts';

type Write = (value: NonNullable<unknown>, row: number) => void;

const KEPT_SHAPES = 1000;
const bytes = Buffer.allocUnsafe(1024);

export class ObjectRows {
  private readonly output: BlockWriter;
  private readonly writers: readonly Write[];
  private readonly shapes = new Map<string, RowShape>();

  constructor(plan: ScanPlan) {
    this.output = new BlockWriter(plan);
    this.output.block.timestamps.fill(Number.NaN);
    this.writers = this.output.columns.map(writerFor);
  }

  /** Offsets are indexes into `rows`. */
  scan(rows: readonly object[], onBlock: (block: RowBlock) => void): void {
    const { output, writers } = this;
    const { block, columns } = output;
    for (let first = 0; first < rows.length; first += BLOCK_ROWS) {
      output.reset(block.count);
      block.count = Math.min(BLOCK_ROWS, rows.length - first);
      for (let row = 0; row < block.count; row++) {
        let types = '';
        for (let at = 0; at < columns.length; at++) {
          const value = valueAt(rows[first + row], columns[at].path);
          types += typeof value === 'boolean' ? 'b' : 's';
          if (value !== null && value !== undefined) writers[at](value, row);
        }
        block.offsets[row] = first + row;
        block.shapes[row] = this.shapeOf(types);
      }
      onBlock(block);
    }
  }

  /** It tells only what vectors do not: whether a label was a boolean or text. */
  private shapeOf(types: string): RowShape {
    let shape = this.shapes.get(types);
    if (!shape) {
      const fields = this.output.columns.map(
        ({ path }, at) => [path, types[at] === 'b' ? 'boolean' : 'string'] as const,
      );
      shape = { version: null, fields: new Map(fields) };
      if (this.shapes.size < KEPT_SHAPES) this.shapes.set(types, shape);
    }
    return shape;
  }
}

/** A field called `a.b` comes before `b` inside `a`. */
function valueAt(parent: unknown, path: string): unknown {
  if (typeof parent !== 'object' || parent === null) return undefined;
  if (path === '') return parent;
  // A getter of the row's class counts, but not what every object inherits.
  if (Object.hasOwn(parent, path) || (path in parent && !(path in Object.prototype)))
    return Reflect.get(parent, path);
  const dot = path.indexOf('.');
  return dot > 0 ? valueAt(valueAt(parent, path.slice(0, dot)), path.slice(dot + 1)) : undefined;
}

function writerFor(column: Column): Write {
  const { as, kinds, numbers, keys } = column;
  let number = 0;
  const asNumber = numberStore(() => number, column);
  const asText = storeFor({ kind: 'string' }, column);
  const writeText = (text: string, row: number): void => {
    const room = text.length * 3;
    const into = room > bytes.length ? Buffer.allocUnsafe(room) : bytes;
    asText(into, 0, as === 'presence' ? 0 : into.write(text), row);
  };
  return (value, row) => {
    if (typeof value === 'number' || (typeof value === 'bigint' && as !== 'key')) {
      number = Number(value);
      asNumber(bytes, 0, 0, row);
    } else if (typeof value !== 'object') writeText(String(value), row);
    else if (value instanceof Date) {
      if (!Number.isNaN(value.getTime())) writeText(value.toISOString(), row);
    } else {
      kinds[row] = as === 'value' ? NULL : PRESENT;
      if (as === 'time') numbers[row] = Number.NaN;
      if (as === 'key') fingerprintText(JSON.stringify(value, canonical), keys, row * 2);
    }
  };
}

function canonical(_: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
