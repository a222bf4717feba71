import type { Bus } from '../../src/bus/port.ts';
import { SentinelError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/events.ts';
import { HOUR_MS } from '../../src/core/time/zone.ts';
import type { SchemaCatalog } from '../../src/runtime/schemas/index.ts';
import { RowSorter } from './row-sorter.ts';
import { Outlet, sendRows } from './send.ts';
import { stageTable } from './stage.ts';
import type { StagedTable } from './stager.ts';
import type { FileTable } from './table.ts';

export type { FileTable };

export interface ProduceFilesOptions {
  readonly bus: Bus;
  readonly catalog: SchemaCatalog;
  /** Rows of the same time go in this order, so list parents first. */
  readonly tables: readonly FileTable[];
  /** For topics that have to be created. Default: the bus's own. */
  readonly partitions?: number;
  readonly now: () => number;
  readonly onProgress?: (progress: Progress) => void;
}

export interface ProducedTable {
  table: string;
  topic: string;
  /** Records written = `rows` + `undecodable`. */
  rows: number;
  undecodable: number;
}

/** Writes files to topics as Avro, in time order. Every file is read and found fit before anything is written. */
export async function produceFiles(options: ProduceFilesOptions): Promise<ProducedTable[]> {
  const { bus, catalog, tables, partitions, now, onProgress } = options;
  const sorter = new RowSorter();
  try {
    const staged: StagedTable[] = [];
    for (const [index, table] of tables.entries())
      staged.push(await stageTable(table, index, sorter, now(), onProgress));
    for (const table of staged) await refuseUnsafeStamps(table, bus, now());

    const prefixes = staged.map((): Buffer[] => []);
    for (const [at, { table, schemas }] of staged.entries())
      for (const schema of schemas) prefixes[at].push(await catalog.publish(table, schema));
    const topics = tables.map(({ topic }) => topic);
    await bus.ensureTopics([...new Set(topics)].map((name) => ({ name, partitions, retentionMs: Infinity })));
    const outlets = (await bus.describe(topics)).map((info, at) => {
      if (!info) throw new SentinelError('gone', `Topic ${topics[at]} was deleted just now. Try again.`);
      return new Outlet(tables[at], prefixes[at], info.partitions.length);
    });

    const total = staged.reduce((sum, { rows, undecodable }) => sum + rows + undecodable, 0);
    await sendRows(sorter.sorted(), total, outlets, options);
    return staged.map(({ table, rows, undecodable }) => ({
      table: table.name,
      topic: table.topic,
      rows,
      undecodable,
    }));
  } finally {
    sorter.close();
  }
}

async function refuseUnsafeStamps({ table, earliestMs, latestMs }: StagedTable, bus: Bus, nowMs: number) {
  if (!table.stampWithEventTime || earliestMs > latestMs) return;
  const refusal = (timeMs: number, problem: string, remedy = 'Correct that row') => {
    const row = `Table ${table.name} has a row from ${new Date(timeMs).toISOString()}`;
    const why = 'A table with freshness deadlines has its event times as record timestamps';
    const advice = `${remedy}, or remove the deadlines under "freshness" in the contract.`;
    return new SentinelError('usage', `${row}. ${why}, and ${problem}. ${advice}`);
  };
  if (earliestMs < 0) throw refusal(earliestMs, 'Kafka takes no time before 1970');
  // The default of message.timestamp.after.max.ms since Kafka 4.0.
  if (latestMs > nowMs + HOUR_MS) throw refusal(latestMs, 'Kafka takes no time over an hour ahead');
  const [existing] = await bus.describe([table.topic]);
  const retentionMs = existing ? await bus.retentionMs(table.topic) : Infinity;
  if (earliestMs > nowMs - retentionMs) return;
  const problem = `topic ${table.topic} would delete it: its retention.ms is ${retentionMs}`;
  throw refusal(earliestMs, problem, 'Set retention.ms to -1, use a new topic');
}
