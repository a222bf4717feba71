/** Files that carry a schema. Their rows come as Avro, and the reader that serves topics scans them in place. */
import { basename } from 'node:path';
import { SentinelError } from '../../core/errors.ts';
import { BLOCK_ROWS, type RowBlock } from '../../core/rows.ts';
import { BlockWriter } from '../avro/block-writer.ts';
import { columnsOfType } from '../avro/columns.ts';
import { compileWalker, type RowWalker } from '../avro/compile.ts';
import { type AvroType, type RecordType, takesNoBytes } from '../avro/model.ts';
import { InvalidSchema, parseSchema } from '../avro/parse-schema.ts';
import { shapeOf } from '../avro/shape.ts';
import { LOW, last, readSize } from '../avro/wire.ts';
import { CellDecoder } from './avro-cells.ts';
import { respellFields } from './avro-names.ts';
import type { Input, OnBytes } from './input.ts';
import { type AvroBatch, type Cell, isRecord, type RowCursor, type RowSource } from './source.ts';
import { Span, UNSPANNED } from './span.ts';

export interface Batches {
  all(onBytes?: OnBytes): AsyncIterable<AvroBatch>;
  /** Where it saves work: rows with little more than these columns, and their schema. */
  only?(
    columns: readonly string[],
    onBytes?: OnBytes,
  ): { schema: unknown; batches: AsyncIterable<AvroBatch> };
}

/** `row` is 0 where the fault is not in the rows. */
export function damaged(path: string, row: number, problem: string): SentinelError {
  const where = row > 0 ? ` at or after row ${row}` : '';
  return new SentinelError('file', `${path} is damaged${where}: ${problem}. Fetch or write the file again.`);
}

export function openTypedSource(
  { path, bytes }: Input,
  written: unknown,
  wanted: readonly string[],
  batches: Batches,
): RowSource {
  recordOf(path, written);
  const schema = respellFields(written, wanted);
  const type = recordOf(path, schema);
  const fields: (readonly string[])[] = [[]];
  const keysOf = (column: string): string[] => {
    const names = type.fields
      .map((field) => field.column)
      .filter((name) => `${column}.`.startsWith(`${name}.`));
    const [top = column] = names.sort((a, b) => b.length - a.length);
    return top === column ? [top] : [top, ...column.slice(top.length + 1).split('.')];
  };
  return {
    path,
    bytes,
    unit: 'row',
    columns: columnsOfType(type),
    nesting: { root: 0, keysOf },
    locate: (column) => fields.push(keysOf(column)) - 1,
    async *chunks(onBytes) {
      const cursor = new TypedCursor(path, type, compileWalker(type, []), fields);
      for await (const batch of batches.all(onBytes)) yield cursor.load(batch);
    },
    typed: {
      schema,
      type,
      scan(output, onBlock, onBytes) {
        const shape = shapeOf(basename(path), type, undefined, '');
        const paths = output.columns.map((column) => column.path);
        // The column '' is the whole row.
        const part = paths.includes('') ? undefined : batches.only?.(paths, onBytes);
        const partType = part ? recordOf(path, respellFields(part.schema, wanted)) : type;
        return scanBatches(path, partType, part?.batches ?? batches.all(onBytes), output, (block) => {
          block.shapes.fill(shape, 0, block.count);
          onBlock(block);
        });
      },
    },
  };
}

function recordOf(path: string, schema: unknown): RecordType {
  let type: AvroType;
  try {
    type = parseSchema(schema);
  } catch (cause) {
    if (!(cause instanceof InvalidSchema)) throw cause;
    throw new SentinelError('file', `${path}: its schema cannot be used, as ${cause.problem}.`, { cause });
  }
  if (type.kind === 'record' && !takesNoBytes(type)) return type;
  throw new SentinelError('file', `${path} has no columns. Its rows must be records with fields.`);
}

async function scanBatches(
  path: string,
  type: RecordType,
  batches: AsyncIterable<AvroBatch>,
  output: BlockWriter,
  onBlock: (block: RowBlock) => void,
): Promise<void> {
  const { block } = output;
  const rows = new TypedCursor(path, type, compileWalker(type, output.columns), []);
  function flush(): void {
    const { count } = block;
    block.timestamps.fill(Number.NaN, 0, count);
    onBlock(block);
    output.reset(count);
  }
  for await (const batch of batches) {
    for (rows.load(batch); rows.next(block.count); ) {
      block.offsets[block.count] = rows.line;
      if (++block.count === BLOCK_ROWS) flush();
    }
  }
  if (block.count > 0) flush();
}

