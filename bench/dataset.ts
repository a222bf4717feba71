/** Writes a shape to topics or files, with contracts that read it. */
import { createWriteStream, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import avsc from 'avsc';
import type { Bus } from '../src/bus/port.ts';
import { BatchBuilder } from '../src/codecs/batch-builder.ts';
import { ACCOUNT_SCHEMA, ROWS_PER_ACCOUNT, type Row, rowsOf, type Shape } from './shapes.ts';

export const PARTITIONS = 6;
const TABLES = ['accounts', 'orders'] as const;

export class Dataset {
  readonly records: number;
  readonly folder: string;
  /** Of the values, once they are written. */
  bytes = 0;
  private contracts = 0;

  constructor(
    scratch: string,
    readonly name: string,
    private readonly shape: Shape,
    private readonly rows: number,
    private readonly startMs?: number,
  ) {
    this.records = rows + Math.ceil(rows / ROWS_PER_ACCOUNT);
    this.folder = join(scratch, name);
    mkdirSync(this.folder);
    writeFileSync(join(this.folder, 'accounts.avsc'), JSON.stringify(ACCOUNT_SCHEMA));
    writeFileSync(join(this.folder, 'orders.avsc'), JSON.stringify(shape.schema));
  }

  topic(table: string): string {
    return `${this.name}.${table}`;
  }

  /** Each contract has a name of its own, so that it starts from the earliest offset. */
  contract(orders: object = {}): string {
    const name = `${this.name}-${++this.contracts}`;
    const common = (table: string) => ({ topic: this.topic(table), schema: `${table}.avsc`, time: 'at' });
    const tables = {
      accounts: { ...common('accounts'), key: ['account_id'] },
      orders: {
        ...common('orders'),
        ...this.shape.checks,
        references: [{ columns: ['account_id'], to: 'accounts' }],
        ...orders,
      },
    };
    const path = join(this.folder, `${name}.yaml`);
    writeFileSync(path, JSON.stringify({ name, tables }));
    return path;
  }

  /** `batchRows` is how many rows a producer gathers for each partition. Orders are Avro unless `encode` is given. */
  async writeTo(bus: Bus, batchRows = 1000, encode?: (order: Row) => Buffer): Promise<void> {
    await bus.ensureTopics(TABLES.map((table) => ({ name: this.topic(table), partitions: PARTITIONS })));
    const outlets = Object.fromEntries(
      TABLES.map((table) => {
        const type = avsc.Type.forSchema(
          (table === 'orders' ? this.shape.schema : ACCOUNT_SCHEMA) as avsc.Schema,
        );
        const partitions = Array.from({ length: PARTITIONS }, () => ({
          builder: new BatchBuilder(),
          batches: [] as Buffer[],
        }));
        return [table, { type, partitions, rows: 0 }];
      }),
    );
    const flush = () =>
      bus.append(
        TABLES.flatMap((table) =>
          outlets[table].partitions.map(({ builder, batches }, partition) => ({
            topic: this.topic(table),
            partition,
            batches: [...batches.splice(0), ...builder.finish()],
          })),
        ).filter(({ batches }) => batches.length > 0),
      );
    const scratch = Buffer.alloc(1 << 16);
    const nowMs = Date.now();
    this.bytes = 0;
    for (const [table, row] of rowsOf(this.shape, this.rows, this.startMs)) {
      const outlet = outlets[table];
      const { builder, batches } = outlet.partitions[outlet.rows % PARTITIONS];
      const value =
        encode && table === 'orders' ? encode(row) : scratch.subarray(0, outlet.type.encode(row, scratch));
      builder.add(null, value, nowMs);
      this.bytes += value.length;
      if ((Math.floor(outlet.rows++ / PARTITIONS) + 1) % batchRows === 0) batches.push(...builder.finish());
      if (outlet.rows % 60_000 === 0) await flush();
    }
    await flush();
  }

  /** Returns the TABLE=PATH arguments. */
  async writeFiles(format: 'csv' | 'jsonl'): Promise<string[]> {
    const { shape, rows } = this;
    function* lines(wanted: string): Generator<string> {
      let text = '';
      let first = true;
      for (const [table, row] of rowsOf(shape, rows)) {
        if (table !== wanted) continue;
        if (first && format === 'csv') text += `${Object.keys(row).join()}\n`;
        first = false;
        text += `${lineOf(row, format)}\n`;
        if (text.length < 1 << 20) continue;
        yield text;
        text = '';
      }
      yield text;
    }
    const pathOf = (table: string): string => join(this.folder, `${table}.${format}`);
    for (const table of TABLES) await pipeline(lines(table), createWriteStream(pathOf(table)));
    return TABLES.map((table) => `${table}=${pathOf(table)}`);
  }
}

function lineOf(row: Row, format: 'csv' | 'jsonl'): string {
  const written = { ...row, at: new Date(row.at).toISOString() };
  return format === 'csv' ? Object.values(written).join() : JSON.stringify(written);
}
