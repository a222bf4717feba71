import { generateKeyPairSync } from 'node:crypto';
import { noRecords } from '../../src/core/engine/open-window.ts';
import type { HeldRelease } from '../../src/runtime/audit/held-release.ts';
import { trustedKeyOf } from '../../src/runtime/audit/keys.ts';
import { NO_ENTRIES, sha256, signManifest } from '../../src/runtime/audit/lines.ts';

/** A signed release of one file, for examples. With `altered`, the file has changed since. */
export function sampleRelease(altered: boolean): HeldRelease {
  const pair = generateKeyPairSync('ed25519');
  const publicKey = String(pair.publicKey.export({ type: 'spki', format: 'pem' }));
  const [id] = trustedKeyOf(publicKey).keys();
  const [signed, time] = ['id\n1\n', '2024-03-04T00:00:00.000Z'];
  const files = [{ path: 'rows.csv', bytes: signed.length, sha256: sha256(signed) }];
  const run = {
    start: time,
    end: time,
    windows: 1,
    counts: { ...noRecords(), rows: 1 },
    offsets: [],
    contract: '',
  };
  const sealing = { release: 1, chain: NO_ENTRIES, previous: null, sealedAt: time };
  const { line } = signManifest(
    { type: 'manifest', name: 'sentinel', table: 'rows', files, ...run, ...sealing },
    { id, key: pair.privateKey },
  );
  return { manifest: line, publicKey, contents: altered ? 'id\n2\n' : signed };
}
