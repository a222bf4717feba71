/** A table's say in how its records become rows. */
export interface PayloadSettings {
  readonly format?: 'auto' | 'avro' | 'json';
  readonly envelope?: 'debezium' | 'upsert';
  readonly keyFormat?: 'auto' | 'text' | 'json' | 'avro' | 'long' | 'int';
  readonly keySchemaFile?: string;
  /** The columns that identify a row. */
  readonly key?: readonly string[];
}

export const KEY_COLUMN = '$key';

/** The path inside the record's key that a column stands for; undefined for a column of the value. */
export function keyPathOf(column: string): string | undefined {
  if (column === KEY_COLUMN) return '';
  return column.startsWith(`${KEY_COLUMN}.`) ? column.slice(KEY_COLUMN.length + 1) : undefined;
}
