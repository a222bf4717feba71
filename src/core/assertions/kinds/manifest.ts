import { decodedRows } from '../../checks/check.ts';
import { MANIFEST_SIGNED } from '../../policy/attestation.ts';
import { NO_SUMMARY } from '../../summaries/summary.ts';
import type { AssertionKind, Test } from '../kind.ts';
import { outcomeIf, unjudged } from '../limits.ts';

/** Verifying needs keys and storage, so the engine's caller does it and says what it found. */
export const manifestSigned: AssertionKind = {
  name: MANIFEST_SIGNED,
  written: 'MANIFEST_SIGNED()',
  severity: 'S3',
  holds:
    'The release has a manifest whose SHA-256 and Ed25519 signature verify. See [audit](audit.md#manifest_signed).',
  example: { signed: true, passing: [{ id: 1 }], failing: [{ id: 2 }] },
  create: (): Test<null> => ({
    summary: NO_SUMMARY,
    judge(_, __, { attestation, counts }) {
      if (!attestation) return unjudged('manifests are not verified when a history is played');
      const { release, fault } = attestation;
      if (decodedRows(counts) === 0) return unjudged('no rows in this window');
      if (!fault && release === null) return unjudged('no release has been sealed yet');
      const reason = fault ?? `the manifest of release ${release} verifies`;
      return { count: fault ? 1 : 0, value: fault ? 0 : 1, reference: 1, outcome: outcomeIf(!fault), reason };
    },
  }),
};
