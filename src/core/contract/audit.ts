import { z } from 'zod';
import { duration, settings } from './values.ts';

export const auditSettings = settings({
  keys: z
    .string()
    .default('sentinel-keys')
    .describe('The folder of `signing.pem` and of the trusted `*.pub` keys, as `audit keygen` writes it.'),
  key: z
    .string()
    .regex(/^\$\{[^}]+\}$/, `a key does not belong in a contract. Write "\${NAME}" or "\${file:PATH}".`)
    .optional()
    .describe(
      `The Ed25519 signing key in PEM, as \`\${NAME}\` or \`\${file:PATH}\`. Default: \`signing.pem\` in \`keys\`, if it is there.`,
    ),
  sealEvery: duration
    .optional()
    .describe('On topics, a release ends at each multiple of this in event time. Default 1h.'),
  dir: z.string().default('sentinel-audit').describe('The folder for the chains and manifests of files.'),
});
