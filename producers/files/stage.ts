/** Reads a table's files into the sorter as finished keys and Avro bodies. Every refusal comes from here. */
import { columnsOfType } from '../../src/codecs/avro/columns.ts';
import { compileReader } from '../../src/codecs/avro/compile.ts';
import type { RecordType } from '../../src/codecs/avro/model.ts';
import { parseSchema } from '../../src/codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../src/codecs/avro/schema-file.ts';
import { cellText } from '../../src/codecs/files/scan.ts';
import type { RowCursor } from '../../src/codecs/files/source.ts';
import { forEachRow } from '../../src/codecs/files/spelling.ts';
import { fileError } from '../../src/codecs/files/text-file.ts';
import { SentinelError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/events.ts';
import { ByteWriter } from './byte-writer.ts';
import { schemaOf } from './infer-schema.ts';
import { openPlace, type Place } from './place.ts';
import { RowEncoder } from './row-encoder.ts';
import type { RowSorter } from './row-sorter.ts';
import { Shape } from './shape.ts';
import type { FileTable } from './table.ts';
import { openTimeline, STATIC, TimeSurvey, UNTIMED } from './timeline.ts';

/** A staged row is these fields, then its key, then its body. A key's length is -1 when there is none. */
export const STAGED = { table: 0, isRaw: 4, keyLength: 5, key: 9 } as const;
/** A broker refuses a batch over 1 MiB by default, and would do so with half the rows written. */
const LARGEST_ROW_BYTES = 1_000_000;

export interface StagedTable {
  readonly table: FileTable;
  /** Avro JSON. */
  readonly schema: unknown;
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
  const declared = table.schemaFile === undefined ? undefined : loadSchemaFile(table.schemaFile);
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
  if (!declared) {
    await pass('reading', (root, onBytes) => {
      const observe = shape.observer(root);
      return forEachRow(root.file.source, (row) => row.fault ?? observe(row), { onBytes });
    });
  }
  const schema = declared ?? schemaOf(table.name, shape);
  const type = parseSchema(schema);
  if (type.kind !== 'record') {
    throw new SentinelError('schema', `${table.schemaFile} must be a record, with a field for each column.`);
  }
  const staged = { table, schema, rows: 0, undecodable: 0, earliestMs: Infinity, latestMs: -Infinity };
  const time = table.static ? undefined : table.time;
  const survey = new TimeSurvey(table, nowMs);
  if (time) await pass('dating', (root, onBytes) => survey.read(root.file, onBytes));
  const isSound = survey.finish();
  await pass('encoding', async (root, onBytes) => {
    const sendTimeOf = time
      ? await openTimeline(root.file.source, timeReader(root, time), isSound)
      : () => (table.static ? STATIC : UNTIMED);
    await stageFile(root, type, index, staged, sorter, sendTimeOf, onBytes);
  });
  return staged;
}

async function stageFile(
  root: Place,
  type: RecordType,
  index: number,
  staged: StagedTable,
  sorter: RowSorter,
  sendTimeOf: (row: RowCursor) => number,
  onBytes: (done: number) => void,
): Promise<void> {
  const { table } = staged;
  const { source } = root.file;
  const out = new ByteWriter();
  const encoder = new RowEncoder(type, root, out);
  const schemaName = table.schemaFile ?? 'the schema inferred before the file changed';
  const decode = compileReader(type, []);
  const writeKey = keyWriter(root, table.key ?? [], out);
  out.bytes.writeInt32LE(index, STAGED.table);

  function stageRow(row: RowCursor): void {
    out.at = STAGED.key;
    const hasKey = !row.fault && writeKey(row);
    if (!hasKey) out.at = STAGED.key;
    out.bytes[STAGED.isRaw] = row.fault ? 1 : 0;
    out.bytes.writeInt32LE(hasKey ? out.at - STAGED.key : -1, STAGED.keyLength);
    if (row.fault) {
      out.utf8(row.raw());
      // Text can happen to be sound unframed Avro. With a byte left over it cannot.
      if (decode(out.bytes, STAGED.key, out.at, 0) === undefined) out.utf8('\n');
    } else encoder.encode(row, schemaName);
    if (out.at > LARGEST_ROW_BYTES) {
      throw fileError(
        source.path,
        row.line,
        `the row takes ${out.at} bytes, over the limit of 1 MB. Shorten it.`,
      );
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

function timeReader(root: Place, column: string) {
  const { source, isNull } = root.file;
  const field = source.locate(column);
  const { spelling } = root.want(column, 'time');
  return (row: RowCursor): number => {
    const cell = row.fault ? null : row.cell(field);
    return isNull(cell) ? Number.NaN : spelling.time(cell, row.line);
  };
}

/** Writes one column's text, or a JSON array of several. False when there is no key or a part is null. */
function keyWriter({ file: { source, isNull } }: Place, columns: readonly string[], out: ByteWriter) {
  const fields = columns.map((column) => source.locate(column));
  return (row: RowCursor): boolean => {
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
