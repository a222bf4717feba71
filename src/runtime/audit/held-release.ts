import type { Attestation } from '../../core/policy/attestation.ts';
import { trustedKeyOf } from './keys.ts';
import { readManifest, sha256 } from './lines.ts';

/** A release that a program has in hand. */
export interface HeldRelease {
  /** Its line of the releases file or topic, unchanged. */
  readonly manifest: string;
  /** The text of the signer's .pub file. */
  readonly publicKey: string;
  /** The bytes of the file that the rows were read from. The manifest must then list their SHA-256. */
  readonly contents?: string | Uint8Array;
}

export function attestRelease(held: HeldRelease | undefined): Attestation {
  if (!held)
    return { release: null, fault: 'the rows came with no manifest. Give it as the option "release"' };
  const read = readManifest(held.manifest.trim(), trustedKeyOf(held.publicKey));
  if (read.fault !== undefined) return { release: null, fault: `the manifest ${read.fault}` };
  const { release, files = [] } = read.manifest;
  const hash = held.contents === undefined ? undefined : sha256(held.contents);
  if (!hash || files.some((file) => file.sha256 === hash)) return { release };
  return { release, fault: `the manifest of release ${release} does not have the SHA-256 of these contents` };
}
