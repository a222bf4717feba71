/** One HTTP request to a service. A URL is a secret, so nothing that comes back from here holds one. */
import { unescape as percentDecode } from 'node:querystring';
import { HOUR_MS, SECOND_MS } from '../core/time/zone.ts';
import { type Access, cut, type Post } from './sink.ts';

const TIMEOUT_MS = 10 * SECOND_MS;
const LONGEST_RETRY_AFTER_MS = HOUR_MS;
const QUOTED_CHARACTERS = 200;
/** Shorter parts of a URL, such as "api", give nothing away. */
const SECRET_CHARACTERS = 8;

export interface Failure {
  /** Absent when no answer came. */
  readonly status?: number;
  readonly problem: string;
  readonly retryAfterMs?: number;
}

/** Undefined when it was accepted. Redirects are not followed: they would carry the secrets elsewhere. */
export async function send(post: Post, access: Access, nowMs: number): Promise<Failure | undefined> {
  const url = new URL(post.url);
  const login = url.username || url.password ? percentDecode(`${url.username}:${url.password}`) : undefined;
  const basic = login && Buffer.from(login).toString('base64');
  const authorization = access.token ? `Bearer ${access.token}` : basic && `Basic ${basic}`;
  url.username = url.password = '';
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'user-agent': 'stream-sentinel',
        ...(authorization && { authorization }),
        ...post.headers,
      },
      body: post.body,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await beginningOf(response);
    if (response.ok) return undefined;
    const secrets = [access.token, access.secret, basic, ...`${access.target}/${post.url}`.split(/[/:@?&=]/)];
    const said = cut(
      without(secrets, text)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim(),
      QUOTED_CHARACTERS,
    );
    const { status, headers } = response;
    const retryAfterMs = retryAfter(headers.get('retry-after'), nowMs);
    return { status, problem: `it answered ${status}${said && ` (${said})`}`, retryAfterMs };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    if (name === 'TimeoutError') return { problem: `it gave no answer in ${TIMEOUT_MS / SECOND_MS} s` };
    // The messages of these errors may quote the URL or a header.
    return { problem: `it could not be reached (${cause?.code ?? 'the URL or token cannot be used'})` };
  }
}

/** The status has said whether it was accepted, so a body that breaks off changes nothing. */
async function beginningOf({ body }: Response): Promise<string> {
  const reader = body?.getReader();
  const first = await reader?.read().catch(() => undefined);
  await reader?.cancel().catch(() => {});
  return new TextDecoder().decode(first?.value);
}

function without(secrets: readonly (string | undefined)[], text: string): string {
  return secrets.reduce<string>(
    (rest, secret) => (secret && secret.length >= SECRET_CHARACTERS ? rest.replaceAll(secret, '***') : rest),
    text,
  );
}

/** Seconds, or a date. */
function retryAfter(header: string | null, nowMs: number): number | undefined {
  if (header === null) return undefined;
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - nowMs;
  return waitMs >= 0 ? Math.min(waitMs, LONGEST_RETRY_AFTER_MS) : undefined;
}
