import { readDuration } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import type { Source } from '../core/lineage/merge.ts';
import type { Outlet } from '../lineage/publish.ts';
import {
  type BusOptions,
  brokersOf,
  type ContractOptions,
  connect,
  contextOf,
  folderOf,
  loadContract,
  SILENT,
} from './workspace.ts';

export interface PublishOptions extends ContractOptions, BusOptions {
  /** A file of what `check --json` printed. Default: the verdict topic. */
  readonly file?: string;
  /** Send what the topic holds now, then return. */
  readonly untilEnd?: boolean;
  /** Start with the verdicts written within this duration. Default: where it last stopped, or else 24h. */
  readonly since?: string;
  /** Stops it. */
  readonly signal?: AbortSignal;
}

export interface PublishResult {
  type: 'published';
  /** `problem` is why it gave up on that catalogue. The next run sends what is missing. */
  catalogs: { catalog: Source; verdicts: number; problem?: string }[];
  ok: boolean;
}

/** Writes check results to DataHub as assertions, and to OpenLineage as quality facets. */
export async function publishLineage(options: PublishOptions): Promise<PublishResult> {
  const { file, untilEnd, since, log = SILENT, signal = new AbortController().signal } = options;
  const lengthMs = readDuration(since ?? '24h');
  if (lengthMs === undefined)
    throw new SentinelError('usage', `--since takes a duration such as 7d or 12h, not "${since}".`);
  const contract = await loadContract(options.contract, file !== undefined);
  const { Outlet } = await import('../lineage/publish.ts');
  const outlets = Outlet.allOf(contract, brokersOf(contract, options)?.[0], signal);
  const each = async (send: (outlet: Outlet) => Promise<void>): Promise<PublishResult> => {
    const catalogs = await Promise.all(
      outlets.map(async (outlet) => {
        const problem = await send(outlet).then(
          () => undefined,
          (error: unknown) => {
            if (!(error instanceof SentinelError)) throw error;
            if (!file && !untilEnd) log.error(error.message);
            return error.message;
          },
        );
        return { catalog: outlet.catalog, verdicts: outlet.sent, problem };
      }),
    );
    return { type: 'published', catalogs, ok: catalogs.every(({ problem }) => !problem) };
  };
  if (file !== undefined) return each((outlet) => outlet.sendFile(file));

  const bus = await connect(contract, options);
  const context = contextOf(contract, bus, options);
  const span = { sinceMs: Date.now() - lengthMs, isRewound: since !== undefined, untilEnd };
  const place = { folder: folderOf(options), log, signal };
  return each((outlet) => outlet.sendTopic(context, place, span)).finally(() => bus.close());
}
