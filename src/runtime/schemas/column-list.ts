/** Which columns a topic has, as far as its schemas and records tell. */
import { BlockWriter } from '../../codecs/avro/block-writer.ts';
import { columnsOfType } from '../../codecs/avro/columns.ts';
import type { AvroType } from '../../codecs/avro/model.ts';
import { type RecordBatch, RecordCursor } from '../../codecs/record-batch.ts';
import { DECODED, type RowShape, type ScanPlan } from '../../core/rows.ts';
import { columnOfEventPath, eventPathOf } from './debezium.ts';
import { KEY_COLUMN, keyPathOf, type PayloadSettings } from './payload-settings.ts';
import { UNKNOWN_SCHEMA, ValueReader } from './value-reader.ts';
import { Misses, type WriterSources } from './writers.ts';

const SAMPLED_JSON_RECORDS = 10_000;
const LISTED_JSON_COLUMNS = 10_000;

/**
 * For Avro, the paths of the declared schema, or else of the last record whose schema is found. For JSON,
 * the paths that were met and then `*`, since no number of records proves that a field never comes.
 */
export async function listColumns(
  batches: readonly RecordBatch[],
  sources: WriterSources,
  plan: ScanPlan,
  { format, envelope }: PayloadSettings,
): Promise<string[] | undefined> {
  const { declared } = sources;
  const inEvents = plan.columns.map((each) => ({ ...each, column: eventPathOf(each.column) }));
  const valuePlan = envelope === 'debezium' ? { ...plan, columns: inEvents } : plan;
  const found = declared && format !== 'json' ? declared : await sample(batches, sources, valuePlan, format);
  if (!found) return undefined;
  const isJson = found instanceof Set;
  const paths = isJson ? [...found] : columnsOfType(found);
  const columns = envelope === 'debezium' ? paths.map(columnOfEventPath) : paths;
  const wanted = plan.columns.map(({ column }) => column);
  if (wanted.some((column) => keyPathOf(column) !== undefined)) columns.push(KEY_COLUMN, `${KEY_COLUMN}.*`);
  return isJson ? [...columns, ...unproven(wanted, columns)] : columns;
}

/** A column that was never met is refused only when another spelling of it was, and no check reads that. */
function unproven(wanted: readonly string[], met: readonly string[]): string[] {
  const fold = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');
  const unused = new Set(met.filter((column) => !wanted.includes(column)).map(fold));
  const missing = wanted.filter((column) => !met.includes(column));
  const optional = missing.filter((column) => !unused.has(fold(column)));
  return optional.length === missing.length ? ['*'] : optional;
}

async function sample(
  batches: readonly RecordBatch[],
  sources: WriterSources,
  plan: ScanPlan,
  format: PayloadSettings['format'],
): Promise<AvroType | Set<string> | undefined> {
  // With the plan's columns, a writer also tells of those that later versions in the registry added.
  const { block, columns } = new BlockWriter(plan);
  const values = new ValueReader(sources, columns, format, '');
  const misses = new Misses();
  const paths = new Set<string>();
  const listed = new WeakSet<RowShape>();
  let jsonRecords = 0;
  for (const batch of batches.toReversed()) {
    let last: AvroType | undefined;
    for (const cursor = new RecordCursor(batch); cursor.next(); ) {
      if (cursor.valueLength < 0) continue;
      let state = values.read(cursor, misses, block, 0);
      for (; state === UNKNOWN_SCHEMA; state = values.read(cursor, misses, block, 0)) {
        await values.writers.lookUp(cursor, misses);
      }
      const writer = format === 'json' ? undefined : values.writers.find(cursor, misses);
      const schema = writer?.declared ?? writer?.schema;
      last = schema ?? last;
      if (schema || state !== DECODED) continue;
      jsonRecords++;
      const [shape] = block.shapes;
      if (!shape || listed.has(shape) || paths.size >= LISTED_JSON_COLUMNS) continue;
      listed.add(shape);
      for (const path of shape.fields.keys()) addWithParents(paths, path);
    }
    if (last) return last;
    if (jsonRecords >= SAMPLED_JSON_RECORDS) break;
  }
  return jsonRecords > 0 ? paths : undefined;
}

function addWithParents(paths: Set<string>, path: string): void {
  for (let dot = path.indexOf('.'); dot > 0; dot = path.indexOf('.', dot + 1)) paths.add(path.slice(0, dot));
  paths.add(path);
}
