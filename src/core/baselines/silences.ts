/** How long a table is usually silent at each hour of the day and of the week. */
import { localTime } from '../time/grid.ts';
import { HOUR_MS, type Zone } from '../time/zone.ts';
import { type Peaks, rememberPeak } from './recent.ts';

const DAYS = 7;
const WEEKS = 2;
const MATURE_DAYS = 3;

export interface Silences {
  /** Accepted silences by hour of the day. */
  daily: Record<string, Peaks>;
  /** All silences by hour of the week, so that a quiet weekend is known the second time. */
  weekly: Record<string, Peaks>;
  longestMs: number;
  firstMs: number | null;
  samples: number;
}

export function createSilences(): Silences {
  return { daily: {}, weekly: {}, longestMs: 0, firstMs: null, samples: 0 };
}

/** Takes in the hours on either side, since a feed's day never starts and ends on the minute. */
export function usualSilenceMs(state: Silences, zone: Zone, atMs: number): number {
  let usual = 0;
  for (const shift of [-HOUR_MS, 0, HOUR_MS]) {
    const { day, hour, hourOfWeek } = hourOf(zone, atMs + shift);
    const days = state.daily[hour] ?? [];
    if (days.length < MATURE_DAYS) usual = Math.max(usual, state.longestMs);
    for (const [, silence] of days) usual = Math.max(usual, silence);
    // The least of the earlier weeks: one outage is not a rhythm.
    const weeks = (state.weekly[hourOfWeek] ?? []).filter(([then]) => then < day).slice(-WEEKS);
    if (weeks.length > 0) usual = Math.max(usual, Math.min(...weeks.map(([, silence]) => silence)));
  }
  return usual;
}

export function recordSilence(
  state: Silences,
  zone: Zone,
  atMs: number,
  silenceMs: number,
  accept: boolean,
): void {
  const { day, hour, hourOfWeek } = hourOf(zone, atMs);
  state.firstMs ??= atMs;
  state.weekly[hourOfWeek] ??= [];
  rememberPeak(state.weekly[hourOfWeek], day, silenceMs, WEEKS + 1);
  if (!accept) return;
  state.daily[hour] ??= [];
  rememberPeak(state.daily[hour], day, silenceMs, DAYS);
  state.longestMs = Math.max(state.longestMs, silenceMs);
  state.samples++;
}

function hourOf(zone: Zone, atMs: number): { day: number; hour: number; hourOfWeek: number } {
  const { day, weekday, timeOfDayMs } = localTime(zone, atMs);
  const hour = Math.floor(timeOfDayMs / HOUR_MS);
  return { day, hour, hourOfWeek: weekday * 24 + hour };
}
