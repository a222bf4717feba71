/** Reads a table's files into the sorter as finished keys and Avro bodies. Every refusal comes from here. */
import { columnsOfType } from '../../src/codecs/avro/columns.ts';
import { compileReader, type RowReader } from '../../src/codecs/avro/compile.ts';
import { parseSchema } from '../../src/codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../src/codecs/avro/schema-file.ts';
import { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { cellText } from '../../src/codecs/files/cells.ts';
import type { RowCursor } from '../../src/codecs/files/source.ts';
import { fileError } from '../../src/codecs/files/source.ts';
import { TEXT, WHOLE } from '../../src/codecs/files/span.ts';
import { forEachRow } from '../../src/codecs/files/spelling.ts';
import { typedTimeReader } from '../../src/codecs/files/typed-source.ts';
import { viewOf } from '../../src/codecs/view.ts';
import type { Progress } from '../../src/core/events.ts';
import { newestSchemaFile } from '../../src/runtime/schemas/files.ts';
import { schemaOf } from './infer-schema.ts';
import { openPlace, type Place } from './place.ts';
import { RowEncoder } from './row-encoder.ts';
import type { RowSorter } from './row-sorter.ts';
import { type ChosenSchema, TableSchemas } from './schemas.ts';
import { Shape } from './shape.ts';
import type { FileTable } from './table.ts';
import { openTimeline, STATIC, TimeSurvey, UNTIMED } from './timeline.ts';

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

export async function stageTable(
  table: FileTable,
  index: number,
  sorter: RowSorter,
  nowMs: number,
  onProgress?: (progress: Progress) => void,
): Promise<StagedTable> {
  const declared =
    table.schemaFile === undefined ? undefined : loadSchemaFile(newestSchemaFile(table.schemaFile));
  const columns = declared
    ? columnsOfType(parseSchema(declared)).filter((path) => !path.endsWith('*'))
    : undefined;
  const roots: Place[] = [];
  for (const path of table.paths) roots.push(await openPlace(path, table, columns));

  const total = roots.reduce((sum, root) => sum + root.file.source.bytes, 0);
  async function pass(verb: string, read: (root: Place, onBytes: (done: number) => void) => Promise<void>) {
    const task = `${verb} ${table.name}`;
    let before = 0;
    for (const root of roots) {
      await read(root, (done) => onProgress?.({ task, done: before + done, total, unit: 'bytes' }));
      before += root.file.source.bytes;
    }
  }

  const shape = new Shape();
  const time = table.static ? undefined : table.time;
  const survey = new TimeSurvey(table, nowMs);
  await pass('reading', async (root, onBytes) => {
    const { source } = root.file;
    const onRow = declared || source.typed ? undefined : shape.observer(root);
    if (time) await survey.read(root.file, { onBytes, onRow });
    else if (onRow) await forEachRow(source, (row) => row.fault ?? onRow(row), { onBytes });
  });
  const schemas = new TableSchemas(declared ?? schemaOf(table.name, shape), table.schemaFile);
  const staged = {
    table,
    schemas: schemas.used,
    rows: 0,
    undecodable: 0,
    earliestMs: Infinity,
    latestMs: -Infinity,
  };
  const isSound = survey.finish();
  await pass('encoding', async (root, onBytes) => {
    const sendTimeOf = time
      ? await openTimeline(root.file.source, timeReader(root, time, table.plan.timezone), isSound)
      : () => (table.static ? STATIC : UNTIMED);
    await stageFile(root, schemas.choose(root.file.source), index, staged, sorter, sendTimeOf, onBytes);
  });
  return staged;
}

async function stageFile(
  root: Place,
  { type, number, isOwn }: ChosenSchema,
  index: number,
  staged: StagedTable,
  sorter: RowSorter,
  sendTimeOf: (row: RowCursor) => number,
  onBytes: (done: number) => void,
): Promise<void> {
  const { table } = staged;
  const { source } = root.file;
  const out = new ByteWriter();
  const encoder = isOwn ? undefined : new RowEncoder(type, root, out);
  const schemaName = table.schemaFile ?? 'the schema inferred before the file changed';
  let decode: RowReader | undefined;
  const writeKey = keyWriter(root, table.key ?? [], out);
  out.view.setInt32(STAGED.table, index);

  function stageRow(row: RowCursor): void {
    out.at = STAGED.key;
    const hasKey = !row.fault && writeKey(row);
    if (!hasKey) out.at = STAGED.key;
    out.view.setInt32(STAGED.schema, row.fault ? -1 : number);
    out.view.setInt32(STAGED.keyLength, hasKey ? out.at - STAGED.key : -1);
    if (row.fault) {
      out.utf8(row.raw());
      // Text can happen to be sound unframed Avro. With a byte left over it cannot.
      decode ??= compileReader(type, []);
      if (decode(out.bytes, STAGED.key, out.at, 0) === undefined) out.utf8('\n');
    } else if (encoder) encoder.encode(row, schemaName);
    else if (row.body) out.copyPart(viewOf(row.body.bytes), row.body.from, row.body.to);
    if (out.at > LARGEST_ROW_BYTES) {
      throw fileError(source, row.line, `the row takes ${out.at} bytes, over the limit of 1 MB. Shorten it.`);
    }
    const timeMs = sendTimeOf(row);
    sorter.add(timeMs, out.written());
    if (timeMs > UNTIMED) {
      staged.earliestMs = Math.min(staged.earliestMs, timeMs);
      staged.latestMs = Math.max(staged.latestMs, timeMs);
    }
    if (row.fault) staged.undecodable++;
    else staged.rows++;
  }

  await forEachRow(source, stageRow, { onBytes });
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
