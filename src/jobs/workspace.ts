/** What every job starts from: a contract, and for most, the bus that it names. */
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pino } from 'pino';
import type { Bus } from '../bus/port.ts';
import { buildContract, type Contract, parseContract } from '../core/contract/contract.ts';
import type { ContractInput } from '../core/contract/schema.ts';
import { Tally } from '../core/engine/tally.ts';
import { SentinelError } from '../core/errors.ts';
import type { Progress, SentinelEvent } from '../core/events.ts';
import { type BusOptions, brokersOf, catalogOf, kafkaOptionsOf, openBus } from '../runtime/connect.ts';
import type { Context } from '../runtime/task.ts';

export interface Listeners {
  onEvent?(event: SentinelEvent): void;
  onProgress?(progress: Progress): void;
}

export interface ContractOptions {
  /** The path of a sentinel.yaml, or the same as an object, whose paths start at the working directory. */
  readonly contract: string | ContractInput;
}

export { type BusOptions, brokersOf, catalogOf, kafkaOptionsOf };

export const SILENT = pino({ enabled: false });

/** `forFiles`: it is to judge files, which have no record timestamps. */
export async function loadContract(source: ContractOptions['contract'], forFiles = false): Promise<Contract> {
  const contract = await readContract(source, forFiles);
  const needsUnits = [...contract.tables.values()].some(
    (table) => table.schemaFile && table.settings.assert.length > 0,
  );
  if (needsUnits) (await import('../runtime/schemas/declared-units.ts')).addDeclaredUnits(contract);
  return contract;
}

async function readContract(source: ContractOptions['contract'], forFiles: boolean): Promise<Contract> {
  if (typeof source !== 'string') return buildContract(source, (path) => resolve(path));
  const text = await readFile(source, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    const problem = cause.code === 'ENOENT' ? 'there is no such file' : cause.message;
    throw new SentinelError(
      'contract',
      `Cannot read the contract ${source}: ${problem}. Name it with -c FILE.`,
      { cause },
    );
  });
  return parseContract(text, source, (path) => resolve(dirname(source), path), forFiles);
}

export function folderOf(options: BusOptions & Partial<ContractOptions>): string {
  const home = typeof options.contract === 'string' ? dirname(options.contract) : '.';
  return options.folder ?? join(home, '.sentinel');
}

export async function connect(
  contract: Contract,
  options: BusOptions & Partial<ContractOptions>,
): Promise<Bus> {
  return openBus(contract, { ...options, folder: folderOf(options) });
}

export function contextOf(
  contract: Contract,
  bus: Bus,
  options: Partial<ContractOptions> & BusOptions & Listeners,
): Context {
  const tally = new Tally();
  const source = typeof options.contract === 'string' ? options.contract : 'sentinel.yaml';
  const where = options.brokers ? ['--brokers', options.brokers.join(',')] : [];
  return {
    bus,
    contract,
    catalog: catalogOf(contract, bus),
    tally,
    now: Date.now,
    emit(event) {
      tally.add(event);
      options.onEvent?.(event);
    },
    replayCommand: (table, start, end) =>
      contract.tables.get(table)?.static
        ? commandLine(['status', '-c', source, ...where])
        : commandLine(['replay', '-c', source, ...where, '--table', table, '--from', start, '--to', end]),
  };
}

/** Safe to paste into a POSIX shell. */
export function commandLine(args: readonly string[], program = 'sentinel'): string {
  return [program, ...args]
    .map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`))
    .join(' ');
}

/** Runs a job with the contract's bus open. */
export async function withContext<Result>(
  options: ContractOptions & BusOptions & Listeners,
  job: (context: Context) => Promise<Result>,
): Promise<Result> {
  const contract = await loadContract(options.contract);
  const bus = await connect(contract, options);
  try {
    return await job(contextOf(contract, bus, options));
  } finally {
    await bus.close();
  }
}

export function progressOf(task: string, { onProgress }: Listeners): Context['onRead'] {
  const behindBy = new Map<string, number>();
  let done = 0;
  return (table, records, behind) => {
    behindBy.set(table, behind);
    done += records;
    const left = [...behindBy.values()].reduce((sum, each) => sum + each, 0);
    if (records > 0 && left > 0) onProgress?.({ task, done, total: done + left, unit: 'rows' });
  };
}
