/** What `check` does about audit: it verifies the files' manifests, and on request records and seals. */
import { createHash } from 'node:crypto';
import { openInput, readAt } from '../codecs/files/input.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';
import type { SentinelEvent } from '../core/events.ts';
import { type Attestation, attests } from '../core/policy/attestation.ts';
import { type Stance, stanceOf } from '../core/policy/stance.ts';
import { AuditFolder } from '../runtime/audit/folder.ts';
import { NO_KEY, signerOf, trustedKeysOf } from '../runtime/audit/keys.ts';
import { Ledger } from '../runtime/audit/ledger.ts';
import { readManifest } from '../runtime/audit/lines.ts';
import type { FileHash, Manifest } from '../runtime/audit/records.ts';

export interface FileAuditOptions {
  /** Append each evaluation to the table's chain: in this folder, or with `true` in the contract's `audit.dir`. */
  readonly audit?: boolean | string;
  /** As `audit`, and sign each run of passed windows as a release. */
  readonly seal?: boolean;
  onManifest?(manifest: Manifest): void;
}

export interface FileAudit {
  attest?(window: number): Attestation;
  record?(events: readonly SentinelEvent[], stance: Stance): void;
}

const HASH_BYTES = 4 * 1024 * 1024;

export async function withFileAudit(
  { contract, table, paths }: { contract: Contract; table: Table; paths: readonly string[] },
  options: FileAuditOptions,
  replayCommand: () => string,
  judge: (audit: FileAudit) => Promise<void>,
): Promise<void> {
  const { audit, seal } = options;
  if (!audit && !seal && !attests(table)) return judge({});
  const folder = new AuditFolder(
    typeof audit === 'string' ? audit : contract.resolvePath(contract.audit.dir),
  );
  const signer = seal ? signerOf(contract) : undefined;
  if (seal && !signer) throw new SentinelError('usage', `Cannot seal a release: ${NO_KEY}.`);
  const files: FileHash[] = [];
  for (const path of paths) files.push(await hashFile(path));
  // Sealing makes the manifest, so there is none to verify yet.
  const verifies = attests(table) && !seal;
  const attest = verifies ? await attester(contract, table, files, folder) : () => ({ release: null });
  if (!audit && !seal) return judge({ attest });

  await folder.update(table.name, async (state, lines) => {
    if (seal && state.frozen)
      throw new SentinelError(
        'usage',
        `The releases of ${table.name} are frozen. Run "sentinel resume" first.`,
      );
    const ledger = new Ledger(contract, table, state, {
      ...lines,
      signer,
      files,
      now: Date.now,
      replayCommand,
      onManifest(line) {
        lines.onManifest(line);
        options.onManifest?.(JSON.parse(line));
      },
    });
    // Incidents do not outlast a run over files, as `check` keeps no state.
    state.stance = stanceOf([]);
    await judge({ attest, record: (events, stance) => ledger.record(events, stance) });
    ledger.seal();
  });
}

async function hashFile(path: string): Promise<FileHash> {
  const input = await openInput(path);
  const hash = createHash('sha256');
  for (let at = 0; at < input.bytes; at += HASH_BYTES) hash.update(readAt(input, at, HASH_BYTES));
  return { path, bytes: input.bytes, sha256: hash.digest('hex') };
}

/** Files are known by their contents alone, so they may be moved or renamed. */
async function attester(
  contract: Contract,
  table: Table,
  files: readonly FileHash[],
  folder: AuditFolder,
): Promise<NonNullable<FileAudit['attest']>> {
  const trusted = trustedKeysOf(contract);
  const sound: Manifest[] = [];
  let fault = `no manifest in ${folder.place} has the SHA-256 of ${files.length > 1 ? 'all these files' : files[0].path}`;
  for await (const line of folder.manifests(table.name)) {
    const read = readManifest(line, trusted);
    const listed = new Set([read.manifest?.files ?? []].flat().map((file) => file?.sha256));
    if (read.manifest?.table !== table.name || !files.every(({ sha256 }) => listed.has(sha256))) continue;
    if (read.fault === undefined) sound.push(read.manifest);
    else fault = `the manifest of release ${read.manifest.release} ${read.fault}`;
  }
  const spans = sound.map(({ release, start, end }) => ({
    release,
    fromMs: Date.parse(start),
    toMs: Date.parse(end),
  }));
  return (window) => {
    const [startMs, endMs] = [window, window + 1].map((index) => table.grid.startOf(index));
    const span = spans.findLast(({ fromMs, toMs }) => table.static || (fromMs <= startMs && endMs <= toMs));
    if (span) return { release: span.release };
    return {
      release: null,
      fault: sound.length > 0 ? 'the files are signed, but no release holds this window' : fault,
    };
  };
}
