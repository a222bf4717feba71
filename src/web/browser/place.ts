/** The view and the stretch of time, kept in the address so that a link shows the same to someone else. */
import { useEffect, useState } from 'preact/hooks';
import { DAY_MS } from '../../core/time/zone.ts';
import type { Period, TableView } from '../model.ts';
import { endOf } from '../strips.ts';

export const SPANS = { '24h': DAY_MS, '7d': 7 * DAY_MS, '30d': 30 * DAY_MS, all: Infinity };
export type Span = keyof typeof SPANS;

export const SPAN_NAMES = Object.keys(SPANS) as Span[];

/** More than this many turn a check's line into a smear. */
const READABLE_WINDOWS = 800;

export interface Place {
  view: string;
  table?: string;
  span?: Span;
  /** The end of the stretch. Without it, the stretch follows the newest window. */
  end?: number;
  /** A time within the chosen window. */
  at?: number;
}

export function linkTo({ view, table, ...rest }: Place): string {
  const given = Object.entries(rest).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${value}`],
  );
  return `#/${view}${table === undefined ? '' : `/${table}`}${given.length > 0 ? `?${given.join('&')}` : ''}`;
}

function currentPlace(): Place {
  const [path, query] = location.hash.slice(2).split('?');
  const [view, table] = path.split('/');
  const given = new URLSearchParams(query);
  const time = (key: string): number | undefined =>
    /^-?\d{1,14}$/.test(given.get(key) ?? '') ? Number(given.get(key)) : undefined;
  const span = SPAN_NAMES.find((each) => each === given.get('span'));
  return { view, table, span, end: time('end'), at: time('at') };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const read = (): void => setPlace(currentPlace());
    addEventListener('hashchange', read);
    return () => removeEventListener('hashchange', read);
  }, []);
  return place;
}

export interface Stretch extends Period {
  span: Span;
  /** All that there is. */
  whole: Period;
}

/** Undefined while no table has a window. `usual` is the span to show unless the address names one. */
export function stretchOf(
  tables: readonly TableView[],
  place: Place,
  usual: Span | 'readable',
): Stretch | undefined {
  const strips = tables.flatMap((table) => (table.static ? [] : table.pages.flatMap((page) => page.strips)));
  if (strips.length === 0) return undefined;
  const whole = {
    startMs: strips.reduce((least, { startMs }) => Math.min(least, startMs), Infinity),
    endMs: strips.reduce((most, strip) => Math.max(most, endOf(strip)), -Infinity),
  };
  const stepMs = strips.reduce((least, strip) => Math.min(least, strip.stepMs), Infinity);
  const isReadable = (each: Span): boolean =>
    Math.min(SPANS[each], whole.endMs - whole.startMs) / stepMs <= READABLE_WINDOWS;
  const fitting = usual === 'readable' ? (SPAN_NAMES.findLast(isReadable) ?? '24h') : usual;
  const span = place.span ?? (stepMs > 2 * DAY_MS ? 'all' : fitting);
  const lengthMs = Math.min(SPANS[span], whole.endMs - whole.startMs);
  const isBefore = place.at !== undefined && place.at < whole.endMs - lengthMs;
  const wanted = place.end ?? (isBefore ? (place.at ?? 0) + Math.ceil(lengthMs / 2) : Infinity);
  const endMs = Math.max(whole.startMs + lengthMs, Math.min(wanted, whole.endMs));
  return { startMs: endMs - lengthMs, endMs, span, whole };
}
