import type { Check } from '../checks/check.ts';

export const MANIFEST_SIGNED = 'release.manifest_signed';

/** What the engine's caller found when it verified the manifest that goes with a window. */
export interface Attestation {
  /** Null if the table has had no release yet. */
  readonly release: number | null;
  readonly fault?: string;
}

export function attests({ checks }: { readonly checks: readonly Check[] }): boolean {
  return checks.some(({ name }) => name === MANIFEST_SIGNED);
}
