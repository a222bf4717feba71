/** Finds a contract's audit log, and takes people's requests to it. */
import { existsSync } from 'node:fs';
import { type Contract, tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';
import { stanceOf } from '../core/policy/stance.ts';
import { AuditFolder } from '../runtime/audit/folder.ts';
import { Ledger, type LedgerState } from '../runtime/audit/ledger.ts';
import { type AuditStore, topicStore } from '../runtime/audit/store.ts';
import { commandOf, type Request } from '../runtime/state/commands.ts';
import { carryOut } from './carry-out.ts';
import {
  type BusOptions,
  brokersOf,
  type ContractOptions,
  connect,
  contextOf,
  folderOf,
  loadContract,
} from './workspace.ts';

export interface AuditOptions extends ContractOptions, BusOptions {
  /** A folder of chains and manifests. Default: the topics if there are any, else the contract's `audit.dir`. */
  readonly dir?: string;
  /** Default: every table. */
  readonly table?: string;
}

export interface AuditPlace {
  readonly contract: Contract;
  readonly store: AuditStore;
  /** Those that were asked for and have a log. There is at least one. */
  readonly tables: readonly { table: Table; state: LedgerState | undefined }[];
  /** `queued`: it is recorded, and a running instance has yet to carry it out. */
  ask(request: Request): Promise<'done' | 'queued'>;
}

export async function withAudit<Result>(
  options: AuditOptions,
  job: (place: AuditPlace) => Promise<Result>,
): Promise<Result> {
  const contract = await loadContract(options.contract);
  const open = async (store: AuditStore, ask: AuditPlace['ask']) =>
    job({ contract, store, ask, tables: await loggedTables(contract, store, options.table) });
  if (options.dir !== undefined || !(brokersOf(contract, options) || existsSync(folderOf(options)))) {
    const folder = new AuditFolder(options.dir ?? contract.resolvePath(contract.audit.dir));
    return open(folder, (request) => obeyIn(folder, contract, request));
  }
  const bus = await connect(contract, options);
  try {
    const context = contextOf(contract, bus, options);
    return await open(topicStore(bus, contract), (request) => carryOut(context, request));
  } finally {
    await bus.close();
  }
}

async function loggedTables(contract: Contract, store: AuditStore, only: string | undefined) {
  const tables = [];
  for (const table of only === undefined ? contract.tables.values() : [tableOf(contract, only)]) {
    const state = await store.state(table.name);
    if (state || (await hasAny(store.entries(table.name))) || (await hasAny(store.manifests(table.name))))
      tables.push({ table, state });
  }
  if (tables.length > 0) return tables;
  const advice = '"sentinel run" and "sentinel check --audit" write one. For that of files, give --dir.';
  throw new SentinelError(
    'usage',
    `There is no audit log of ${only ?? 'any table'} in ${store.place}. ${advice}`,
  );
}

async function hasAny(lines: AsyncIterable<string>): Promise<boolean> {
  for await (const _ of lines) return true;
  return false;
}

async function obeyIn(folder: AuditFolder, contract: Contract, request: Request): Promise<'done'> {
  await folder.update(request.table, (state, lines) => {
    const options = { ...lines, signer: undefined, now: Date.now, replayCommand: () => '' };
    new Ledger(contract, tableOf(contract, request.table), state, options).obey(
      commandOf(request, Date.now()),
    );
    if (request.action === 'resume') state.stance = stanceOf([]);
  });
  return 'done';
}
