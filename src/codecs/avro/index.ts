export { createAvroType } from './avsc-type.ts';
export { columnsOf } from './columns.ts';
export { loadSchemaFile } from './schema-file.ts';
