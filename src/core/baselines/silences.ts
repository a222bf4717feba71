/** How long a table is usually silent at each hour of the day and of the week. */
import { SATURDAY } from '../time/calendar.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, HOUR_MS, type Zone } from '../time/zone.ts';
import { type Peaks, rememberPeak } from './recent.ts';

const DAYS = 7;
const WEEKS = 2;
const MATURE_DAYS = 3;
/** A first weekend's silence is believed at once, through to Monday morning. */
const REST_DAYS = [SATURDAY, SATURDAY + 1, SATURDAY + 2];
/** A silence this many times as long as any other day's was an outage while the table was too new to tell. */
const OUTLIER = 4;

export interface Silences {
  /** Accepted silences by hour of the day. */
  daily: Record<string, Peaks>;
  /** All silences by hour of the week, so that a quiet weekend is known the second time. */
  weekly: Record<string, Peaks>;
  longestMs: number;
  firstMs: number | null;
  samples: number;
  /** The length of the last silence that fired, for a day. */
  refused: { atMs: number; silenceMs: number } | null;
  /**
   * The present silence, sampled once an hour; null once it has fired. It is accepted only when it ends,
   * or a growing silence would raise its own limit.
   */
  ongoing: { atMs: number; silenceMs: number }[] | null;
}

export function createSilences(): Silences {
  return { daily: {}, weekly: {}, longestMs: 0, firstMs: null, samples: 0, refused: null, ongoing: [] };
}

/** Takes in the hours on either side, since a feed's day never starts and ends on the minute. */
export function usualSilenceMs(state: Silences, zone: Zone, atMs: number): number {
  let usual = 0;
  for (const shift of [-HOUR_MS, 0, HOUR_MS]) {
    const { day, hour, hourOfWeek } = hourOf(zone, atMs + shift);
    const days = state.daily[hour] ?? [];
    if (days.length < MATURE_DAYS) {
      // A new table's first night may have fired. Its second need not.
      const yesterday = state.weekly[(hourOfWeek + 6 * 24) % (7 * 24)]?.find(([then]) => then === day - 1);
      usual = Math.max(usual, state.longestMs, yesterday?.[1] ?? 0);
    }
    usual = Math.max(usual, longestOf(days));
    // The least of the earlier weeks: one outage is not a rhythm.
    const weeks = (state.weekly[hourOfWeek] ?? []).filter(([then]) => then < day).slice(-WEEKS);
    if (weeks.length >= (REST_DAYS.includes(Math.floor(hourOfWeek / 24)) ? 1 : WEEKS))
      usual = Math.max(usual, Math.min(...weeks.map(([, silence]) => silence)));
  }
  return usual;
}

function longestOf(days: Peaks): number {
  let [longest, second] = [0, 0];
  for (const [, silence] of days) {
    second = Math.max(second, Math.min(longest, silence));
    longest = Math.max(longest, silence);
  }
  return days.length >= MATURE_DAYS && longest > OUTLIER * second && longest > HOUR_MS ? second : longest;
}

export function recordSilence(
  state: Silences,
  zone: Zone,
  atMs: number,
  silenceMs: number,
  fired: boolean,
): void {
  const { day, hourOfWeek } = hourOf(zone, atMs);
  state.firstMs ??= atMs;
  state.weekly[hourOfWeek] ??= [];
  rememberPeak(state.weekly[hourOfWeek], day, silenceMs, WEEKS + 1);
  if (fired) Object.assign(state, { ongoing: null, refused: { atMs, silenceMs } });
  else if (state.refused && atMs - state.refused.atMs > DAY_MS) state.refused = null;
  const last = state.ongoing?.at(-1);
  if (last && hourOf(zone, last.atMs).hourOfWeek === hourOfWeek) state.ongoing?.pop();
  state.ongoing?.push({ atMs, silenceMs });
}

export function endSilence(state: Silences, zone: Zone): void {
  for (const { atMs, silenceMs } of state.ongoing ?? []) {
    const { day, hour } = hourOf(zone, atMs);
    state.daily[hour] ??= [];
    rememberPeak(state.daily[hour], day, silenceMs, DAYS);
    state.longestMs = Math.max(state.longestMs, silenceMs);
    state.samples++;
  }
  state.ongoing = [];
}

/** The silence that fired becomes usual at every hour, until each has shown its own again. */
export function acceptSilences(state: Silences): boolean {
  if (!state.refused) return false;
  const longestMs = Math.max(state.longestMs, state.refused.silenceMs);
  Object.assign(state, { daily: {}, longestMs, refused: null, ongoing: [] });
  return true;
}

function hourOf(zone: Zone, atMs: number): { day: number; hour: number; hourOfWeek: number } {
  const { day, weekday, timeOfDayMs } = localTime(zone, atMs);
  const hour = Math.floor(timeOfDayMs / HOUR_MS);
  return { day, hour, hourOfWeek: weekday * 24 + hour };
}
