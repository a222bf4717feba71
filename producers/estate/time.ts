import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../src/core/time/zone.ts';

export const STREAM_WINDOW_MS = 15 * MINUTE_MS;
export const GRACE_MS = 5 * MINUTE_MS;
/** The first tick at which something that waited out the grace can close. */
export const SETTLED_MS = GRACE_MS + SECOND_MS;
/**
 * When the stream's clock looks at the window before. A window closes on the first row past its grace, and
 * one that has none by the look waits a whole window for the next. It comes before any held rows land.
 */
export const LOOK_MS = GRACE_MS + 9 * SECOND_MS;

/** Deadlines of a daily load, from midnight. */
export const WARN_DEADLINE_MS = 7 * HOUR_MS;
export const LAST_DEADLINE_MS = 9 * HOUR_MS;

export function floorTo(timeMs: number, stepMs: number): number {
  return Math.floor(timeMs / stepMs) * stepMs;
}

/** A daily load starts ten seconds into a minute and ends within it, so no deadline cuts one in two. */
export function landingNear(timeMs: number): number {
  return floorTo(timeMs, MINUTE_MS) + 10 * SECOND_MS;
}
