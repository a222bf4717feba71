/** Tokens by the client-credentials grant (RFC 6749, section 4.4). */
import { z } from 'zod';
import { hasCode, SentinelError } from '../../core/errors.ts';

export interface Grant {
  readonly url: URL;
  readonly scope?: string;
  readonly audience?: string;
  client(): { id: string; secret: string };
}

interface Token {
  readonly value: string;
  readonly renewAtMs: number;
  readonly expiresAtMs: number;
}

const TIMEOUT_MS = 8000;
/** Before a session is renewed, so that a renewal never presents the token that is running out. */
const RENEW_AT_SHARE = 0.5;
/** For an answer that does not say: long enough for the connections of one start to share a token. */
const ASSUMED_LIFETIME_S = 10;

const Granted = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().optional() });
/** Only the standard codes are shown, since an endpoint may echo the request in any other text. */
const Refused = z.object({
  error: z.enum([
    'invalid_request',
    'invalid_client',
    'invalid_grant',
    'invalid_scope',
    'unauthorized_client',
    'unsupported_grant_type',
    'access_denied',
  ]),
});

/** All connections share one token. While the endpoint is down, the last one serves until it expires. */
export function grantedTokens(grant: Grant): () => Promise<string> {
  let held: Token | undefined;
  let asking: Promise<Token> | undefined;
  return async () => {
    if (held && performance.now() < held.renewAtMs) return held.value;
    asking ??= requestToken(grant).finally(() => {
      asking = undefined;
    });
    held = await asking.catch((error: unknown) => {
      if (held && hasCode(error, 'unreachable') && performance.now() < held.expiresAtMs) return held;
      throw error;
    });
    return held.value;
  };
}

async function requestToken({ url, scope, audience, client }: Grant): Promise<Token> {
  const { id, secret } = client();
  const endpoint = `The token endpoint ${url.origin}${url.pathname}`;
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`).toString('base64');
  const form = { grant_type: 'client_credentials', ...(scope && { scope }), ...(audience && { audience }) };
  const askedMs = performance.now();
  const response = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Basic ${basic}`, accept: 'application/json' },
    body: new URLSearchParams(form),
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    const reason = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? 'no answer';
    const advice = 'Check kafka.sasl.tokenUrl; for a private CA, set NODE_EXTRA_CA_CERTS.';
    throw new SentinelError('unreachable', `${endpoint} cannot be reached (${reason}). ${advice}`);
  });
  const body: unknown = await response.json().catch(() => undefined);
  const granted = response.ok ? Granted.safeParse(body).data : undefined;
  if (granted) {
    const lifetimeMs = (granted.expires_in || ASSUMED_LIFETIME_S) * 1000;
    const renewAtMs = askedMs + lifetimeMs * RENEW_AT_SHARE;
    return { value: granted.access_token, renewAtMs, expiresAtMs: askedMs + lifetimeMs };
  }
  const { status } = response;
  const code = Refused.safeParse(body).data?.error;
  const problem = `${endpoint} answered ${status}${code ? ` (${code})` : ''} and gave no token.`;
  if (status === 429 || status >= 500)
    throw new SentinelError('unreachable', `${problem} Try again once it has recovered.`);
  const suspects = [400, 401, 403].includes(status) ? 'clientId, clientSecret and scope' : 'tokenUrl';
  throw new SentinelError('denied', `${problem} Check ${suspects} under kafka.sasl.`);
}
