/** Puts a table's rows into the sorter as finished keys and Avro bodies. */
import { compileReader, type RowReader } from '../../src/codecs/avro/compile.ts';
import type { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { cellText } from '../../src/codecs/files/cells.ts';
import { fileError, type RowCursor } from '../../src/codecs/files/source.ts';
import { TEXT, WHOLE } from '../../src/codecs/files/span.ts';
import { typedTimeReader } from '../../src/codecs/files/typed-source.ts';
import { viewOf } from '../../src/codecs/view.ts';
import type { Place } from './place.ts';
import { RowEncoder } from './row-encoder.ts';
import type { RowSorter } from './row-sorter.ts';
import { TableSchemas } from './schemas.ts';
import type { FileTable } from './table.ts';
import { openTimeline, STATIC, UNTIMED } from './timeline.ts';

/** A staged row is these fields, then its key, then its body. The schema's number and the key's length are -1 for none. */
export const STAGED = { table: 0, schema: 4, keyLength: 8, key: 12 } as const;
/** A broker refuses a batch over 1 MiB by default, and would do so with half the rows written. */
const LARGEST_ROW_BYTES = 1_000_000;

export interface StagedTable {
  readonly table: FileTable;
  /** Avro JSON. */
  readonly schemas: readonly unknown[];
  rows: number;
  undecodable: number;
  /** Of the times at which rows are sent. */
  earliestMs: number;
  latestMs: number;
}

export class Stager {
  readonly staged: StagedTable;
  private readonly schemas: TableSchemas;

  /** `schema` is Avro JSON, for the files that have none of their own. */
  constructor(
    private readonly table: FileTable,
    private readonly index: number,
    private readonly sorter: RowSorter,
    readonly schema: unknown,
  ) {
    this.schemas = new TableSchemas(schema, table.schemaFile);
    this.staged = {
      table,
      schemas: this.schemas.used,
      rows: 0,
      undecodable: 0,
      earliestMs: Infinity,
      latestMs: -Infinity,
    };
  }

  /** Returns what to call for each row of the file, in order. */
  async open(root: Place, isSound: (timeMs: number) => boolean): Promise<(row: RowCursor) => void> {
    const { table, index, sorter, staged } = this;
    const { source } = root.file;
    const time = table.static ? undefined : table.time;
    const sendTimeOf = time
      ? await openTimeline(source, timeReader(root, time, table.plan.timezone), isSound)
      : () => (table.static ? STATIC : UNTIMED);
    const { type, number, isOwn } = this.schemas.choose(source);
    const out = sorter.entries;
    const encoder = isOwn ? undefined : new RowEncoder(type, root, out);
    const schemaName = table.schemaFile ?? 'the schema inferred before the file changed';
    let decode: RowReader | undefined;
    const writeKey = keyWriter(root, table.key ?? [], out);

    return (row) => {
      const start = sorter.begin();
      const keyStart = start + STAGED.key;
      out.reserve(STAGED.key);
      out.at = keyStart;
      const hasKey = !row.fault && writeKey(row);
      if (!hasKey) out.at = keyStart;
      out.view.setInt32(start + STAGED.table, index);
      out.view.setInt32(start + STAGED.schema, row.fault ? -1 : number);
      out.view.setInt32(start + STAGED.keyLength, hasKey ? out.at - keyStart : -1);
      if (row.fault) {
        out.utf8(row.raw());
        // Text can happen to be sound unframed Avro. With a byte left over it cannot.
        decode ??= compileReader(type, []);
        if (decode(out.bytes, keyStart, out.at, 0) === undefined) out.utf8('\n');
      } else if (encoder) encoder.encode(row, schemaName);
      else if (row.body) out.copyPart(viewOf(row.body.bytes), row.body.from, row.body.to);
      if (out.at - start > LARGEST_ROW_BYTES) {
        throw fileError(
          source,
          row.line,
          `the row takes ${out.at - start} bytes, over the limit of 1 MB. Shorten it.`,
        );
      }
      const timeMs = sendTimeOf(row);
      sorter.end(timeMs);
      if (timeMs > UNTIMED) {
        staged.earliestMs = Math.min(staged.earliestMs, timeMs);
        staged.latestMs = Math.max(staged.latestMs, timeMs);
      }
      if (row.fault) staged.undecodable++;
      else staged.rows++;
    };
  }
}

function timeReader(root: Place, column: string, timezone: string) {
  const { source, isNull } = root.file;
  if (source.typed) return typedTimeReader(source.typed.type, column, timezone);
  const field = source.locate(column);
  const { spelling } = root.want(column, 'time');
  return (row: RowCursor): number => {
    if (row.fault) return Number.NaN;
    const found = row.find(field);
    const usualMs = found === TEXT || found === WHOLE ? spelling.usualTime(row.span) : Number.NaN;
    if (!Number.isNaN(usualMs)) return usualMs;
    const cell = row.cell(field);
    return isNull(cell) ? Number.NaN : spelling.time(cell, row.line);
  };
}

/** Writes one column's text, or a JSON array of several. False when there is no key or a part is null. */
function keyWriter({ file: { source, isNull } }: Place, columns: readonly string[], out: ByteWriter) {
  const fields = columns.map((column) => source.locate(column));
  return (row: RowCursor): boolean => {
    if (fields.length === 1 && row.find(fields[0]) === TEXT) {
      out.copyPart(viewOf(row.span.bytes), row.span.from, row.span.to);
      return true;
    }
    for (let at = 0; at < fields.length; at++) {
      const cell = row.cell(fields[at]);
      if (isNull(cell)) return false;
      if (fields.length === 1) out.utf8(cellText(cell));
      else {
        out.utf8(at === 0 ? '[' : ',');
        out.jsonString(cellText(cell));
      }
    }
    if (fields.length > 1) out.utf8(']');
    return fields.length > 0;
  };
}
