/** Reads a table's files into the sorter. Every refusal comes from here. */
import { isDeepStrictEqual } from 'node:util';
import { columnsOfType } from '../../src/codecs/avro/columns.ts';
import { parseSchema } from '../../src/codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../src/codecs/avro/schema-file.ts';
import type { RowCursor } from '../../src/codecs/files/source.ts';
import { forEachRow } from '../../src/codecs/files/spelling.ts';
import { SentinelError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/events.ts';
import { newestSchemaFile } from '../../src/runtime/schemas/files.ts';
import { schemaOf } from './infer-schema.ts';
import { openPlace, type Place } from './place.ts';
import type { RowSorter } from './row-sorter.ts';
import { Shape } from './shape.ts';
import { type StagedTable, Stager } from './stager.ts';
import type { FileTable } from './table.ts';
import { TimeSurvey } from './timeline.ts';

/** The schema is guessed from this many rows, and the guess is tested each time that eight times as many are read. */
const SAMPLE_ROWS = 8192;

const isReadable = (timeMs: number): boolean => !Number.isNaN(timeMs);

/**
 * Only the whole of the files shows their schema and their strays. Text is costly to read twice, so it is staged
 * as a draft meanwhile, on the guess that the first rows show the schema and that no time is a stray.
 */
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
  const schema = () => declared ?? schemaOf(table.name, shape);
  const survey = new TimeSurvey(table, nowMs);
  const isText = roots.every((root) => !root.file.source.typed);
  let draft = isText
    ? new Stager(table, index, sorter, declared ?? (await guessSchema(table, roots)))
    : undefined;
  let drafted = 0;
  sorter.mark();
  await pass('reading', async (root, onBytes) => {
    const { source } = root.file;
    const observe = declared || source.typed ? undefined : shape.observer(root);
    const stageRow = await draft?.open(root, isReadable);
    function onRow(row: RowCursor): void {
      if (!row.fault) observe?.(row);
      if (!draft) return;
      try {
        stageRow?.(row);
        if (++drafted % (8 * SAMPLE_ROWS) === 0 && !isDeepStrictEqual(draft.schema, schema()))
          draft = undefined;
      } catch (error) {
        if (!(error instanceof SentinelError)) throw error;
        draft = undefined;
      }
    }
    if (table.time && !table.static) await survey.read(root.file, { onBytes, onRow });
    else if (observe || draft) await forEachRow(source, onRow, { onBytes });
  });
  const isSound = survey.finish();
  if (draft && isDeepStrictEqual(draft.schema, schema())) {
    const { earliestMs, latestMs } = draft.staged;
    if (earliestMs > latestMs || (isSound(earliestMs) && isSound(latestMs))) return draft.staged;
  }

  sorter.dropSinceMark();
  const stager = new Stager(table, index, sorter, schema());
  await pass('encoding', async (root, onBytes) =>
    forEachRow(root.file.source, await stager.open(root, isSound), { onBytes }),
  );
  return stager.staged;
}

async function guessSchema(table: FileTable, roots: readonly Place[]): Promise<unknown> {
  const shape = new Shape();
  let rows = 0;
  const isDone = () => rows >= SAMPLE_ROWS;
  for (const root of roots) {
    if (isDone()) break;
    const observe = shape.observer(root);
    await forEachRow(
      root.file.source,
      (row) => {
        if (!row.fault) observe(row);
        rows++;
      },
      { isDone },
    );
  }
  return schemaOf(table.name, shape);
}
