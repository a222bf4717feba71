/** The contract's `registry` key. */
import { z } from 'zod';
import { secret, tls } from './kafka.ts';
import { duration, settings } from './values.ts';

const keys = settings({
  url: z.string().describe(`The root of its API. It may hold \${NAME}, and a user and password.`),
  username: z.string().min(1).optional().describe('For basic authentication. Default: none.'),
  password: secret.optional().describe('With `username`. Default: none.'),
  token: secret.optional().describe('A bearer token. A file is read again for each request. Default: none.'),
  tls: tls
    .optional()
    .describe('For an https URL. Default: the CAs that Node trusts, and no client certificate.'),
  timeout: duration.optional().describe('How long to wait for an answer. Default 10s.'),
  apicurioIds: z
    .enum(['global', 'content'])
    .optional()
    .describe(
      "What the ids in Apicurio's prefixes are. Default: global if they have eight bytes, else content.",
    ),
}).superRefine(({ username, password, token }, context) => {
  const refuse = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
  if (username && !password) refuse('username', 'needs "password" beside it. Add it.');
  if (password && !username) refuse('password', 'needs "username" beside it. Add it.');
  if (token && username) refuse('token', 'cannot be sent along with "username". Remove one of them.');
});

/** A bare URL is taken too, since a message about it would show any password in it. */
export const registrySettings = z.union(
  [z.string().transform((url): z.output<typeof keys> => ({ url })), keys],
  {
    error: 'expected a URL, or settings such as "url: http://localhost:8081".',
  },
);
