/** Events API v2: https://github.com/PagerDuty/developer-docs, docs/events-API-v2. */
import { createHash } from 'node:crypto';
import { MINUTE_MS, SECOND_MS } from '../../core/time/zone.ts';
import { cut, type Driver, urlFault } from '../sink.ts';

const ENDPOINT = 'https://events.pagerduty.com/v2/enqueue';
const LIMITS = { key: 32, summary: 1024, dedupKey: 255, detail: 8000 };

export const pagerduty: Driver = {
  // 120 calls a minute for each key.
  spacingMs: 500,
  firstRetryMs: 30 * SECOND_MS,
  longestRetryMs: 3 * MINUTE_MS,

  faultOf({ target, url = ENDPOINT }) {
    if (target.length === LIMITS.key) return urlFault(url, 'url');
    return { problem: `is not a routing key, which has ${LIMITS.key} characters. Copy the integration key.` };
  },

  refuses: (status) => status === 400,

  page({ target, url = ENDPOINT }, { alert, opening, story }) {
    const event = { routing_key: target, dedup_key: dedupKey(alert.incident) };
    if (alert.state === 'resolved')
      return { url, body: JSON.stringify({ ...event, event_action: 'resolve' }) };
    const details = [...story.facts, ...story.commands].map(([label, text]) => [
      label,
      cut(text, LIMITS.detail),
    ]);
    const payload = {
      summary: cut(story.summary, LIMITS.summary),
      source: opening.topic,
      severity: 'critical',
      timestamp: alert.at,
      component: alert.table,
      group: alert.owner ?? undefined,
      class: opening.check,
      custom_details: Object.fromEntries(details),
    };
    return {
      url,
      body: JSON.stringify({ ...event, event_action: 'trigger', client: 'Stream Sentinel', payload }),
    };
  },
};

function dedupKey(incident: string): string {
  if (Buffer.byteLength(incident) <= LIMITS.dedupKey) return incident;
  return createHash('sha256').update(incident).digest('hex');
}
