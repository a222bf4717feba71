import { columnsOfType } from '../../codecs/avro/columns.ts';
import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../codecs/avro/schema-file.ts';
import type { Table } from '../../core/contract/table.ts';
import { columnOfEventPath } from './debezium.ts';
import { newestSchemaFile } from './files.ts';

/** The columns of a table's schema file, with no look at its topic. */
export function declaredColumns({ schemaFile, envelope }: Table): string[] | undefined {
  if (schemaFile === undefined) return undefined;
  const paths = columnsOfType(parseSchema(loadSchemaFile(newestSchemaFile(schemaFile))));
  return envelope === 'debezium' ? paths.map(columnOfEventPath) : paths;
}
