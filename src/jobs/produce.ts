import { type ProducedTable, produceFiles } from '../../producers/files/index.ts';
import { openTableFile } from '../codecs/files/index.ts';
import { requireColumns } from '../core/contract/contract.ts';
import { planOf } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';
import { type FilesOptions, tablesWithFiles, withFiles } from './files.ts';
import { type BusOptions, type ContractOptions, type Listeners, withContext } from './workspace.ts';

export interface ProduceOptions
  extends ContractOptions,
    FilesOptions,
    BusOptions,
    Pick<Listeners, 'onProgress'> {
  /** For topics that have to be created. Default: the cluster's own, or 1 on the embedded log. */
  readonly partitions?: number;
}

/** Writes files to their tables' topics as Avro, in time order. */
export function produce(options: ProduceOptions): Promise<ProducedTable[]> {
  return withFiles(options, () => produceTables(options));
}

function produceTables(options: ProduceOptions): Promise<ProducedTable[]> {
  return withContext(options, async ({ contract, bus, catalog, now }) => {
    const tables = [];
    for (const { table, paths } of tablesWithFiles(contract, options)) {
      if (table.format === 'json' || table.envelope === 'debezium') {
        const setting = table.format === 'json' ? 'format: json' : 'envelope: debezium';
        const problem = `Rows are written as plain Avro, which table ${table.name} could not read`;
        throw new SentinelError(
          'contract',
          `${problem}. Remove its \`${setting}\`, or use \`sentinel check\`.`,
        );
      }
      const file = { ...table.file, wanted: table.mentions.map(({ column }) => column) };
      for (const path of paths)
        requireColumns(contract, table.mentions, (await openTableFile(path, file)).columns, path);
      tables.push({
        ...table,
        paths,
        file,
        plan: planOf(table.reads, table.rules),
        time: table.rules.time ?? undefined,
        key: table.key && [...table.key],
        // A scheduled table's landing time is read from its record timestamps.
        stampWithEventTime: table.schedule !== undefined && table.rules.time !== null,
      });
    }
    return produceFiles({
      bus,
      catalog,
      tables,
      now,
      partitions: options.partitions,
      onProgress: options.onProgress,
    });
  });
}
