import { BlockWriter, type Column, clearRow } from '../../codecs/avro/block-writer.ts';
import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { loadSchemaFile } from '../../codecs/avro/schema-file.ts';
import type { RecordCursor } from '../../codecs/record-batch.ts';
import { DECODED, type RowBlock, type ScanPlan, TOMBSTONE } from '../../core/rows.ts';
import { AFTER, Debezium, eventPathOf } from './debezium.ts';
import { KeyReader } from './key-reader.ts';
import { keyPathOf, type PayloadSettings } from './payload-settings.ts';
import { UNKNOWN_SCHEMA, ValueReader } from './value-reader.ts';
import { Misses, type WriterSources, type Writers } from './writers.ts';

/** What one scan has found to be missing, and whose look-up it stopped for. */
export class LookUps {
  readonly values = new Misses();
  readonly keys = new Misses();
  pending: { writers: Writers; misses: Misses } | undefined;

  async settle(cursor: RecordCursor): Promise<void> {
    await this.pending?.writers.lookUp(cursor, this.pending.misses);
  }
}

/** Makes a row of a record's value, its key and the table's envelope. A record's state never depends on the plan. */
export class RecordReader {
  readonly block: RowBlock;
  private readonly output: BlockWriter;
  private readonly values: ValueReader;
  /** For `$key` columns. */
  private readonly keys: KeyReader | undefined;
  /** For a tombstone's key vectors. */
  private readonly deletedKeys: KeyReader | undefined;
  private readonly debezium: Debezium | undefined;
  private readonly isUpsert: boolean;

  constructor(sources: WriterSources, plan: ScanPlan, settings: PayloadSettings) {
    const { envelope, keyFormat, keySchemaFile } = settings;
    this.output = new BlockWriter(plan);
    this.block = this.output.block;
    this.isUpsert = envelope === 'upsert';
    const { columns } = this.output;

    const ofValue = columns
      .filter(({ path }) => keyPathOf(path) === undefined)
      .map((column) => ({
        ...column,
        path: envelope === 'debezium' ? eventPathOf(column.path) : column.path,
        hasPlaceholders: envelope !== undefined,
      }));
    this.debezium = envelope === 'debezium' ? new Debezium(ofValue) : undefined;
    const extras = this.debezium?.extras.columns ?? [];
    this.values = new ValueReader(
      sources,
      [...ofValue, ...extras],
      settings.format,
      this.debezium ? AFTER : '',
    );

    const declared = keySchemaFile === undefined ? undefined : parseSchema(loadSchemaFile(keySchemaFile));
    const keyReader = (wanted: readonly Column[]) =>
      wanted.length === 0 ? undefined : new KeyReader({ ...sources, declared, older: [] }, wanted, keyFormat);
    const ofKey = columns.flatMap((column) => {
      const path = keyPathOf(column.path);
      return path === undefined ? [] : [{ ...column, path }];
    });
    this.keys = keyReader(ofKey);
    const named = this.isUpsert ? tableKeyInRecordKey(columns, settings.key ?? []) : [];
    this.deletedKeys = keyReader([...ofKey.filter(({ as }) => as === 'key'), ...named]);
  }

  /** Fills a row and returns its state; or leaves it empty, for a look-up, and returns UNKNOWN_SCHEMA. */
  read(cursor: RecordCursor, lookUps: LookUps, row: number): number {
    const { block, debezium } = this;
    let state = cursor.valueLength < 0 ? TOMBSTONE : this.values.read(cursor, lookUps.values, block, row);
    if (state === DECODED && debezium) {
      state = debezium.stateOf(block, row);
      if (state === TOMBSTONE && debezium.isDelete(row)) return this.readDelete(cursor, lookUps, row);
    }
    if (state === DECODED) {
      if (this.isUpsert) block.updates[row] = 1;
      return this.keys ? this.readKey(this.keys, cursor, lookUps, row, state) : state;
    }
    if (state === TOMBSTONE && this.isUpsert) return this.readDelete(cursor, lookUps, row);
    this.clear(row);
    if (state === UNKNOWN_SCHEMA) lookUps.pending = { writers: this.values.writers, misses: lookUps.values };
    return state;
  }

  /** Starts a new block, after one that used this many rows. */
  reset(rows: number): void {
    this.output.reset(rows);
    // The next row may have been begun, and have stopped for a look-up.
    this.debezium?.extras.reset(rows + 1);
  }

  private readDelete(cursor: RecordCursor, lookUps: LookUps, row: number): number {
    this.clear(row);
    this.debezium?.storeDeletedKey(row);
    return this.deletedKeys ? this.readKey(this.deletedKeys, cursor, lookUps, row, TOMBSTONE) : TOMBSTONE;
  }

  private readKey(
    keys: KeyReader,
    cursor: RecordCursor,
    lookUps: LookUps,
    row: number,
    state: number,
  ): number {
    if (keys.read(cursor, lookUps.keys, row)) return state;
    this.clear(row);
    lookUps.pending = { writers: keys.writers, misses: lookUps.keys };
    return UNKNOWN_SCHEMA;
  }

  private clear(row: number): void {
    clearRow(this.output.columns, row);
    this.block.shapes[row] = undefined;
    this.block.updates[row] = 0;
  }
}

/** A record key holds the table's key as fields of the same names, or a key of one column bare. */
function tableKeyInRecordKey(columns: readonly Column[], key: readonly string[]): Column[] {
  const parts = columns.filter(
    ({ as, path }) => as === 'key' && key.includes(path) && keyPathOf(path) === undefined,
  );
  const bare =
    key.length === 1 ? parts.map((column) => ({ ...column, path: '', skipsContainers: true })) : [];
  return [...parts, ...bare];
}
