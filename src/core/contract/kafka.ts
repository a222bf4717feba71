/** The contract's `kafka` key. */
import { z } from 'zod';
import { duration, scalar, settings } from './values.ts';

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const;

/** A contract is committed and shared, so it only says where a secret is. */
export const secret = scalar(`\${NAME} or \${file:PATH}`, (text) =>
  /^\$\{(\w+|file:[^}]+)\}$/.test(text) ? text : undefined,
);
const name = scalar('text', (text) => text || undefined);
const pem = (what: string, fallback: string) =>
  z
    .string()
    .min(1)
    .optional()
    .describe(`${what}: a PEM file, or a variable that holds PEM. Default: ${fallback}.`);

export const tls = settings({
  ca: pem("Who signed the servers' certificates", 'the CAs that Node trusts'),
  cert: pem("This client's certificate, for mutual TLS", 'none'),
  key: pem('The private key of `cert`', 'none'),
  passphrase: secret.optional().describe('For an encrypted `key`. Default: none.'),
  serverName: name.optional().describe("The name that certificates must bear. Default: each server's host."),
  verify: z
    .boolean()
    .optional()
    .describe('False accepts any certificate, so anyone can listen in. Default true.'),
}).superRefine((given, context) => {
  const refuse = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
  if (given.cert && !given.key) refuse('cert', 'needs "key" beside it. Add it.');
  if (given.key && !given.cert) refuse('key', 'needs "cert" beside it. Add it.');
  if (given.key?.includes('PRIVATE KEY'))
    refuse('key', 'holds the key itself. Move it to a file, and name that.');
});

const sasl = settings({
  mechanism: scalar(`one of ${MECHANISMS.join(', ')}`, (text) =>
    MECHANISMS.find((each) => each === text.toUpperCase()),
  ).describe('How to log in.'),
  username: name.optional().describe('For PLAIN and SCRAM. Default: none.'),
  password: secret.optional().describe('For PLAIN and SCRAM. Default: none.'),
  token: secret.optional().describe('For OAUTHBEARER. A file is read again at each login. Default: none.'),
  tokenUrl: name.optional().describe('For OAUTHBEARER by the client-credentials grant. Default: none.'),
  clientId: name.optional().describe('With `tokenUrl`. Default: none.'),
  clientSecret: secret.optional().describe('With `tokenUrl`. Default: none.'),
  scope: name.optional().describe('Asked of `tokenUrl`. Default: none.'),
  audience: name.optional().describe('Asked of `tokenUrl`. Default: none.'),
  extensions: z
    .record(z.string(), name)
    .optional()
    .describe('Sent with an OAUTHBEARER token, such as logicalCluster. Default: none.'),
}).superRefine(({ mechanism, ...given }, context) => {
  const refuse = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
  const [way, needed, allowed] =
    mechanism !== 'OAUTHBEARER'
      ? [mechanism, ['username', 'password'], []]
      : given.tokenUrl
        ? [
            'OAUTHBEARER with "tokenUrl"',
            ['tokenUrl', 'clientId', 'clientSecret'],
            ['scope', 'audience', 'extensions'],
          ]
        : ['OAUTHBEARER without "tokenUrl"', ['token'], ['extensions']];
  const present = Object.entries(given).flatMap(([key, value]) => (value === undefined ? [] : [key]));
  for (const key of needed)
    if (!present.includes(key)) refuse(key, `is missing, and ${way} needs it. Add it.`);
  for (const key of present)
    if (![...needed, ...allowed].includes(key)) refuse(key, `does not apply to ${way}. Remove it.`);
});

export const kafkaSettings = settings(
  {
    brokers: z
      .union([z.string().transform((list) => [list]), z.array(z.string()).min(1)], {
        error: 'expected a list such as ["localhost:9092"].',
      })
      .describe('Each as host:port. `--brokers` overrides them, and keeps the other settings.'),
    tls: z
      .union([z.boolean(), tls], { error: 'expected true, or settings such as "ca: ca.pem".' })
      .optional()
      .describe('Encrypt connections. Default false.'),
    sasl: sasl.optional().describe('The login. Default: none.'),
    replicationFactor: z
      .int()
      .min(1)
      .max(32_767)
      .optional()
      .describe("For the topics that it creates. Default: the cluster's own."),
    sessionTimeout: duration.optional().describe('How long a silent instance keeps its tables. Default 10s.'),
  },
  new Map([
    ['ssl', 'Write "tls".'],
    ...['mechanism', 'username', 'password'].map((key) => [key, 'It belongs under "sasl".'] as const),
  ]),
);
