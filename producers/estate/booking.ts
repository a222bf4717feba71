/** Where rows held by an outage end up: in the first window that is still open when they land. */

import { DAY_MS } from '../../src/core/time/zone.ts';
import { type Incident, overlaps, type Span } from './incidents.ts';
import type { Settings } from './settings.ts';
import type { TableName } from './tables.ts';
import { floorTo, GRACE_MS, LAST_DEADLINE_MS } from './time.ts';

/** The start of the window that takes the rows of the window at `windowStartMs`. */
export function bookedWindowMs(settings: Settings, windowStartMs: number, outage?: Incident): number {
  if (outage?.landsMs === undefined) return windowStartMs;
  if (settings.cadence === 'daily') return windowStartMs + (missesItsWindow(settings, outage) ? DAY_MS : 0);
  return Math.max(windowStartMs, floorTo(outage.landsMs - GRACE_MS, settings.windowMs));
}

export function missesItsWindow(settings: Settings, outage: Incident): boolean {
  return settings.cadence === 'stream' || (outage.landsMs ?? 0) > outage.startMs + LAST_DEADLINE_MS;
}

/** The windows in which a table's rows of `span` are judged. */
export function judgedSpan(
  settings: Settings,
  incidents: readonly Incident[],
  table: TableName,
  span: Span,
): Span {
  const outage = incidents.find((it) => it.kind === 'outage' && it.table === table && overlaps(it, span));
  const lastMs = bookedWindowMs(settings, span.endMs - settings.windowMs, outage);
  return { startMs: span.startMs, endMs: lastMs + settings.windowMs };
}
