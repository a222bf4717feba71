import type { SummaryKind } from './summary.ts';

/** The latest event time in each step of the window. Steps with no row on time are holes. */
export function latestPerStep(stepMs: number): SummaryKind<(number | undefined)[]> {
  return {
    create: () => [],
    add(latest, { rows, from, to, times, startMs }) {
      let step = 0;
      let stepStart = Infinity;
      let best = Infinity;
      for (let at = from; at < to; at++) {
        const time = times[rows[at]];
        if (!(time >= startMs)) continue;
        if (time < stepStart || time >= stepStart + stepMs) {
          step = Math.floor((time - startMs) / stepMs);
          stepStart = startMs + step * stepMs;
          best = latest[step] ?? -Infinity;
        }
        if (time > best) latest[step] = best = time;
      }
    },
    merge(into, other) {
      other.forEach((time, step) => {
        if (time !== undefined) into[step] = Math.max(time, into[step] ?? time);
      });
    },
  };
}

export interface Landing {
  /** Infinity while no row is on time. */
  atMs: number;
}

/** When the window's first row arrived: by its record timestamp or, in a file, its event time. */
export const landing: SummaryKind<Landing> = {
  create: () => ({ atMs: Infinity }),
  add(summary, { block, rows, from, to, times, startMs }) {
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const arrival = block.timestamps[row] >= 0 ? block.timestamps[row] : times[row];
      if (times[row] >= startMs && arrival < summary.atMs) summary.atMs = arrival;
    }
  },
  merge(into, other) {
    into.atMs = Math.min(into.atMs, other.atMs);
  },
};
