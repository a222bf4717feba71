/** API v2: https://github.com/prometheus/alertmanager/blob/main/docs/alerts_api.md. */
import { iso } from '../../core/time/duration.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../core/time/zone.ts';
import { type Access, type Driver, isMalformed, type Post, type Told, urlFault } from '../sink.ts';
import { storyText } from '../story.ts';

/** Long, so that a pager which is down does not look like a recovery. */
const FIRES_FOR_MS = DAY_MS;

export const alertmanager: Driver = {
  spacingMs: 0,
  firstRetryMs: SECOND_MS,
  longestRetryMs: MINUTE_MS,
  repeat: { everyMs: MINUTE_MS, resolvedForMs: 5 * MINUTE_MS, post },
  faultOf: ({ target }) => urlFault(target),
  refuses: isMalformed,
  page: (access, page, nowMs) => post(access, [page], nowMs),
};

function post({ target }: Access, pages: readonly Told[], nowMs: number): Post {
  const url = new URL(target);
  url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/*$/, '/api/v2/alerts');
  return { url: url.href, body: JSON.stringify(pages.map((page) => alertOf(page, nowMs))) };
}

/** Labels identify an alert, so all that can change is in annotations. */
function alertOf({ alert, opening, story, queuedMs }: Told, nowMs: number): object {
  const { name, table, check, column, owner, incident } = opening;
  const endsMs = alert.state === 'resolved' ? queuedMs : nowMs + FIRES_FOR_MS;
  return {
    labels: {
      alertname: opening.tables ? 'SentinelChecker' : 'SentinelIncident',
      severity: 'critical',
      contract: name,
      table,
      check,
      column,
      owner: owner ?? undefined,
      incident,
    },
    annotations: { summary: story.summary, description: storyText(story), level: alert.severity },
    // A static table's window is the epoch, and a feed's clock may be ahead of ours.
    startsAt: iso(Math.min(Date.parse(opening.start) || queuedMs, queuedMs)),
    endsAt: iso(endsMs),
  };
}
