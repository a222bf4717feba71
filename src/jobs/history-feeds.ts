/** Where a table's history is read from: its files, or its topic. Topics are only fetched from. */
import type { Bus } from '../bus/port.ts';
import { scanFiles } from '../codecs/files/index.ts';
import { type Contract, requireColumns } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';
import type { Progress } from '../core/events.ts';
import type { RowBlock, ScanPlan } from '../core/rows.ts';
import { batchesToEnd, FETCH_BYTES } from '../runtime/read.ts';
import type { SchemaCatalog } from '../runtime/schemas/index.ts';
import { openFiles } from './files.ts';

export interface Feed {
  readonly table: Table;
  readonly source: 'file' | 'log';
  /** Where the rows are, as a person would say it. */
  readonly origin: string;
  readonly columns: readonly string[];
  /** By partition or file: the first offset. One above 0 means that earlier records are gone. */
  readonly starts: readonly number[];
  /** One partition after another. `onBlock` may throw to stop it. */
  scan(
    plan: ScanPlan,
    onBlock: (partition: number, block: RowBlock) => void,
    onProgress?: (progress: Progress) => void,
  ): Promise<void>;
}

/** Far enough back from the end to pass transaction markers. */
const TAIL_OFFSETS = 20;

export async function fileFeed(contract: Contract, table: Table, paths: readonly string[]): Promise<Feed> {
  const files = await openFiles(contract, table, paths);
  const task = `reading ${table.name}`;
  return {
    table,
    source: 'file',
    origin: paths.join(', '),
    columns: files[0].columns.filter((column) => files.every(({ columns }) => columns.includes(column))),
    starts: files.map(() => 0),
    scan: (plan, onBlock, onProgress) =>
      scanFiles(files, plan, {
        onBlock,
        onBytes: (partition, done) =>
          onProgress?.({ task, done, total: files[partition].bytes, unit: 'bytes' }),
      }),
  };
}

/** Reads to the end offsets that it sees now. Undefined if there is no such topic. */
export async function topicFeed(
  contract: Contract,
  table: Table,
  bus: Bus,
  catalog: SchemaCatalog,
): Promise<Feed | undefined> {
  const { topic } = table;
  const [info] = await bus.describe([topic]);
  if (!info) return undefined;
  const ranges = info.partitions.map((range, partition) => ({ ...range, partition }));
  const filled = ranges.filter(({ start, end }) => end > start);
  const tails = await bus.fetch(
    filled.map(({ partition, start, end }) => ({
      topic,
      partition,
      offset: Math.max(start, end - TAIL_OFFSETS),
    })),
    { maxBytes: FETCH_BYTES / 16, waitMs: 0 },
  );
  const newest = tails.flatMap(({ batches }) => batches).sort((a, b) => a.maxTimestamp - b.maxTimestamp);
  const lister = await catalog.scanner(table, { columns: [], timezone: table.rules.timezone });
  const columns = await lister.columns(newest);
  if (columns)
    requireColumns(contract, table.mentions, columns, table.schemaFile ?? `the schema on topic ${topic}`);
  const total = filled.reduce((sum, { start, end }) => sum + end - start, 0);
  return {
    table,
    source: 'log',
    origin: `topic ${topic}`,
    columns: columns ?? [],
    starts: ranges.map(({ start }) => start),
    async scan(plan, onBlock, onProgress) {
      const scanner = await catalog.scanner(table, plan);
      let done = 0;
      for (const { partition, start, end } of filled) {
        for await (const { batches, from } of batchesToEnd(bus, { topic, partition, offset: start })) {
          if (from >= end) break;
          await scanner.scan(batches, from, end, (block) => {
            done += block.count;
            onBlock(partition, block);
          });
          onProgress?.({ task: `reading ${table.name}`, done, total, unit: 'rows' });
        }
      }
    },
  };
}

export function noHistory(what: string): SentinelError {
  return new SentinelError(
    'usage',
    `There is no history to read: ${what}. Name files as TABLE=PATH, or check --brokers.`,
  );
}
