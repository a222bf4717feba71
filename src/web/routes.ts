/** The dashboard's HTTP interface. */
import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { SentinelError } from '../core/errors.ts';
import { operationsHandler } from '../runtime/health/endpoints.ts';
import { type Handler, reply } from '../runtime/http.ts';
import { hasToken, isCrossSite, isLoopbackHost } from './guard.ts';
import type { Decision, DecisionOutcome, Overview } from './model.ts';
import type { Watch } from './watch.ts';

const MOST_BODY_BYTES = 1024 * 1024;
const JSON_TYPE = 'application/json; charset=utf-8';
const HEADERS = new Map([
  ['content-security-policy', "frame-ancestors 'none'"],
  ['x-frame-options', 'DENY'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
]);

const decisionSchema = z.strictObject({
  table: z.string(),
  who: z.string().max(200),
  why: z.string().max(2000),
  windows: z.array(z.string()).min(1).optional(),
  discard: z.boolean().optional(),
  dryRun: z.boolean().optional(),
});

export interface Site {
  readonly watch: Watch;
  readonly document: string;
  readonly token: string | undefined;
  overview(): Overview;
  decide(decision: Decision): Promise<DecisionOutcome>;
}

export function routesOf(site: Site): Handler {
  const { watch, token } = site;
  const operations = operationsHandler(watch.board.contract.name, watch);
  return (request, response) => {
    const { method, headers, url = '' } = request;
    const [path, query] = url.split('?');
    response.setHeaders(HEADERS);
    if (path === '/healthz' || path === '/readyz') return operations(request, response);
    if (token === undefined && !isLoopbackHost(headers))
      return reply(response, 403, 'Open it as localhost, or set SENTINEL_TOKEN to serve other names.\n');
    const isKnown = token === undefined || hasToken(headers, token);
    if (!isKnown) response.setHeader('www-authenticate', 'Bearer');
    const isRead = method === 'GET' || method === 'HEAD';
    // The document holds no data, and is what asks a person for the token.
    if (path === '/' && isRead)
      return reply(response, isKnown ? 200 : 401, site.document, 'text/html; charset=utf-8');
    if (!isKnown) return reply(response, 401, 'Send the token as "Authorization: Bearer TOKEN".\n');
    if (isCrossSite(headers)) return reply(response, 403, 'Requests from other sites are refused.\n');
    if (path === '/api/release') return decide(site, request, response);
    if (isRead && path === '/api/overview') return sendOverview(site.overview(), request, response);
    if (!isRead || path !== '/api/page') return operations(request, response);
    const asked = new URLSearchParams(query);
    const page = watch.board.archive.packed(asked.get('table') ?? '', asked.get('key') ?? '');
    if (page) sendPacked(page, 'application/jsonl; charset=utf-8', request, response);
    else reply(response, 404, 'Those verdicts are no longer kept.\n');
  };
}

function sendOverview(overview: Overview, request: IncomingMessage, response: ServerResponse): void {
  const body = JSON.stringify(overview);
  const tag = `W/"${createHash('sha256').update(body).digest('base64url')}"`;
  response.setHeader('etag', tag);
  if (request.headers['if-none-match'] === tag) response.writeHead(304).end();
  else sendPacked(gzipSync(body, { level: 1 }), JSON_TYPE, request, response);
}

function sendPacked(
  body: Uint8Array,
  type: string,
  { headers }: IncomingMessage,
  response: ServerResponse,
): void {
  const takesGzip = /\bgzip\b/.test(String(headers['accept-encoding']));
  response.writeHead(200, { 'content-type': type, ...(takesGzip && { 'content-encoding': 'gzip' }) });
  response.end(takesGzip ? body : gunzipSync(body));
}

async function decide(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method, headers } = request;
  if (method !== 'POST') return reply(response.setHeader('allow', 'POST'), 405, 'Use POST.\n');
  // No form can send this type, and no script of another site can without asking first.
  if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? ''))
    return reply(response, 415, 'Send application/json.\n');
  if (!(Number(headers['content-length']) <= MOST_BODY_BYTES))
    return reply(response.setHeader('connection', 'close'), 413, 'Send up to 1 MB, with its length.\n');
  const parsed = decisionSchema.safeParse(await json(request).catch(() => undefined));
  if (!parsed.success) return reply(response, 400, `${z.prettifyError(parsed.error)}\n`);
  try {
    reply(response, 200, JSON.stringify(await site.decide(parsed.data)), JSON_TYPE);
  } catch (error) {
    if (!(error instanceof SentinelError)) throw error;
    reply(response, error.code === 'usage' ? 400 : error.code === 'denied' ? 403 : 503, `${error.message}\n`);
  }
}