/** Reads the time of a typed row as the checks will. */
export function typedTimeReader(
  type: RecordType,
  column: string,
  timezone: string,
): (row: RowCursor) => number {
  const { columns } = new BlockWriter({ columns: [{ column, as: 'time' }], timezone });
  const walk = compileWalker(type, columns);
  const { numbers } = columns[0];
  return ({ body }) => {
    numbers[0] = Number.NaN;
    if (body) walk(body.bytes, body.from, body.to, 0);
    return numbers[0];
  };
}

class TypedCursor implements RowCursor {
  line = 0;
  readonly fault = undefined;
  readonly body = { bytes: Buffer.alloc(0) as Buffer, from: 0, to: 0 };
  readonly span = new Span();
  private left = 0;
  private readonly decoder = new CellDecoder();
  private readonly indexes: Map<string, number>;
  /** Where the first `started` fields of this row start, and what steps over each field. */
  private readonly starts: number[] = [];
  private started = 0;
  private readonly skips: RowWalker[] = [];

  constructor(
    private readonly path: string,
    private readonly type: RecordType,
    private readonly walk: RowWalker,
    private readonly fields: readonly (readonly string[])[],
  ) {
    this.indexes = new Map(type.fields.map(({ column }, index) => [column, index]));
  }

  load({ bytes, count }: AvroBatch): this {
    this.body.bytes = this.span.bytes = bytes;
    this.body.to = 0;
    this.left = count;
    return this;
  }

  /** `slot` is the place in the block, where the walker fills one. Past a bad row the next cannot be found. */
  next(slot = 0): boolean {
    const { body } = this;
    const { bytes, to: from } = body;
    if (this.left === 0) {
      if (from === bytes.length) return false;
      throw damaged(this.path, this.line, 'a block holds more than its stated rows');
    }
    const end = this.walk(bytes, from, bytes.length, slot);
    this.line++;
    if (typeof end === 'string') throw damaged(this.path, this.line, end);
    body.from = from;
    body.to = end;
    this.left--;
    this.started = 0;
    return true;
  }

  cell(field: number): Cell {
    const keys = this.fields[field];
    if (keys.length === 0) return this.decoder.decode(this.type, this.body.bytes, this.body.from);
    const index = this.indexes.get(keys[0]);
    if (index === undefined) return null;
    let cell = this.decoder.decode(this.type.fields[index].type, this.body.bytes, this.startOf(index));
    for (let at = 1; at < keys.length; at++) {
      cell = isRecord(cell) && Object.hasOwn(cell, keys[at]) ? cell[keys[at]] : null;
    }
    return cell;
  }

  /** Only for a string at the top of the row, as keys mostly are. */
  find(field: number): number {
    const keys = this.fields[field];
    const index = keys.length === 1 ? this.indexes.get(keys[0]) : undefined;
    if (index === undefined) return UNSPANNED;
    const { bytes, to } = this.body;
    let { type } = this.type.fields[index];
    let at = this.startOf(index);
    if (type.kind === 'union') {
      at = readSize(bytes, at, to);
      type = type.branches[last[LOW]];
    }
    if (type.kind !== 'string') return UNSPANNED;
    at = readSize(bytes, at, to);
    const end = at + last[LOW];
    // Nothing has checked that other bytes are UTF-8.
    for (let next = at; next < end; next++) if (bytes[next] > 0x7f) return UNSPANNED;
    return this.span.text(at, end);
  }

  raw(): string {
    return this.body.bytes.toString('hex', this.body.from, this.body.to);
  }

  private startOf(index: number): number {
    const { starts, skips, body } = this;
    starts[0] = body.from;
    for (; this.started < index; this.started++) {
      const at = this.started;
      skips[at] ??= compileWalker(this.type.fields[at].type, []);
      starts[at + 1] = skips[at](body.bytes, starts[at], body.to, 0) as number;
    }
    return starts[index];
  }
}
