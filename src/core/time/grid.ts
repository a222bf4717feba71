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
    return localGrid(zone, {
      sizeMs: months * 30 * DAY_MS,
      indexOf(wallMs) {
        const wall = new Date(wallMs);
        return Math.floor(((wall.getUTCFullYear() - 1970) * 12 + wall.getUTCMonth()) / months);
      },
      startOf: (index) => Date.UTC(1970, index * months),
    });
  }
  const sizeMs = size.ms;
  const even: Grid = { sizeMs, indexOf: (ms) => Math.floor(ms / sizeMs), startOf: (index) => index * sizeMs };
  return sizeMs < DAY_MS ? even : localGrid(zone, even);
}

/** Lays a grid of wall times on the zone's clock. */
function localGrid(zone: Zone, wall: Grid): Grid {
  const startOf = (index: number): number => zone.toEpoch(wall.startOf(index));
  return {
    sizeMs: wall.sizeMs,
    indexOf(epochMs) {
      const index = wall.indexOf(zone.toWall(epochMs));
      // Clocks that go back across midnight show yesterday again, but its window is over.
      return epochMs >= startOf(index + 1) ? index + 1 : index;
    },
    startOf,
  };
}

/** A static table has one window, which holds every row and never ends. */
export const ONE_WINDOW: Grid = {
  sizeMs: Infinity,
  indexOf: () => 0,
  startOf: (index) => (index > 0 ? Infinity : 0),
};

/** The local day, counted from the epoch, and the time within it. */
export interface LocalTime {
  readonly day: number;
  readonly weekday: number;
  readonly timeOfDayMs: number;
}

export function localTime(zone: Zone, epochMs: number): LocalTime {
  const wall = zone.toWall(epochMs);
  const day = Math.floor(wall / DAY_MS);
  return { day, weekday: ((day % 7) + 7) % 7, timeOfDayMs: wall - day * DAY_MS };
}
