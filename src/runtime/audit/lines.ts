/**
 * Entries and manifests end with the fields that vouch for them. Those cover the line's bytes as they would be
 * without them, so that any language can check a line without agreeing on how to print JSON.
 */
import { createHash, sign, verify } from 'node:crypto';
import type { Signer, TrustedKeys } from './keys.ts';
import type { AuditEntry, ChainHead, Manifest } from './records.ts';

export const NO_ENTRIES: ChainHead = { seq: 0, hash: '0'.repeat(64) };

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

export function hashEntry(entry: Omit<AuditEntry, 'hash'>): { line: string; hash: string } {
  const body = JSON.stringify(entry);
  const hash = sha256(body);
  return { line: `${body.slice(0, -1)},"hash":"${hash}"}`, hash };
}

export function signManifest(
  manifest: Omit<Manifest, 'key' | 'sha256' | 'signature'>,
  signer: Signer,
): { line: string; hash: string } {
  const body = JSON.stringify({ ...manifest, key: signer.id });
  const hash = sha256(body);
  const signature = sign(null, Buffer.from(body), signer.key).toString('base64');
  return { line: `${body.slice(0, -1)},"sha256":"${hash}","signature":"${signature}"}`, hash };
}

const ENTRY_END = /,"hash":"([0-9a-f]{64})"\}$/;
const MANIFEST_END = /,"sha256":"([0-9a-f]{64})","signature":"([\w+/]{86}==)"\}$/;

/** Undefined for a line that is no entry at all. */
export function readEntry(line: string): { entry: AuditEntry; intact: boolean } | undefined {
  const entry = parse<AuditEntry>(line);
  if (entry?.type !== 'audit' || !Number.isSafeInteger(entry.seq)) return undefined;
  const end = ENTRY_END.exec(line);
  return { entry, intact: end !== null && sha256(bodyOf(line, end)) === end[1] };
}

export type ReadManifest = { manifest: Manifest; fault?: undefined } | { manifest?: Manifest; fault: string };

/** `fault` completes a sentence about the manifest. */
export function readManifest(line: string, trusted: TrustedKeys): ReadManifest {
  const manifest = parse<Manifest>(line);
  if (manifest?.type !== 'manifest') return { fault: 'cannot be read' };
  const end = MANIFEST_END.exec(line);
  if (!end || sha256(bodyOf(line, end)) !== end[1]) return { manifest, fault: 'does not match its SHA-256' };
  const key = trusted.get(manifest.key);
  if (!key)
    return { manifest, fault: `is signed with key ${manifest.key}, which is not among the trusted keys` };
  const signed = verify(null, Buffer.from(bodyOf(line, end)), key, Buffer.from(end[2], 'base64'));
  return signed ? { manifest } : { manifest, fault: 'has a signature that does not verify' };
}

function bodyOf(line: string, end: RegExpExecArray): string {
  return `${line.slice(0, end.index)}}`;
}

function parse<Record>(line: string): Record | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
