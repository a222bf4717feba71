import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../codecs/avro/schema-file.ts';
import { leavesOf } from '../../codecs/avro/shape.ts';
import type { Contract } from '../../core/contract/contract.ts';
import { newestSchemaFile } from './files.ts';

/** Adds the units of each table's schema file to its `units`, for rows that carry no schema, such as a CSV's. */
export function addDeclaredUnits(contract: Contract): void {
  for (const { schemaFile, settings } of contract.tables.values()) {
    if (schemaFile === undefined || settings.assert.length === 0) continue;
    const { units } = leavesOf(parseSchema(loadSchemaFile(newestSchemaFile(schemaFile))));
    settings.units = { ...Object.fromEntries(units), ...settings.units };
  }
}
