/** Writes a shape to topics or files, with contracts that read it. */
import { createWriteStream, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import avsc from 'avsc';
import { partitionOfKey } from '../producers/files/partitioner.ts';
import { openEmbeddedLog } from '../src/bus/embedded/index.ts';
import type { Bus, Write } from '../src/bus/port.ts';
import { BatchBuilder } from '../src/codecs/batch-builder.ts';
import { type Codec, compressed } from './compress.ts';
import { toParquet } from './parquet.ts';
import { ACCOUNT_SCHEMA, ROWS_PER_ACCOUNT, type Row, rowsOf, type Shape } from './shapes.ts';

export const PARTITIONS = 6;
export const TABLES = ['accounts', 'orders'] as const;
type TableName = (typeof TABLES)[number];

export const FILE_FORMATS = ['csv', 'jsonl', 'avro', 'parquet'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

export interface WriteOptions {
  /** How many rows a producer gathers for each partition. Default 1,000. */
  readonly batchRows?: number;
  /** For orders. Default: Avro. */
  readonly encode?: (order: Row) => Buffer;
  readonly codec?: Codec;
}

/** What a producer sends at once. */
export interface Shipment {
  readonly writes: Write[];
  /** The event time that every partition of both tables has reached. */
  readonly reachedMs: number;
}

export class Dataset {
  readonly records: number;
  readonly folder: string;
  /** Of what was written last: the records' keys and values before compression, or the files. */
  bytes = 0;
  private contracts = 0;

  constructor(
    scratch: string,
    readonly name: string,
    private readonly shape: Shape,
    readonly rows: number,
    private readonly startMs?: number,
  ) {
    this.rows = Math.ceil(rows);
    this.records = this.rows + Math.ceil(this.rows / ROWS_PER_ACCOUNT);
    this.folder = join(scratch, name);
    mkdirSync(this.folder);
    for (const table of TABLES) writeFileSync(this.path(table, 'avsc'), JSON.stringify(this.schemaOf(table)));
  }

  topic(table: string): string {
    return `${this.name}.${table}`;
  }

  path(table: TableName, extension: string): string {
    return join(this.folder, `${table}.${extension}`);
  }

  /** The `tables` of a contract, with `orders` added to what it says of them. */
  tables(orders: object = {}, prefix = ''): Record<string, object> {
    const common = (table: TableName) => ({
      topic: this.topic(table),
      schema: this.path(table, 'avsc'),
      time: 'at',
    });
    return {
      [`${prefix}accounts`]: { ...common('accounts'), key: ['account_id'] },
      [`${prefix}orders`]: {
        ...common('orders'),
        ...this.shape.checks,
        references: [{ columns: ['account_id'], to: `${prefix}accounts` }],
        ...orders,
      },
    };
  }

  /** Each contract has a name of its own, so that it starts from the earliest offset. */
  contract(orders: object = {}, top: object = {}): string {
    const name = `${this.name}-${++this.contracts}`;
    const path = join(this.folder, `${name}.yaml`);
    writeFileSync(path, JSON.stringify({ name, tables: this.tables(orders), ...top }));
    return path;
  }

  createTopics(bus: Bus): Promise<void> {
    return bus.ensureTopics(TABLES.map((table) => ({ name: this.topic(table), partitions: PARTITIONS })));
  }

  /** Records are keyed by their id and partitioned as Kafka's Java client would. */
  *shipments(ordersEach: number, { batchRows = 1000, encode }: WriteOptions = {}): Generator<Shipment> {
    const [accounts, orders] = TABLES.map((table) => ({
      type: avsc.Type.forSchema(this.schemaOf(table)),
      partitions: Array.from({ length: PARTITIONS }, (_, partition) => ({
        place: { topic: this.topic(table), partition },
        builder: new BatchBuilder(),
        batches: [] as Buffer[],
        rows: 0,
        reachedMs: 0,
      })),
    }));
    const all = [...accounts.partitions, ...orders.partitions];
    const ship = (): Shipment => ({
      writes: all
        .map(({ place, builder, batches }) => ({
          ...place,
          batches: [...batches.splice(0), ...builder.finish()],
        }))
        .filter(({ batches }) => batches.length > 0),
      reachedMs: Math.min(...all.map(({ reachedMs }) => reachedMs)),
    });
    const [keyBytes, valueBytes] = [Buffer.alloc(64), Buffer.alloc(1 << 16)];
    const nowMs = Date.now();
    let sent = 0;
    this.bytes = 0;
    for (const [table, row] of rowsOf(this.shape, this.rows, this.startMs)) {
      const isOrder = table === 'orders';
      const { type, partitions } = isOrder ? orders : accounts;
      const key = keyBytes.subarray(0, keyBytes.write(String(row.order_id ?? row.account_id), 'latin1'));
      const value = encode && isOrder ? encode(row) : valueBytes.subarray(0, type.encode(row, valueBytes));
      const partition = partitions[partitionOfKey(key, PARTITIONS)];
      partition.builder.add(key, value, nowMs);
      partition.reachedMs = row.at;
      this.bytes += key.length + value.length;
      if (++partition.rows % batchRows === 0) partition.batches.push(...partition.builder.finish());
      if (isOrder && ++sent % ordersEach === 0) yield ship();
    }
    yield ship();
  }

  async writeTo(bus: Bus, options: WriteOptions = {}): Promise<void> {
    const { codec } = options;
    await this.createTopics(bus);
    for (const { writes } of this.shipments(60_000, options)) {
      const packed = writes.map(async (write) => ({
        ...write,
        batches: await Promise.all(write.batches.map((batch) => (codec ? compressed(batch, codec) : batch))),
      }));
      await bus.append(await Promise.all(packed));
    }
  }

  /** To the embedded log beside its contracts. */
  async writeLog(options?: WriteOptions): Promise<void> {
    const log = await openEmbeddedLog(join(this.folder, '.sentinel'), { sync: false });
    await this.writeTo(log, options).finally(() => log.close());
  }

  /** Returns the TABLE=PATH arguments. */
  async writeFiles(format: FileFormat): Promise<string[]> {
    for (const table of TABLES) {
      const path = this.path(table, format);
      if (format === 'avro') await this.writeAvro(table, path);
      else if (format === 'parquet') toParquet(await this.writeText(table, 'jsonl'), path);
      else await this.writeText(table, format);
    }
    this.bytes = TABLES.reduce((sum, table) => sum + statSync(this.path(table, format)).size, 0);
    return TABLES.map((table) => `${table}=${this.path(table, format)}`);
  }

  writeAvro(table: TableName, path: string, codec = 'null'): Promise<void> {
    const encoder = new avsc.streams.BlockEncoder(this.schemaOf(table), { codec });
    return pipeline(this.rowsIn(table), encoder, createWriteStream(path));
  }

  remove(): void {
    rmSync(this.folder, { recursive: true });
  }

  private async writeText(table: TableName, format: 'csv' | 'jsonl'): Promise<string> {
    const path = this.path(table, format);
    await pipeline(textOf(this.rowsIn(table), format), createWriteStream(path));
    return path;
  }

  private *rowsIn(wanted: TableName): Generator<Row> {
    for (const [table, row] of rowsOf(this.shape, this.rows, this.startMs)) if (table === wanted) yield row;
  }

  private schemaOf(table: TableName): avsc.Schema {
    return (table === 'orders' ? this.shape.schema : ACCOUNT_SCHEMA) as avsc.Schema;
  }
}

export const asJson = (row: Row): Buffer => Buffer.from(JSON.stringify(row));

function* textOf(rows: Iterable<Row>, format: 'csv' | 'jsonl'): Generator<string> {
  let text: string | undefined;
  for (const row of rows) {
    text ??= format === 'csv' ? `${Object.keys(row).join()}\n` : '';
    const written = { ...row, at: new Date(row.at).toISOString() };
    text += `${format === 'csv' ? Object.values(written).join() : JSON.stringify(written)}\n`;
    if (text.length < 1 << 20) continue;
    yield text;
    text = '';
  }
  yield text ?? '';
}
