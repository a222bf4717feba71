/** Who may use the dashboard. There are no cookies, so another site has no session to borrow. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { SentinelError } from '../core/errors.ts';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

export function requireToken(host: string, token: string | undefined): void {
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    const problem = 'SENTINEL_TOKEN has a space or a character that is not ASCII, which no browser can send.';
    throw new SentinelError('usage', `${problem} Make one with "openssl rand -hex 24".`);
  }
  if (token !== undefined || LOOPBACK.test(host)) return;
  throw new SentinelError(
    'usage',
    `Other machines could reach the dashboard on ${host}, so it needs a token. Set SENTINEL_TOKEN, for example from "openssl rand -hex 24", or listen on 127.0.0.1.`,
  );
}

/** A page that has rebound its own name to 127.0.0.1 still sends that name. Any port will do, for tunnels. */
export function isLoopbackHost({ host = '' }: IncomingHttpHeaders): boolean {
  return LOOPBACK.test(host.replace(/:\d+$/, ''));
}

export function hasToken({ authorization = '' }: IncomingHttpHeaders, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const [, given = ''] = /^Bearer +(.+)$/i.exec(authorization) ?? [];
  return timingSafeEqual(digest(given), digest(token));
}

/** Browsers send Sec-Fetch-Site to HTTPS and loopback, and Origin with every POST. Other clients send neither. */
export function isCrossSite({ 'sec-fetch-site': site, origin, host }: IncomingHttpHeaders): boolean {
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  return origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`;
}
