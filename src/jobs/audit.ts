/** Reading, verifying and exporting audit logs, and making keys. */
import { SentinelError } from '../core/errors.ts';
import { AuditFolder } from '../runtime/audit/folder.ts';
import { generateKeys, trustedKeysOf } from '../runtime/audit/keys.ts';
import { readEntry, readManifest } from '../runtime/audit/lines.ts';
import type { AuditEntry, Manifest } from '../runtime/audit/records.ts';
import { type ChainReport, verifyChain } from '../runtime/audit/verify.ts';
import { type AuditOptions, withAudit } from './audit-place.ts';
import { type ContractOptions, loadContract } from './workspace.ts';

export interface AuditVerification {
  type: 'audit-verification';
  /** Where the logs were read. */
  place: string;
  intact: boolean;
  chains: ChainReport[];
  /** Tables of the contract that have no log there. */
  unlogged: string[];
}

/** Finds edited, dropped and reordered entries, a cut tail, and manifests that do not verify. */
export function verifyAudit(options: AuditOptions): Promise<AuditVerification> {
  return withAudit(options, async ({ contract, store, tables }) => {
    const trusted = trustedKeysOf(contract);
    const chains: ChainReport[] = [];
    for (const { table } of tables) chains.push(await verifyChain(store, table.name, trusted));
    if (trusted.size === 0 && chains.some(({ releases }) => releases > 0)) {
      const folder = contract.resolvePath(contract.audit.keys);
      throw new SentinelError(
        'usage',
        `There are signed releases, and no key to verify them with. Put the signer's .pub file in ${folder}.`,
      );
    }
    const asked = options.table === undefined ? [...contract.tables.keys()] : [];
    const unlogged = asked.filter((name) => !chains.some(({ table }) => table === name));
    return {
      type: 'audit-verification',
      place: store.place,
      intact: chains.every(({ intact }) => intact),
      chains,
      unlogged,
    };
  });
}

export interface AuditLogOptions extends AuditOptions {
  /** Only entries of these kinds. */
  readonly kinds?: readonly string[];
  /** How many of each table to return, from the end. Default 50. */
  readonly last?: number;
}

/** The latest entries of each table. It verifies nothing. */
export function auditLog(options: AuditLogOptions): Promise<AuditEntry[]> {
  return withAudit(options, async ({ store, tables }) => {
    const found: AuditEntry[][] = [];
    const read = (line: string): AuditEntry | undefined => {
      const entry = readEntry(line)?.entry;
      return entry && (options.kinds?.includes(entry.kind) ?? true) ? entry : undefined;
    };
    for (const { table } of tables) found.push(await lastOf(store.entries(table.name), read, options.last));
    return found.flat();
  });
}

/** The latest manifests of each table, leaving out any that does not verify. */
export function listReleases(options: AuditOptions & Pick<AuditLogOptions, 'last'>): Promise<Manifest[]> {
  return withAudit(options, async ({ contract, store, tables }) => {
    const trusted = trustedKeysOf(contract);
    const found: Manifest[][] = [];
    const read = (line: string): Manifest | undefined => {
      const { manifest, fault } = readManifest(line, trusted);
      if (fault) options.log?.warn(`The manifest of release ${manifest?.release ?? '?'} ${fault}.`);
      return fault ? undefined : manifest;
    };
    for (const { table } of tables) found.push(await lastOf(store.manifests(table.name), read, options.last));
    return found.flat();
  });
}

async function lastOf<Item>(
  lines: AsyncIterable<string>,
  read: (line: string) => Item | undefined,
  count = 50,
): Promise<Item[]> {
  let items: Item[] = [];
  for await (const line of lines) {
    const item = read(line);
    if (item && items.push(item) >= 2 * count) items = items.slice(-count);
  }
  return items.slice(-count);
}

export interface AuditExport {
  type: 'audit-export';
  to: string;
  tables: { table: string; entries: number; releases: number }[];
}

/** Copies chains and manifests byte for byte into a new folder, which can be verified with no cluster. */
export function exportAudit(options: AuditOptions & { readonly to: string }): Promise<AuditExport> {
  return withAudit(options, async ({ store, tables }) => {
    const folder = new AuditFolder(options.to);
    const result: AuditExport = { type: 'audit-export', to: options.to, tables: [] };
    for (const { table, state: source } of tables) {
      const counts = { table: table.name, entries: 0, releases: 0 };
      await folder.update(table.name, async (state, { onEntry, onManifest }) => {
        if (state.head.seq > 0)
          throw new SentinelError(
            'usage',
            `${options.to} has a log of ${table.name} already. Name a new folder.`,
          );
        Object.assign(state, source);
        for await (const line of store.manifests(table.name)) {
          onManifest(line);
          counts.releases++;
        }
        for await (const line of store.entries(table.name)) {
          onEntry(line);
          counts.entries++;
        }
      });
      result.tables.push(counts);
    }
    return result;
  });
}

export type AuditKeys = { type: 'audit-keys' } & ReturnType<typeof generateKeys>;

/** Writes a new Ed25519 key pair where the contract looks for one. */
export async function createAuditKeys(options: ContractOptions): Promise<AuditKeys> {
  const contract = await loadContract(options.contract);
  return { type: 'audit-keys', ...generateKeys(contract.resolvePath(contract.audit.keys)) };
}
