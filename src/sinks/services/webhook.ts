/** The event itself as JSON, signed as in https://www.standardwebhooks.com. */
import { createHash, createHmac } from 'node:crypto';
import { MINUTE_MS, SECOND_MS } from '../../core/time/zone.ts';
import { type Access, type Driver, isMalformed, type Post, urlFault } from '../sink.ts';

const BASE64_SECRET = 'whsec_';

export const webhook: Driver = {
  spacingMs: 0,
  firstRetryMs: SECOND_MS,
  longestRetryMs: MINUTE_MS,
  faultOf: ({ target }) => urlFault(target),
  refuses: isMalformed,
  page: (access, { id, alert }, nowMs) => post(access, id, alert, nowMs),
  digest: (access, { id, digest }, nowMs) => post(access, id, digest, nowMs),
};

function post({ target, secret }: Access, eventId: string, event: object, nowMs: number): Post {
  const body = JSON.stringify(event);
  // The signed text is joined by dots, which the standard therefore keeps out of ids.
  const id = `msg_${createHash('sha256').update(eventId).digest('hex').slice(0, 32)}`;
  const seconds = String(Math.floor(nowMs / SECOND_MS));
  const headers: Record<string, string> = { 'webhook-id': id, 'webhook-timestamp': seconds };
  if (secret) {
    const key = secret.startsWith(BASE64_SECRET)
      ? Buffer.from(secret.slice(BASE64_SECRET.length), 'base64')
      : secret;
    headers['webhook-signature'] =
      `v1,${createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64')}`;
  }
  return { url: target, body, headers };
}
