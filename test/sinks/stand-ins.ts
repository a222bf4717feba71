/** Services on loopback that hold a client to their documented limits. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const ROUTING_KEY = 'R0123456789abcdef0123456789abcde';

/** `faults` are used up one a request: a status, `[status, headers, body]`, or `'hang'` to accept and never answer. */
async function standIn(path, judge) {
  const service = { url: '', faults: [], down: false, requests: [], accepted: [], violations: [] };
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const seen = { raw, body: JSON.parse(raw), headers: request.headers, atMs: performance.now() };
    service.requests.push(seen);
    const fault = service.down ? 503 : service.faults.shift();
    if (fault && fault !== 'hang') {
      const [status, headers, body] = [fault].flat();
      return response.writeHead(status, headers).end(body);
    }
    const [status, body] = request.url === path ? judge(seen, service.requests) : [404, 'no_service'];
    if (status >= 300) service.violations.push(`${status} ${body}`);
    else service.accepted.push(seen.body);
    if (!fault) response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  service.url = `http://127.0.0.1:${server.address().port}${path}`;
  return service;
}

export const startWebhook = () => standIn('/hooks/a-secret-path', () => [204, '']);

export async function startPagerDuty() {
  /** A trigger with the key of an open alert joins it. After a resolve it opens another, and pages again. */
  const alerts = [];
  const service = await standIn('/v2/enqueue', ({ raw, body, atMs }, requests) => {
    const { routing_key: key, event_action: action, dedup_key: dedupKey, payload } = body;
    if (requests.filter((each) => atMs - each.atMs < 60_000).length > 120) return [429, 'rate limit'];
    if (Buffer.byteLength(raw) > 512 * 1024) return [400, 'too large'];
    if (key !== ROUTING_KEY) return [400, `Invalid routing key ${key}`];
    if (!dedupKey || dedupKey.length > 255) return [400, 'bad dedup_key'];
    const open = alerts.find((alert) => alert.dedupKey === dedupKey && alert.open);
    if (action === 'trigger') {
      const { summary, source, severity, timestamp } = payload;
      if (!summary || summary.length > 1024 || !source) return [400, 'bad summary or source'];
      if (!['critical', 'error', 'warning', 'info'].includes(severity)) return [400, 'bad severity'];
      if (Number.isNaN(Date.parse(timestamp))) return [400, 'bad timestamp'];
      if (!open) alerts.push({ dedupKey, open: true, payload });
    } else if (action !== 'resolve') return [400, 'bad event_action'];
    else if (open) open.open = false;
    return [202, JSON.stringify({ status: 'success', dedup_key: dedupKey })];
  });
  return Object.assign(service, {
    alerts,
    route: { pagerduty: ROUTING_KEY, url: service.url, retry: '20ms' },
  });
}

export function startSlack() {
  return standIn('/services/T000/B000/XXXXXXXXXXXXXXXXXXXXXXXX', ({ body, atMs }, requests) => {
    // Slack allows short bursts. This allows none, but for the grain of timers.
    if (atMs - (requests.at(-2)?.atMs ?? -Infinity) < 950) return [429, 'rate_limited'];
    const limits = { header: 150, section: 3000 };
    const texts = body.blocks.filter(({ text }) => text);
    const fits = texts.every(({ type, text }) => text.text.length > 0 && text.text.length <= limits[type]);
    if (!fits || body.blocks.length > 50 || !(body.text.length < 4000)) return [400, 'invalid_payload'];
    const parsed = [body.text, ...texts.map(({ text }) => text.text)];
    if (parsed.some((each) => /[<>]|&(?!amp;|lt;|gt;)/.test(each))) return [400, 'unescaped text'];
    return [200, 'ok'];
  });
}
