import { DAY_MS, type Zone } from './zone.ts';

export type WindowSize = { readonly ms: number } | { readonly months: number };

/** Tumbling, half-open windows, numbered from the epoch. */
export interface Grid {
  /** The usual length. Days and months vary around it. */
  readonly sizeMs: number;
  indexOf(epochMs: number): number;
  startOf(index: number): number;
}

export function createGrid(size: WindowSize, zone: Zone): Grid {
  if ('months' in size) {
    const { months } = size;
    return {
      sizeMs: months * 30 * DAY_MS,
      indexOf(epochMs) {
        const wall = new Date(zone.toWall(epochMs));
        return Math.floor(((wall.getUTCFullYear() - 1970) * 12 + wall.getUTCMonth()) / months);
      },
      startOf: (index) => zone.toEpoch(Date.UTC(1970, index * months)),
    };
  }
  const sizeMs = size.ms;
  if (sizeMs < DAY_MS) {
    return { sizeMs, indexOf: (epochMs) => Math.floor(epochMs / sizeMs), startOf: (index) => index * sizeMs };
  }
  return {
    sizeMs,
    indexOf: (epochMs) => Math.floor(zone.toWall(epochMs) / sizeMs),
    startOf: (index) => zone.toEpoch(index * sizeMs),
  };
}

/** A static table has one window, which holds every row and never ends. */
export const ONE_WINDOW: Grid = {
  sizeMs: Infinity,
  indexOf: () => 0,
  startOf: (index) => (index > 0 ? Infinity : 0),
};

/** The local day, counted from the epoch, and the time within it. */
export function localTime(
  zone: Zone,
  epochMs: number,
): { day: number; weekday: number; timeOfDayMs: number } {
  const wall = zone.toWall(epochMs);
  const day = Math.floor(wall / DAY_MS);
  return { day, weekday: ((day % 7) + 7) % 7, timeOfDayMs: wall - day * DAY_MS };
}
